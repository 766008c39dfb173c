package table

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// unit matches the usual contents of a units row.
var unit = pattern(`^(\[.*\]|\(.*\)|(?i:units?|sec(ond)?s?|min(ute)?s?|h|hours?|volts?|counts?|a\.?u\.?|deg\w*|hh:mm:ss.*|` +
	`(milli|micro)(volt|second)s?|celsius|kelvin|percent|pixels?|psi|atm|lbs?|ft|mph|(unit|dimension)less|\w+ per \w+)|` +
	`%|°[CF]?|\p{Sc}|ppm|dB|rpm|bpm|mmHg|EUR|USD|[fpnuµμmcdhkMG]?(V|v|A|T|g|m|s|S|N|W|J|K|L|l|Hz|Pa|mol|rad|bar|Ω)(\^?[23²³])?(/\S+)?)$`)

// mostly reports whether more than half of a row's numeric columns hold a number or, if not numbers, a word.
func (t *table) mostly(r row, numbers bool) bool {
	lead := 0
	for j, numeric := range t.numeric {
		k := missing
		if j < len(r.cells) {
			_, k = t.numbers.read(r.cells[j])
		}
		if numeric && k != missing && k.isNumber() == numbers {
			lead++
		} else if numeric {
			lead--
		}
	}
	return lead > 0 || lead == 0 && !numbers && len(r.cells) > 1 && r.cells[0] == "" // a nameless column of row numbers
}

// findHeader returns the index of the row of names, or -1, and that of the first
// row of data. Rows between the two hold units or descriptions.
func (t *table) findHeader(rows []row) (header, start int, err error) {
	if t.NoHeader {
		return -1, 0, nil
	}
	if t.Header {
		for start = 1; start < len(rows) && (t.isUnits(rows[start]) || t.isNames(rows[start]) && t.namesAbove(rows, start) == 0); {
			start++
		}
		return 0, start, nil
	}
	isData := func(r row) bool { return !t.isComment(r.cells) && t.mostly(r, true) && !t.isSetting(r) }
	first := slices.IndexFunc(rows, isData)
	if first < 0 {
		first = slices.IndexFunc(rows, t.numbers.within)
	}
	// A setting may have as many numbers as a row of data, but it starts with its name.
	sure := slices.IndexFunc(rows, func(r row) bool {
		_, k := t.numbers.read(r.cells[0])
		return isData(r) && (k != word || t.textual[0])
	})
	for i := max(first, sure) - 1; i >= 0; i-- {
		if !t.isNames(rows[i]) {
			continue
		}
		switch header = t.namesAbove(rows, i); {
		case header < i:
			return header, i + 1, nil
		case i > 0 && (i > first || t.isNames(rows[i-1])) && t.couldBeStray(rows[i-1], rows[i]):
			continue
		case t.isUnits(rows[i+1]):
			return i, i + 2, nil
		}
		return i, i + 1, nil
	}
	if named, err := t.isNumberedNames(rows[first], rows[first+1:]); named || err != nil {
		return first, first + 1, err
	}
	if first > 0 && t.isShortNames(rows[first-1], rows[first]) {
		return first - 1, first, nil // for takeHeader to refuse
	}
	return -1, slices.IndexFunc(rows, func(r row) bool { return r.line == rows[first].line || !t.isTitle(r) }), nil
}

// namesAbove returns the row of names that goes with rows[last], the lowest row of words. Instruments
// and forms put units, codes or questions below their names, so it is the highest row that looks like names.
func (t *table) namesAbove(rows []row, last int) int {
	header := last
	for i := last; i > 0 && (i == last || len(rows[i].cells) == t.width && t.isNames(rows[i]) && rows[i].line+1 == rows[i+1].line); i-- {
		if t.isUnitsOf(rows[i-1], rows[i]) && (i == last || isOnlyUnits(rows[i]) && !isOnlyUnits(rows[last])) {
			header = i - 1
			break
		}
	}
	for i := header; i > 0 && t.Separator != ' ' && !slices.ContainsFunc(rows[header].cells, namesTheTime); i-- {
		r, upper := rows[i], rows[i-1]
		if len(upper.cells) != t.width || !t.isNames(upper) || t.numbers.within(upper) || t.isComment(upper.cells) || t.couldBeStray(upper, r) {
			break
		}
		plain := singleWords(rows[header].cells) == t.width && !slices.ContainsFunc(rows[header].cells, isCode)
		if (plain || t.width < 3) && !abbreviates(r, upper) || t.width < 3 && i > 1 {
			break // a title, or a setting and its value
		}
		fuller := !slices.Contains(upper.cells, "") && isBlank(r.cells[:min(2, len(r.cells))])
		if fuller || 3*singleWords(upper.cells) >= 2*t.width {
			header = i - 1
		}
	}
	return header
}

