package whiten

import (
	"context"
	"iter"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/pkg/mogica/internal/block"
	"github.com/mogica/mogica/pkg/mogica/internal/parallel"
	"github.com/mogica/mogica/pkg/mogica/internal/vec"
)

// InSteps returns the rows as whole numbers of steps from each channel's least
// value, and the steps in one unit of each channel.
func (f *Frame) InSteps(rows block.Rows) (block.Rows, []float64) {
	const step = 0x1p-9 // the most, in whitened units; each channel's rounding error is then 65 dB below the sources
	lo, hi := extremes(rows)
	ranges := floats.SubTo(hi, hi, lo)
	if _, r := f.Dims(); r < f.Rank {
		ranges = slices.Repeat([]float64{floats.Max(ranges)}, rows.M) // principal components need common units
	}
	var longest float64
	for j, width := range ranges {
		longest = max(longest, width*mat.Norm(f.Map.ColView(j), 2))
	}
	// A power of two seldom changes with the last bits, and √2 keeps whole numbers off the boundaries.
	steps, perStep := math.Sqrt2*math.Exp2(math.Ceil(math.Log2(longest/step))), make([]float64, rows.M)
	for j, width := range ranges {
		if !slices.Contains(f.Constant, j) {
			perStep[j] = steps / width
		}
	}
	out := block.Rows{Data: make([]float64, rows.N*rows.M), N: rows.N, M: rows.M, Stride: rows.M, Weights: rows.Weights}
	eachRun(rows, func(run iter.Seq2[int, []float64]) {
		for t, row := range run {
			to, lo, perStep := out.Data[t*len(row):][:len(row)], lo[:len(row)], perStep[:len(row)]
			for j, v := range row {
				to[j] = math.RoundToEven((v - lo[j]) * perStep[j])
			}
		}
	})
	return out, perStep
}

// extremes returns each channel's least and greatest value.
func extremes(rows block.Rows) (lo, hi []float64) {
	var mu sync.Mutex
	lo, hi = vec.Filled(rows.M, math.Inf(1)), vec.Filled(rows.M, math.Inf(-1))
	eachRun(rows, func(run iter.Seq2[int, []float64]) {
		least, greatest := vec.Filled(rows.M, math.Inf(1)), vec.Filled(rows.M, math.Inf(-1))
		for _, row := range run {
			extend(least, greatest, row, row)
		}
		mu.Lock()
		defer mu.Unlock()
		extend(lo, hi, least, greatest)
	})
	return lo, hi
}

// extend widens the intervals from lo to hi to include those from least to greatest.
func extend(lo, hi, least, greatest []float64) {
	lo, hi, greatest = lo[:len(least)], hi[:len(least)], greatest[:len(least)]
	for j, v := range least {
		if v < lo[j] {
			lo[j] = v
		}
		if greatest[j] > hi[j] {
			hi[j] = greatest[j]
		}
	}
}

// eachRun visits runs of the rows of positive weight, in parallel.
func eachRun(rows block.Rows, visit func(run iter.Seq2[int, []float64])) {
	_ = parallel.For(context.Background(), rows.N, parallel.Job{Cost: 30 * rows.M}, func(_ *parallel.Worker, lo, hi int) { // cannot be cancelled
		visit(func(yield func(int, []float64) bool) {
			for t := lo; t < hi; t++ {
				if (rows.Weights == nil || rows.Weights[t] > 0) && !yield(t, rows.Data[t*rows.Stride:][:rows.M]) {
					return
				}
			}
		})
	})
}
