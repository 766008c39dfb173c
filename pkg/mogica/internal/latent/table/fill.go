package table

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mogica/mogica/pkg/mogica/internal/block"
	"github.com/mogica/mogica/pkg/mogica/internal/vec"
)

// remote is how far a fill value lies from the other values of its column, in units of their spread.
const remote = 100

// winsorised returns the table with any fill values, such as −9999 or 1e20, moved to the edge of their
// column's other values, so that its variances describe those. Without any it returns t itself.
func (t *Table) winsorised() *Table {
	const few = 31
	var rows block.Rows
	list := make([]int, min(few, t.N))
	for i := range list {
		list[i] = i * t.N / len(list)
	}
	for j, variance := range t.Variance {
		values := slices.Compact(SortedColumn(t.Rows, list, j))
		steps := spacings(values)
		if len(steps) == 0 {
			continue
		}
		width := float64(len(values)) * steps[(len(steps)-1)/2]
		if math.Sqrt(variance) < remote*width {
			continue
		}
		if rows.N == 0 {
			rows = Gather(t.Rows, vec.Indices(t.N))
		}
		centre := math.Inf(1) // the smallest value with a close neighbour, since the fill value may be 0
		for i, v := range values[1:] {
			if v-values[i] <= width && math.Abs(v) < math.Abs(centre) {
				centre = v
			}
		}
		for i := range t.N {
			if offset := t.Row(i)[j] - centre; math.Abs(offset) > remote*width {
				rows.Row(i)[j] = centre + math.Copysign(width, offset)
			}
		}
	}
	return t.replaced(rows)
}

// contracted returns a complete table with each remote row moved straight towards an ordinary one. Its
// columns obey the same linear relations as those of t, whose covariance fill values would swamp.
func (t *Table) contracted() *Table {
	bulk := t.Winsorised()
	if bulk == t {
		return t
	}
	fills := make([]float64, t.N)
	for i := range fills {
		fills[i] = floats.Distance(t.Row(i), bulk.Row(i), 1)
	}
	anchor, scale := floats.MinIdx(fills), bulk.deviations()
	rows, offset := Gather(t.Rows, vec.Indices(t.N)), make([]float64, t.M)
	for i := range t.N {
		floats.SubTo(offset, t.Row(i), t.Row(anchor))
		distance := floats.Norm(floats.DivTo(rows.Row(i), offset, scale), math.Inf(1))
		floats.AddScaledTo(rows.Row(i), bulk.Row(anchor), min(1, remote/distance), offset)
	}
	return t.replaced(rows)
}

// replaced returns the table of the given rows, or t itself if there are none or they cannot be measured.
func (t *Table) replaced(rows block.Rows) *Table {
	if rows.N > 0 {
		if other, err := New(t.Ctx, rows, Needs{Covariance: t.Cov != nil}); err == nil {
			return other
		}
	}
	return t
}
