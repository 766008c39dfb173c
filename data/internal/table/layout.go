package table

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/mogica/mogica/data/internal/names"
)

// unit matches the usual contents of a units row.
var unit = pattern(`^(\[.*\]|\(.*\)|(?i:units?|sec(ond)?s?|min(ute)?s?|h|hours?|volts?|counts?|a\.?u\.?|deg\w*|hh:mm:ss.*)|` +
	`%|°[CF]?|\p{Sc}|ppm|dB|rpm|bpm|mmHg|EUR|USD|[fpnuµμmcdhkMG]?(V|v|A|T|g|m|s|S|N|W|J|K|L|l|Hz|Pa|mol|rad|bar|Ω)(\^?[23²³])?(/\S+)?)$`)

// typicalRows returns rows that are surely data: those of the commonest width
// in the later half of the rows that hold a number.
func typicalRows(rows []row, n numbers) []row {
	rows = slices.DeleteFunc(slices.Clone(rows), func(r row) bool {
		return !slices.ContainsFunc(r.cells, func(cell string) bool {
			_, k := n.read(cell)
			return k.isNumber()
		})
	})
	if len(rows) > 6 {
		rows = rows[len(rows)/2:]
	}
	count, width := map[int]int{}, 0
	for _, r := range rows {
		w := len(r.cells)
		if count[w]++; count[w] > count[width] || count[w] == count[width] && w > width {
			width = w
		}
	}
	return slices.DeleteFunc(rows, func(r row) bool { return len(r.cells) != width })
}

// findLayout finds the names, the units and the first line of data among the first rows.
func (t *table) findLayout(rows []row) error {
	typical := typicalRows(rows, t.numbers)
	if len(typical) == 0 {
		last := rows[len(rows)-1]
		return fmt.Errorf("the table has no numbers: %s %d reads %.60q; a number must stand alone in its cell, with no unit or currency",
			t.lineWord, last.line, strings.Join(last.cells, " | "))
	}
	t.findNumericColumns(typical)
	header, start, err := t.findHeader(rows)
	if err != nil {
		return err
	}
	if start >= len(rows) {
		return fmt.Errorf("the table has no data below its names in %s %d", t.lineWord, rows[header].line)
	}
	t.firstLine, t.hasHeader = rows[start].line, header >= 0
	t.names, t.unnamed = make([]string, t.width), make([]bool, t.width)
	top := start
	if t.hasHeader {
		top = header
		if err := t.takeNames(rows[header], rows[start:]); err != nil {
			return err
		}
	}
	if start-top == 2 {
		t.units = make([]string, t.width)
		for j, cell := range rows[start-1].cells[:min(t.width, len(rows[start-1].cells))] {
			t.units[j] = strings.Clone(strings.Trim(cell, "[]()"))
		}
	}
	if top > 0 {
		t.notef("skipped the title above %s %d, which starts %.40q", t.lineWord, rows[top].line, rows[0].cells[0])
	}
	for j, name := range t.names {
		t.unnamed[j] = name == ""
	}
	t.filled = t.width
	if last := t.width - 1; last > 0 && t.unnamed[last] && !slices.ContainsFunc(typical, func(r row) bool { return r.cells[last] != "" }) {
		t.filled--
	}
	names.Distinct(t.names)
	return t.checkSplitDecimals(rows[:start], rows[start:])
}

