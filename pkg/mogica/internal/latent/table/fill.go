package table

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/mogica/mogica/pkg/mogica/internal/vec"
)

// winsorised returns the table with any fill values, such as −9999 or 1e20, moved to the edge of their
// column's other values, so that its moments describe those. Without any it returns t itself.
func (t *Table) winsorised() *Table {
	const few, remote = 31, 100
	list, rows := make([]int, min(few, t.N)), t.Rows
	for i := range list {
		list[i] = i * t.N / len(list)
	}
	for j, variance := range t.Variance {
		values := SortedColumn(t.Rows, list, j)
		steps := spacings(values)
		if len(steps) == 0 {
			continue
		}
		width := float64(len(steps)+1) * steps[(len(steps)-1)/2]
		if math.Sqrt(variance) < remote*width {
			continue
		}
		if &rows.Data[0] == &t.Data[0] {
			rows = Gather(t.Rows, vec.Indices(t.N))
		}
		centre := values[floats.NearestIdx(values, 0)]
		for i := range t.N {
			if offset := t.Row(i)[j] - centre; math.Abs(offset) > remote*width {
				rows.Row(i)[j] = centre + math.Copysign(width, offset)
			}
		}
	}
	if &rows.Data[0] != &t.Data[0] {
		if narrow, err := New(t.Ctx, rows, Needs{Covariance: t.Cov != nil}); err == nil {
			return narrow
		}
	}
	return t
}
