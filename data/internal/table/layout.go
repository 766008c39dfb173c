package table

import (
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
		if name, ok := strings.CutPrefix(cells[j], "'"); ok && passesForData(name) {
			cells[j] = name
		}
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