func (t *table) findNumericColumns(typical []row) {
	t.width = len(typical[0].cells)
	t.numeric = make([]bool, t.width)
	for j := range t.numeric {
		var count [grouped + 1]int
		for _, r := range typical {
			_, k := t.numbers.read(r.cells[j])
			count[k]++
		}
		found := count[number] + count[grouped]
		t.numeric[j] = found > 0 && found >= count[word]
	}
}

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
		first = slices.IndexFunc(rows, t.hasNumber)
	}
	for i := first - 1; i >= 0; i-- {
		if !t.isNames(rows[i]) {
			continue
		}
		switch above := i > 0 && t.isNames(rows[i-1]); {
		case above && t.isUnits(rows[i]) && !t.isUnits(rows[i-1]):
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
	return -1, slices.IndexFunc(rows, func(r row) bool { return r.line == rows[first].line || !t.isTitle(r) }), nil
}

func (t *table) hasNumber(r row) bool {
	return slices.ContainsFunc(r.cells, func(cell string) bool {
		_, k := t.numbers.read(cell)
		return k.isNumber()
	})
}

// isComment reports whether a line starts with # and cannot be a row of data.
func (t *table) isComment(cells []string) bool {
	first := cells[0]
	if !strings.HasPrefix(first, "#") {
		return false
	}
	return first == "#" || len(cells) != t.width || strings.HasPrefix(first, "# ") && isBlank(cells[1:])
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

// isUnits reports whether a row has no numbers, and at least half of its words are units.
func (t *table) isUnits(r row) bool {
	words, units := 0, 0
	for _, cell := range r.cells {
		if unit().MatchString(cell) {
			units++
		}
		if !isMissing(cell) {
			words++
		}
	}
	return units > 0 && 2*units >= words && !t.hasNumber(r)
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
	return len(slices.Compact(words)) == 1 || t.hasNumber(lower)
}

// isTitle reports whether a row above a table with no names is too unlike the table to be part of it.
func (t *table) isTitle(r row) bool {
	if _, k := t.numbers.read(r.cells[0]); k != word {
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
		return math.Abs(v-math.Trunc(v)) > 0
	})
	switch {
	case corner && (run[0] <= 1 || firstKind == missing), fromZero && fractions && len(run) > 2:
		return true, nil
	case fromZero && (fractions || len(run) > 3 && len(rows) > 10), run[0] >= 100 && fractions:
		return false, fmt.Errorf("%s %d, %.40q, may be names or data; set Options.Header or Options.NoHeader",
			t.lineWord, rows[0].line, strings.Join(rows[0].cells, " | "))
	}
	return false, nil
}

// takeNames matches the row of names to the columns.
func (t *table) takeNames(header row, data []row) error {
	cells := t.uncomment(header.cells)
	filled := func(cells []string) int {
		n := len(cells)
		for n > 0 && cells[n-1] == "" {
			n--
		}
		return n
	}
	used := 0
	for _, r := range data {
		used = max(used, min(t.width, filled(r.cells)))
	}
	switch {
	case len(cells) == t.width-1 && used == t.width && t.startsWithRowNames(data):
		cells = slices.Concat([]string{""}, cells)
	case len(cells) < used || filled(cells) > t.width:
		return fmt.Errorf("%s %d has %d names but the rows below it have %d cells; check Options.Separator and Options.Decimal, or if it is a title, set Options.Skip to %d",
			t.lineWord, header.line, filled(cells), t.width, header.line)
	}
	for j := range min(t.width, len(cells)) {
		t.names[j] = strings.Clone(cells[j]) // a clone does not keep the whole file in memory
	}
	return nil
}

// startsWithRowNames reports whether the first column is text or rising whole numbers.
func (t *table) startsWithRowNames(data []row) bool {
	last := math.Inf(-1)
	for _, r := range data {
		v, _ := t.numbers.read(r.cells[0])
		if t.numeric[0] && (v <= last || v != math.Trunc(v)) {
			return false
		}
		last = v
	}
	return true
}

// checkSplitDecimals refuses two nameless columns of digits that may be one column with decimal commas.
func (t *table) checkSplitDecimals(above, data []row) error {
	if t.Separator != ',' || t.width != 2 || t.hasHeader || t.NoHeader {
		return nil
	}
	suspect := len(above) > 0
	for _, r := range data {
		whole, fraction := r.cells[0], strings.Join(r.cells[1:], ",")
		if strings.Trim(strings.TrimPrefix(whole, "-")+fraction, "0123456789") != "" {
			return nil
		}
		suspect = suspect || whole == "-0" || len(fraction) > 1 && fraction[0] == '0'
	}
	if !suspect {
		return nil
	}
	return fmt.Errorf("line %d, %.40q, may be two whole numbers or one with a decimal comma; set Options.Decimal to ',' for one, or Options.NoHeader (and Options.Skip) for two",
		data[0].line, strings.Join(data[0].cells, ","))
}
