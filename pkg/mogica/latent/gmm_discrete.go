package latent

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mogica/mogica/pkg/mogica/internal/kernel"
)

// blurred returns a fitter for the search that treats each discrete column as
// rounded from a continuous one.
//
// In counts, ratings and pixels, most components agree exactly in some column.
// Each such column adds whatever the floor allows to the likelihood, so a search
// would favour the mixture with the most of them, however badly it groups the
// rows. Rounding to a step h hides a variance of h²/12, which is the floor here.
// A spherical component spans all the columns, and needs none of this.
func (f *mixtureFitter) blurred(rows kernel.Rows) *mixtureFitter {
	if f.family.spherical() {
		return f
	}
	b := *f
	b.least, b.scale = slices.Clone(f.floors), slices.Clone(f.scale)
	for j, floor := range f.floors {
		if floor > 0 {
			step := resolution(rows, j)
			b.least[j] = max(floor, step*step/12)
			b.scale[j] = math.Hypot(f.scale[j], step) // a column that seldom changes is not magnified
		}
	}
	return &b
}

func (f *mixtureFitter) isBlurred() bool { return !slices.Equal(f.least, f.floors) }

// keepShareOf raises the floors a little towards those of a blurred fitter, so
// that the last iterations do not undo the groups that its search found.
func (f *mixtureFitter) keepShareOf(blurred *mixtureFitter) {
	const share = 1e-7
	f.jumps = f.m >= wideColumns
	for j, least := range blurred.least {
		f.floors[j] = max(f.floors[j], share*least)
	}
}

// resolution returns the least difference between the values of column j, or 0
// if they are too many to be discrete.
func resolution(rows kernel.Rows, j int) float64 {
	const mostValues = 256
	var values []float64
	var recent [64]uint64 // the complements of values seen, which spare most of the searches
	for i := range rows.N {
		v := rows.Row(i)[j]
		bits := ^math.Float64bits(v)
		slot := &recent[bits*0x9e3779b97f4a7c15>>58]
		if *slot == bits {
			continue
		}
		*slot = bits
		if at, found := slices.BinarySearch(values, v); !found && !math.IsNaN(v) {
			if values = slices.Insert(values, at, v); len(values) > mostValues {
				return 0
			}
		}
	}
	if len(values) < 2 || 4*len(values) > rows.N {
		return 0
	}
	return floats.Min(floats.SubTo(make([]float64, len(values)-1), values[1:], values[:len(values)-1]))
}
