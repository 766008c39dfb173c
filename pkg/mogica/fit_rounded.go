package mogica

import (
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/pkg/mogica/internal/fit"
	"github.com/mogica/mogica/pkg/mogica/internal/linalg"
	"github.com/mogica/mogica/pkg/mogica/internal/whiten"
)

// With many sources and few rows the likelihood has many optima, and the last bits
// of the data decide which one a search reaches. A change of units alters those
// bits. So such a fit sees each channel as a whole number of small steps of its own
// range, which is the same number in any units unless it lies on a boundary.

// isSensitive reports whether this is a blind square fit of that kind, whose rows are cheap to copy.
func (f *fitting) isSensitive() bool {
	d, n := f.Sources, f.rows.N
	return f.Prior == nil && f.Start == nil && d >= 20 && n <= 100*d*d && n*f.rows.M <= 1<<24
}

// rounded returns p with its rows rounded to such steps, and the matrix that takes filters of
// those back to the rows as they are. If the fit is of another kind it returns p and nil.
func (f *fitting) rounded(p fit.Problem) (fit.Problem, *mat.Dense) {
	if !f.isSensitive() {
		return p, nil
	}
	rows, perStep := f.frame.InSteps(occupied(f.rows))
	frame, ok := whiten.Any(rows, p.Sources)
	if !ok {
		return p, nil
	}
	p.Data = frame.View(rows)
	back := mat.DenseCopyOf(f.frame.Back)
	for j, steps := range perStep {
		floats.Scale(steps, back.RawRowView(j))
	}
	return p, linalg.Product(frame.Map, back)
}
