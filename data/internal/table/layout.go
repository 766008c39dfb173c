package table

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/mogica/mogica/data/internal/names"
)

// typicalRows returns rows that are surely data: those of the commonest width
// in the later half of the rows that hold a number.
func typicalRows(rows []row, n numbers) []row {
	rows = slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return !n.within(r) })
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
	t.names = make([]string, t.width)
	top := start
	if t.hasHeader {
		top = header
	}
	if top > 0 {
		t.notef("skipped the title above %s %d, which starts %.40q", t.lineWord, rows[top].line, rows[0].cells[0])
	}
	for _, r := range rows[:top] {
		t.takeSetting(r.cells)
	}
	if t.hasHeader {
		if err := t.takeHeader(rows[header], rows[header+1:start], rows[start:]); err != nil {
			return err
		}
	}
	t.statedRate = cmp.Or(headingRate(t.names[0]), t.statedRate) // a file from Write that was saved again
	t.unnamed = make([]bool, t.width)
	for j, name := range t.names {
		t.unnamed[j] = name == ""
	}
	if last := t.filled - 1; t.unnamed[last] && !slices.ContainsFunc(typical, func(r row) bool { return r.cells[last] != "" }) {
		t.filled--
	}
	names.Distinct(t.names)
	return t.checkSplitDecimals(rows[:start], rows[start:])
}

func (t *table) findNumericColumns(typical []row) {
	t.width = len(typical[0].cells)
	t.numeric, t.textual, t.filled = make([]bool, t.width), make([]bool, t.width), t.width
	for j := range t.numeric {
		var count [grouped + 1]int
		for _, r := range typical {
			_, k := t.numbers.read(r.cells[j])
			count[k]++
		}
		found := count[number] + count[grouped]
		t.numeric[j], t.textual[j] = found > 0 && found >= count[word], count[word] > found
	}
}

// length returns the number of cells without the empty ones at the end.
func length(cells []string) int {
	n := len(cells)
	for n > 0 && cells[n-1] == "" {
		n--
	}
	return n
}

// takeHeader matches the row of names, and any rows of units or descriptions below it, to the columns.
func (t *table) takeHeader(header row, below, data []row) error {
	cells, used := t.uncomment(header.cells), 0
	for _, r := range data {
		used = max(used, min(t.width, length(r.cells)))
	}
	var units []string
	for _, r := range below {
		marked := t.isMarked(header) && t.isMarked(r)
		if units != nil || !t.isUnits(r) && !marked {
			t.notef("skipped %s %d, which describes the columns: %.40q", t.lineWord, r.line, strings.Join(r.cells, " | "))
			continue
		}
		if units = t.uncomment(r.cells); marked {
			cells[0], units[0] = cells[0][1:], units[0][1:]
		}
		for j := used; j < min(len(cells), len(units)); j++ { // oscilloscopes put settings beside the columns
			if _, k := t.numbers.read(units[j]); k.isNumber() {
				t.takeSetting([]string{cells[j], units[j]})
				cells[j] = ""
			}
		}
	}
	switch {
	case len(cells) == t.width-1 && used == t.width && t.startsWithRowNames(data):
		cells = slices.Concat([]string{""}, cells)
	case length(cells) == t.width+1 && t.Separator != ' ': // a last column, of comments, that rows omit
		t.width++
	case len(cells) < used || length(cells) > t.width:
		return fmt.Errorf("%s %d has %d names but the rows below it have %d cells; put quotes around cells that hold the separator, or read the table without names by setting Options.Skip to %d",
			t.lineWord, header.line, length(cells), t.width, data[0].line-1)
	}
	t.names = make([]string, t.width)
	for j, name := range cells[:min(t.width, len(cells))] {
		if bare, ok := strings.CutPrefix(name, "'"); ok && bare != "" { // the apostrophe marks a number as text
			if _, k := t.numbers.parse(bare); k != word {
				name = bare
			}
		}
		t.names[j] = strings.Clone(name) // a clone does not keep the whole file in memory
	}
	if units != nil {
		t.units = make([]string, t.width)
		for j, cell := range units[:min(t.width, len(units))] {
			t.units[j] = strings.Clone(strings.Trim(cell, "[]()"))
		}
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
	return fmt.Errorf("line %d, %.40q, may be two whole numbers or one with a decimal comma; set Options.Decimal to ',' for one, or for two set %sOptions.NoHeader",
		data[0].line, strings.Join(data[0].cells, ","), t.skipTo(data[0]))
}

// skipTo returns the advice that makes r the first row, if it is not.
func (t *table) skipTo(r row) string {
	if r.line == t.Skip+1 {
		return ""
	}
	return fmt.Sprintf("Options.Skip to %d, and ", r.line-1)
}
