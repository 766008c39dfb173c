package table

import (
	"fmt"
	"strings"

	"github.com/mogica/mogica/data/internal/parallel"
)

// place is a cell and the line that it is on.
type place struct {
	line int
	cell string
}

// tally counts the kinds of cell in a column, and keeps the first of each kind.
type tally struct {
	count [grouped + 1]int
	first [grouped + 1]place
}

func (a *tally) add(b tally) {
	for k, n := range b.count {
		if a.count[k] == 0 {
			a.first[k] = b.first[k]
		}
		a.count[k] += n
	}
}

func (a *tally) numbers() int { return a.count[number] + a.count[grouped] }

// body is every cell of the table, or of one part, as a number.
type body struct {
	values  []float64 // row by row; NaN where a cell is not a number
	columns []tally
	blanks  int // how many rows of empty cells were skipped
}

// scanData visits the rows of data in a part, and reports rows of empty cells to blank.
func (t *table) scanData(p part, blank func(), visit func(line int, cells []string)) error {
	var ragged error
	err := p.scan(func(line int, cells []string) bool {
		switch {
		case line < t.firstLine || t.summaryLine > 0 && line >= t.summaryLine || t.isComment(cells):
		case isBlank(cells) && (t.width > 1 || cells[0] != ""): // in a single column, "" is a missing cell
			if len(cells) > 1 {
				blank()
			}
		case len(cells) < t.filled || len(cells) > t.width && !isBlank(cells[t.width:]):
			ragged = fmt.Errorf("line %d, %.40q, has %d cells where the table has %d; complete it, remove it, or if it is a title, set Options.Skip",
				line, strings.Join(cells, string(t.Separator)), len(cells), t.width)
		default:
			for len(cells) < t.width {
				cells = append(cells, "")
			}
			visit(line, cells[:t.width])
		}
		return ragged == nil
	})
	if err != nil {
		return err
	}
	return ragged
}

// readBody reads the parts at once, each into its own stretch of one array, then closes the gaps.
func (t *table) readBody() (*body, error) {
	t.findSummary()
	offsets := make([]int, len(t.parts)+1)
	for i, p := range t.parts {
		offsets[i+1] = offsets[i] + min(p.lines, p.bytes/t.filled)*t.width
	}
	values := make([]float64, offsets[len(t.parts)])
	bodies := make([]body, len(t.parts))
	err := parallel.Spans(len(t.parts), 1, func(from, to int) error {
		for i := from; i < to; i++ {
			bodies[i] = body{values: values[offsets[i]:offsets[i]:offsets[i+1]], columns: make([]tally, t.width)}
			if err := t.readPart(t.parts[i], &bodies[i]); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	all := &body{values: values[:0], columns: make([]tally, t.width)}
	for _, b := range bodies {
		all.values = append(all.values, b.values...)
		all.blanks += b.blanks
		for j, c := range b.columns {
			all.columns[j].add(c)
		}
	}
	if all.blanks > 0 {
		t.notef("skipped %d rows of empty cells", all.blanks)
	}
	return all, nil
}

func (t *table) readPart(p part, b *body) error {
	values := b.values
	defer func() { b.values = values }()
	mark, custom := t.numbers.mark(), t.numbers.missing != nil
	return t.scanData(p, func() { b.blanks++ }, func(line int, cells []string) {
		for j, cell := range cells {
			k := number
			v, length := leadingDecimal(cell, mark)
			if length == 0 || length < len(cell) || custom {
				v, k = t.numbers.read(cell)
			}
			c := &b.columns[j]
			if c.count[k]++; c.count[k] == 1 {
				c.first[k] = place{line, cell}
			}
			values = append(values, v)
		}
	})
}

// readText returns the cells of the given columns as text.
func (t *table) readText(columns []int, rows int) ([][]string, error) {
	text := make([][]string, len(columns))
	if len(columns) == 0 {
		return text, nil
	}
	parts := make([][]string, len(t.parts))
	err := parallel.Spans(len(t.parts), 1, func(from, to int) (err error) {
		for i := from; i < to && err == nil; i++ {
			parts[i] = make([]string, 0, min(rows, t.parts[i].lines)*len(columns))
			err = t.scanData(t.parts[i], func() {}, func(_ int, cells []string) {
				for _, j := range columns {
					parts[i] = append(parts[i], strings.Clone(tidy(cells[j])))
				}
			})
		}
		return err
	})
	for k := range text {
		text[k] = make([]string, 0, rows)
	}
	for _, cells := range parts {
		for i, cell := range cells {
			text[i%len(columns)] = append(text[i%len(columns)], cell)
		}
	}
	return text, err
}
