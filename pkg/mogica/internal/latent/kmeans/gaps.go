package kmeans

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mogica/mogica/pkg/mogica/internal/block"
	"github.com/mogica/mogica/pkg/mogica/internal/latent/table"
)

// A value such as 1e20, which some files use for a missing one, leaves no digits for the distances
// among the other rows. But no good cluster spans so wide a gap, so narrowing it changes no cluster.

// pieces are the runs of a column's values between wide gaps: where each starts, before or after the gaps are narrowed.
type pieces []float64

// move carries a value from its piece to the same place in the matching one.
func (from pieces) move(v float64, to pieces, margin float64) float64 {
	if len(from) == 1 {
		return v
	}
	after, _ := slices.BinarySearchFunc(from, v, func(start, v float64) int {
		if start-v <= margin {
			return -1
		}
		return 1
	})
	i := max(after-1, 0)
	return v - from[i] + to[i]
}

// narrowing maps each column to one without wide gaps.
type narrowing struct {
	wide, narrow []pieces
	gap          float64
}

// narrowGaps narrows the gaps that no cluster can span if the inertia is at most the given one. It returns the
// table so narrowed, or nil if that gains few digits.
func narrowGaps(ctx context.Context, t *table.Table, inertia float64) (*table.Table, narrowing) {
	lightest := 1.0
	if t.Weights != nil {
		lightest = floats.Min(t.Weights)
	}
	n := narrowing{gap: 2 * math.Sqrt(inertia/lightest)}
	rows := block.Rows{Data: make([]float64, t.N*t.M), N: t.N, M: t.M, Stride: t.M, Weights: t.Weights}
	var values []float64
	for j := range t.M {
		if ctx.Err() != nil {
			return nil, n
		}
		values = values[:0]
		for i := range t.N {
			values = append(values, t.Row(i)[j])
		}
		slices.Sort(values)
		wide, narrow := pieces{values[0]}, pieces{0}
		for i, v := range values[1:] {
			if last := len(wide) - 1; v-values[i] > n.gap {
				wide, narrow = append(wide, v), append(narrow, narrow[last]+(values[i]-wide[last])+n.gap)
			}
		}
		n.wide, n.narrow = append(n.wide, wide), append(n.narrow, narrow)
		for i := range t.N {
			rows.Row(i)[j] = wide.move(t.Row(i)[j], narrow, 0)
		}
	}
	narrowed, err := table.New(t.Ctx, rows, table.Needs{Complete: true})
	if err != nil || floats.Sum(narrowed.Variance) > floats.Sum(t.Variance)/100 {
		return nil, n
	}
	return narrowed, n
}

// widen returns a copy of the narrowed table's points, in the original's coordinates.
func (n narrowing) widen(points []float64) []float64 {
	points = slices.Clone(points)
	for i, v := range points {
		points[i] = n.narrow[i%len(n.narrow)].move(v, n.wide[i%len(n.wide)], n.gap/2)
	}
	return points
}
