package viz

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"
)

const (
	maxTableRows    = 30
	maxTableColumns = 16
)

// Table shows a frame, with floats to six significant digits. Of more than 30
// rows it shows the first and last four; of more than 16 columns, likewise.
func Table(df dataframe.DataFrame) {
	if df.Err != nil {
		Check(fmt.Errorf("viz: %w", df.Err))
	}
	t := newTable(df)
	display(t.plain(), "text/html", t.html())
}

type table struct {
	cells [][]string // the header, then the rows
	text  []bool     // whether each column holds text
	note  string
}

// abridged lists the indices to show, with -1 for those left out.
func abridged(n, limit int) []int {
	if n > limit {
		return []int{0, 1, 2, 3, -1, n - 4, n - 3, n - 2, n - 1}
	}
	all := make([]int, n)
	for i := range all {
		all[i] = i
	}
	return all
}

func newTable(df dataframe.DataFrame) table {
	rows, cols := abridged(df.Nrow(), maxTableRows), abridged(df.Ncol(), maxTableColumns)
	t := table{cells: make([][]string, len(rows)+1), text: make([]bool, len(cols))}
	for i := range t.cells {
		t.cells[i] = slices.Repeat([]string{"…"}, len(cols))
	}
	names, types := df.Names(), df.Types()
	for j, col := range cols {
		if col < 0 {
			continue
		}
		t.cells[0][j], t.text[j] = names[col], types[col] == series.String
		for i, row := range rows {
			if row >= 0 {
				t.cells[i+1][j] = shorten(cellText(df.Elem(row, col)), 400)
			}
		}
	}
	if len(rows) != df.Nrow() || len(cols) != df.Ncol() {
		t.note = fmt.Sprintf("%d rows × %d columns", df.Nrow(), df.Ncol())
	}
	return t
}

func (t table) plain() string {
	var b strings.Builder
	w := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	for _, row := range t.cells {
		Must(fmt.Fprintln(w, strings.Join(row, "\t")))
	}
	Check(w.Flush())
	return strings.TrimSuffix(b.String()+t.note, "\n")
}

func (t table) html() string {
	var b strings.Builder
	b.WriteString(`<table style="border-collapse:collapse;margin:4px 0;table-layout:auto;font-variant-numeric:tabular-nums"><thead>`)
	for i, row := range t.cells {
		tag := "td"
		if i == 0 {
			tag = "th"
		}
		b.WriteString("<tr>")
		for j, cell := range row {
			align := "right"
			if t.text[j] {
				align = "left"
			}
			fmt.Fprintf(&b, `<%s style="padding:3px 10px;text-align:%s">%s</%[1]s>`, tag, align, escape(cell))
		}
		b.WriteString("</tr>")
		if i == 0 {
			b.WriteString("</thead><tbody>")
		}
	}
	b.WriteString("</tbody></table>")
	if t.note != "" {
		b.WriteString("<small>" + t.note + "</small>")
	}
	return b.String()
}
