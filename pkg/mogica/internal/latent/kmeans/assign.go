package kmeans

import (
	"context"
	"math"
	"sync"

	"github.com/mogica/mogica/pkg/mogica/internal/block"
	"github.com/mogica/mogica/pkg/mogica/internal/parallel"
	"github.com/mogica/mogica/pkg/mogica/internal/simd"
	"github.com/mogica/mogica/pkg/mogica/internal/vec"
)

// Assign calls body with the nearest centres of each block, and sums its results. It returns NaN if it is cancelled.
func Assign(ctx context.Context, rows block.Rows, centres []float64, cost int, body func(b block.Block, index, excess []float64) float64) float64 {
	origin := centres[:rows.M]
	f := newFinder(shifted(centres, -1, origin), rows.M)
	job, most, rowMajor := f.job(), vec.Filled(rows.M, 1-fewDigits), sync.OnceValue(rows.RowMajor)
	job.Cost, job.Scratch, job.Sum = job.Cost+2*rows.M+cost, max(job.Scratch, (3+rows.M)*simd.Width), make([]float64, 1)
	err := block.View(rows, origin, nil).Each(ctx, job, func(w *parallel.Worker, b block.Block) {
		index, excess := f.nearest(w.Scratch, b.X)
		norms, squares := simd.Row(w.Scratch, 2), simd.Span(w.Scratch, 3, 3+rows.M)
		simd.Times(squares, b.X, b.X)
		simd.Mul(norms, most, squares)
		for t, norm := range norms[:b.N] {
			if norm+excess[t] < 0 {
				index[t] = float64(nearestDirectly(rowMajor().Row(b.Start+t), centres, int(index[t])))
			}
		}
		w.Sum[0] += body(b, index, excess)
	})
	if err != nil {
		return math.NaN()
	}
	return job.Sum[0]
}

// nearestDirectly returns the nearest centre, for a row so far from the origin that a finder may have guessed wrongly.
func nearestDirectly(x, centres []float64, guess int) int {
	least := squaredDistance(x, vec.Part(centres, guess, len(x)))
	for k := 0; least > 0 && k < len(centres)/len(x); k++ {
		if d := squaredDistance(x, vec.Part(centres, k, len(x))); d < least {
			guess, least = k, d
		}
	}
	return guess
}

// Inertia returns the weighted sum of the squared distances from each row to the nearest centre.
func Inertia(ctx context.Context, rows block.Rows, centres []float64) float64 {
	rows = rows.RowMajor()
	return Assign(ctx, rows, centres, 10*rows.M, func(b block.Block, index, _ []float64) (sum float64) {
		for t, k := range index[:b.N] {
			sum += b.Weights[t] * squaredDistance(rows.Row(b.Start+t), vec.Part(centres, int(k), rows.M))
		}
		return sum
	})
}

func squaredDistance(a, b []float64) (sum float64) {
	for j, v := range a {
		sum += (v - b[j]) * (v - b[j])
	}
	return sum
}
