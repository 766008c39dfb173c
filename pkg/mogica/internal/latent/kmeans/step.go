package kmeans

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mogica/mogica/pkg/mogica/internal/block"
	"github.com/mogica/mogica/pkg/mogica/internal/em"
	"github.com/mogica/mogica/pkg/mogica/internal/fit"
	"github.com/mogica/mogica/pkg/mogica/internal/latent/table"
	"github.com/mogica/mogica/pkg/mogica/internal/vec"
)

// Step is one iteration of Lloyd's algorithm. It stores the new centres in next and the shares of the old
// ones in shares, and returns the old inertia. Each cluster is summed about one of its own rows, so
// huge values elsewhere cost it no digits. The results mean nothing if it is cancelled.
func Step(ctx context.Context, t *table.Table, next, shares, centres []float64, held []int) (inertia float64) {
	labels := make([]int, t.N)
	Assign(ctx, t.Rows, centres, 0, func(b block.Block, index, _ []float64) float64 {
		for i, k := range index[:b.N] {
			labels[b.Start+i] = int(k)
		}
		return 0
	})
	copy(next, centres)
	clear(shares)
	sums := make([]float64, len(centres))
	for i, k := range labels {
		row, w, origin, sum := t.Row(i), t.Weight(i), vec.Part(next, k, t.M), vec.Part(sums, k, t.M)
		if shares[k] == 0 {
			copy(origin, row)
		}
		for j, v := range row {
			sum[j] += w * (v - origin[j])
		}
		shares[k] += w
		inertia += w * squaredDistance(row, vec.Part(centres, k, t.M))
	}
	for k, weight := range shares {
		if weight > 0 {
			floats.AddScaled(vec.Part(next, k, t.M), 1/weight, vec.Part(sums, k, t.M))
		}
	}
	restoreHeld(next, centres, held, t.M)
	refill(ctx, t, next, slices.DeleteFunc(vec.Zeros(shares), func(k int) bool { return slices.Contains(held, k) }))
	floats.Scale(1/t.Total, shares)
	return inertia
}

// refill moves each empty centre to the row that is farthest from any.
func refill(ctx context.Context, t *table.Table, centres []float64, empty []int) {
	if len(empty) == 0 {
		return
	}
	nearest, added := vec.Filled(t.N, math.Inf(1)), centres
	for _, k := range empty {
		for centre := range slices.Chunk(added, t.M) {
			if ctx.Err() != nil {
				return
			}
			for i, least := range nearest {
				nearest[i] = min(least, squaredDistance(t.Row(i), centre))
			}
		}
		added = vec.Part(centres, k, t.M)
		copy(added, t.Row(floats.MaxIdx(nearest)))
	}
}

// fitByStep repeats Step from start until nothing moves, since after one huge move the others would pass any tolerance.
func fitByStep(ctx context.Context, t *table.Table, start []float64, held []int, c fit.Control) (centres, shares []float64, status fit.Status, err error) {
	shares, c.Tol = make([]float64, len(start)/t.M), 0x1p-1000
	passes := table.Interruptible(ctx, t.N, len(shares), t.M)
	centres, status, err = table.Refine(ctx, func(next, centres []float64) (float64, error) {
		nextShares := make([]float64, len(shares))
		inertia := Step(passes, t, next, nextShares, centres, held)
		if err := passes.Err(); err != nil {
			return 0, err
		}
		shares = nextShares
		return -math.Log(max(inertia/t.Total, 0x1p-1000)), nil
	}, start, c, em.Options{Plain: true}, negativeInertia)
	return centres, shares, status, err
}
