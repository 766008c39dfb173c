package table

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/floats"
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
// row of data. A row between the two holds units.
func (t *table) findHeader(rows []row) (header, start int, err error) {
	switch {
	case t.NoHeader:
		return -1, 0, nil
	case t.Header && len(rows) > 1 && t.isUnits(rows[1]):
		return 0, 2, nil
	case t.Header:
		return 0, 1, nil
	}
	first := slices.IndexFunc(rows, func(r row) bool { return !t.isComment(r.cells) && t.mostly(r, true) })
	if first < 0 {
		first = slices.IndexFunc(rows, t.numbers.within)
	}
	for i := first - 1; i >= 0; i-- {
		if !t.isNames(rows[i]) {
			continue
		}
		switch above := i > 0 && t.isNames(rows[i-1]); {
		case above && t.isUnits(rows[i]):
			return i - 1, i + 1, nil
		case above && t.couldBeStray(rows[i-1], rows[i]):
			continue
		case t.isUnits(rows[i+1]):
			return i, i + 2, nil
		}
		return i, i + 1, nil
	}
	if named, err := t.isNumberedNames(rows[first:]); named || err != nil {
		return first, first + 1, err
	}
	if t.standsApart(rows[first], rows[first+1:]) {
		return 0, 0, t.namesOrData(rows[first])
	}
	if first > 0 && t.isShortNames(rows[first-1], rows[first]) {
		return first - 1, first, nil // for takeNames to refuse
	}
	return -1, slices.IndexFunc(rows, func(r row) bool { return r.line == rows[first].line || !t.isTitle(r) }), nil
}

// isComment reports whether a line starts with # and cannot be a row of data.
func (t *table) isComment(cells []string) bool {
	first := cells[0]
	if !strings.HasPrefix(first, "#") {
		return false
	}
	return first == "#" && t.Separator == ' ' || len(cells) != t.width || strings.HasPrefix(first+" ", "# ") && isBlank(cells[1:])
}

// uncomment takes off the # that NumPy puts before a line of names.
func (t *table) uncomment(cells []string) []string {
	if cells[0] == "#" && len(cells) == t.width+1 {
		return cells[1:]
	}
	return slices.Concat([]string{strings.TrimPrefix(cells[0], "# ")}, cells[1:])
}

func (t *table) isNames(r row) bool {
	r.cells = t.uncomment(r.cells)
	if t.width > 1 && len(r.cells) == 1 {
		return false
	}
	if t.Separator == ' ' && len(r.cells) > t.width && t.isComment(r.cells) {
		return false
	}
	shifted := row{r.line, slices.Concat([]string{""}, r.cells)} // R leaves out the name of its row names
	return t.mostly(r, false) || len(shifted.cells) == t.width && t.mostly(shifted, false)
}

// isUnits reports whether a row has no numbers, and at least half of the words
// above its numeric columns are units. A dash stands for no unit.
func (t *table) isUnits(r row) bool {
	words, units, dashes, labelled := 0, 0, 0, false
	for j, cell := range r.cells {
		switch {
		case j >= t.width || !t.numeric[j]:
			labelled = labelled || !isMissing(cell)
		case cell == "-":
			dashes++
		case unit().MatchString(cell):
			units++
		case !isMissing(cell):
			words++
		}
	}
	return (units > 0 || dashes > 0 && !labelled && t.width > 1) && units >= words && !t.numbers.within(r)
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
	return len(r.cells) != t.width || t.isComment(r.cells) || isBlank(r.cells[1:])
}

// isNumberedNames reports whether the first row names its columns with a run of
// whole numbers, as pandas does by default, or returns an error if it may.
func (t *table) isNumberedNames(rows []row) (bool, error) {
	cells := rows[0].cells
	_, firstKind := t.numbers.read(cells[0])
	if !firstKind.isNumber() {
		cells = cells[1:]
	}
	run := make([]float64, len(cells))
	for j, cell := range cells {
		run[j], _ = t.numbers.read(cell)
		if strings.Trim(cell, "0123456789") != "" || j > 0 && !(run[j] > run[j-1] && run[j]-run[j-1] == run[1]-run[0]) {
			return false, nil
		}
	}
	if len(run) < 2 {
		return false, nil
	}
	fromZero, corner := run[0] == 0 && run[1] == 1, !firstKind.isNumber() && t.numeric[0]
	fractions := slices.ContainsFunc(rows[1:], func(r row) bool {
		v, _ := t.numbers.read(r.cells[len(r.cells)-1])
		return hasFraction(v)
	})
	switch {
	case corner && (run[0] <= 1 || firstKind == missing), fromZero && fractions && len(run) > 2:
		return true, nil
	case fromZero && (fractions || len(run) > 3 && len(rows) > 10), run[0] >= 100 && fractions:
		return false, t.namesOrData(rows[0])
	}
	return false, nil
}

// standsApart reports whether a first row of numbers may be names, such as years,
// wavelengths or 1, 2, 3: they rise, and each is unlike all the numbers below it.
func (t *table) standsApart(first row, below []row) bool {
	const enough = 10 // rows to compare with
	found, last := 0, math.Inf(-1)
	for j, cell := range first.cells[:min(len(first.cells), t.width)] {
		v, k := t.numbers.read(cell)
		if !k.isNumber() {
			continue
		}
		column := t.numbersIn(below, j)
		if found++; len(column) < enough || v <= last {
			return false
		}
		low, high := slices.Min(column), slices.Max(column)
		ordinal := cell == strconv.Itoa(found) && floats.Count(hasFraction, column) > len(column)*3/4
		if last = v; !ordinal && v <= 2*high-low {
			return false
		}
	}
	return found > 1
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

func (t *table) namesOrData(r row) error {
	return fmt.Errorf("%s %d, %.40q, may be names or data; set Options.Header or Options.NoHeader",
		t.lineWord, r.line, strings.Join(r.cells, " | "))
}