// isUnitsOf reports whether r holds the units of the row above it. Above units alone, even numbers are names.
func (t *table) isUnitsOf(upper, r row) bool {
	only := length(r.cells) == length(upper.cells) && isOnlyUnits(r)
	return (t.isUnits(r) || t.isMarked(upper) && t.isMarked(r)) && t.isNames(upper) || only && !t.isComment(upper.cells)
}

// isMarked reports whether a row as wide as the table has # joined to its first word. Two such rows are names and units.
func (t *table) isMarked(r row) bool {
	return len(r.cells) == t.width && t.width > 3 && // fewer words may be any two comments
		strings.HasPrefix(r.cells[0], "#") && strings.IndexFunc(r.cells[0], unicode.IsLetter) == 1
}

func isOnlyUnits(r row) bool {
	return !slices.ContainsFunc(r.cells[:length(r.cells)], func(cell string) bool { return !unit().MatchString(cell) })
}

// namesTheTime leaves out short forms such as s and TS, which also stand in rows of units.
func namesTheTime(cell string) bool {
	return cell == "t" || isTimeName(cell) && timeWord().MatchString(cell)
}

// abbreviates reports whether each cell of r is a word shorter than the one above it, as units are.
func abbreviates(r, upper row) bool {
	return slices.EqualFunc(r.cells, upper.cells, func(a, b string) bool { return len(a) > 1 && len(a) < len(b) })
}

// singleWords counts the distinct cells of one word.
func singleWords(cells []string) int {
	seen := map[string]bool{}
	for _, cell := range cells {
		if cell != "" && !strings.Contains(cell, " ") {
			seen[cell] = true
		}
	}
	return len(seen)
}

// isCode reports whether a cell is a unit, or starts with anything but a letter, as JSON does.
func isCode(cell string) bool {
	return unit().MatchString(cell) || strings.IndexFunc(cell, unicode.IsLetter) != 0
}

// isComment reports whether a line starts with # and cannot be a row of data.
func (t *table) isComment(cells []string) bool {
	first := cells[0]
	if !strings.HasPrefix(first, "#") || t.written != nil {
		return false
	}
	return first == "#" && t.Separator == ' ' || len(cells) < t.filled || len(cells) > t.width || strings.HasPrefix(first+" ", "# ") && isBlank(cells[1:])
}

// uncomment takes off the # that NumPy puts before a line of names or units.
func (t *table) uncomment(cells []string) []string {
	if cells[0] == "#" && len(cells) == t.width+1 {
		return cells[1:]
	}
	return slices.Concat([]string{strings.TrimPrefix(cells[0], "# ")}, cells[1:])
}

// isSetting reports whether a row reads name = value, name: number or SoX's ; name value,
// which the separator may have split like a row of the table.
func (t *table) isSetting(r row) bool {
	name, rest := r.cells[0], r.cells[1:]
	return !t.textual[0] && (name == ";" || strings.HasSuffix(name, "=") || strings.HasSuffix(name, ":") && t.numbers.within(r) ||
		strings.Contains(name, "=") && isBlank(rest) || t.Separator == ' ' && slices.Contains(rest, "="))
}

func (t *table) isNames(r row) bool {
	r.cells = t.uncomment(r.cells)
	if t.width > 1 && len(r.cells) == 1 || t.isSetting(r) {
		return false
	}
	if t.Separator == ' ' && len(r.cells) > t.width && t.isComment(r.cells) {
		return false
	}
	shifted := row{r.line, slices.Concat([]string{""}, r.cells)} // R leaves out the name of its row names
	return t.mostly(r, false) || len(shifted.cells) == t.width && t.mostly(shifted, false)
}

// isUnits reports whether a row has no numbers in the numeric columns, and at
// least half of its words there are units. A dash stands for no unit.
func (t *table) isUnits(r row) bool {
	words, units, dashes, labelled := 0, 0, 0, false
	for j, cell := range t.uncomment(r.cells) {
		switch _, k := t.numbers.read(cell); {
		case j >= t.width || !t.numeric[j]:
			labelled = labelled || !isMissing(cell)
		case k.isNumber():
			return false
		case cell == "-":
			dashes++
		case unit().MatchString(cell):
			units++
		case k == word:
			words++
		}
	}
	return (units > 0 || dashes > 0 && !labelled && t.width > 1) && units >= words
}

// couldBeStray reports whether the lower of two rows of words may be data with
// one word, perhaps repeated, in place of its numbers.
func (t *table) couldBeStray(upper, lower row) bool {
	if lower.line > upper.line+1 || t.isComment(upper.cells) || strings.Contains(upper.cells[0], " ") && isBlank(upper.cells[1:]) {
		return false // the upper row is set out as a title
	}
	var words []string
	for j, cell := range lower.cells {
		if j < t.width && t.numeric[j] {
			words = append(words, cell)
		}
	}
	return len(slices.Compact(words)) == 1 || t.numbers.within(lower)
}

// isShortNames reports whether the row just above the data may be a line with too few names.
func (t *table) isShortNames(r, next row) bool {
	return r.line+1 == next.line && t.Separator != ' ' && !isBlank(r.cells[1:]) && len(r.cells) < t.width &&
		!t.isComment(r.cells) && !t.numbers.within(r)
}

// isTitle reports whether a row above a table with no names is too unlike the table to be part of it.
func (t *table) isTitle(r row) bool {
	isWord := func(cell string) bool {
		_, k := t.numbers.read(cell)
		return k == word
	}
	if !slices.ContainsFunc(strings.Fields(r.cells[0]), isWord) {
		return false
	}
	return len(r.cells) != t.width || t.isComment(r.cells) || isBlank(r.cells[1:]) || t.isSetting(r)
}

// isNumberedNames reports whether a first row of rising or falling numbers names the columns,
// as pandas' 0, 1, 2 or a spectrum's wavelengths do, or returns an error if it may.
func (t *table) isNumberedNames(first row, below []row) (bool, error) {
	const enough = 10 // rows to compare with
	var run []float64
	apart, fractions, whole := true, false, true // apart: each number is far above its column
	for j, cell := range first.cells[:min(len(first.cells), t.width)] {
		v, k := t.numbers.read(cell)
		if !k.isNumber() {
			continue
		}
		if n := len(run); n > 0 && v == run[n-1] || n > 1 && (v > run[n-1]) != (run[1] > run[0]) {
			return false, nil
		}
		column := t.numbersIn(below, j)
		apart = apart && len(column) >= enough && v > 2*slices.Max(column)-slices.Min(column)
		run, fractions, whole = append(run, v), slices.ContainsFunc(column, hasFraction), whole && strings.Trim(cell, "0123456789") == ""
	}
	if len(run) < 2 {
		return false, nil
	}
	if run[1] < run[0] { // wavenumbers fall, but so do the columns of many a short table
		if slices.Reverse(run); len(run) < 5 || !apart {
			return false, nil
		}
	}
	step, even := evenStep(run)
	_, corner := t.numbers.read(first.cells[0])
	series, long := whole && scatter(run, step) == 0, len(below) >= enough
	fromZero, large := series && step == 1 && run[0] == 0, series && run[0] >= 100 && fractions
	switch {
	case series && t.numeric[0] && (corner == missing || corner == word && run[0] <= 1),
		fromZero && fractions && len(run) > 2, even && len(run) > 4 && (apart || large):
		t.notef("%s %d holds numbers in even steps, which are taken as the names; if they are data, set %sOptions.NoHeader", t.lineWord, first.line, t.skipTo(first))
		return true, nil
	case apart, large, fromZero && (fractions || long && len(run) > 3), series && step == 1 && run[0] == 1 && fractions && long:
		return false, fmt.Errorf("%s %d, %.40q, may be names or data; set %sOptions.Header or Options.NoHeader",
			t.lineWord, first.line, strings.Join(first.cells, " | "), t.skipTo(first))
	}
	return false, nil
}

// numbersIn returns the numbers in column j of the rows.
func (t *table) numbersIn(rows []row, j int) (column []float64) {
	for _, r := range rows {
		if j < len(r.cells) {
			if v, k := t.numbers.read(r.cells[j]); k.isNumber() {
				column = append(column, v)
			}
		}
	}
	return column
}
