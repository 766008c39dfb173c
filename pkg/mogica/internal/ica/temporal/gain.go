package temporal

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/pkg/mogica/internal/block"
	"github.com/mogica/mogica/pkg/mogica/internal/parallel"
	"github.com/mogica/mogica/pkg/mogica/internal/simd"
)

// A change of gain, or a burst of noise, makes all the sources loud together. They are then dependent,
// and the loud rows decide the fit. Dividing each row by its gain undoes both, and leaves the mixing as it was.

// runRows is the least number of rows over which loudness is measured. It divides a block.
const runRows = 16

// stretch is consecutive rows, or runs of them, that share a gain. It starts where the last one ends.
type stretch struct {
	end  int
	gain float64
}

// Levelled returns the whitened data with each stretch centred and divided by its gain, if the
// sources w·z all change in loudness together. It reads about 2,000 rows if they do not.
func Levelled(ctx context.Context, data *block.Data, w *mat.Dense) (block.Rows, bool) {
	const probes, mostRuns = 128, 1024
	n, d := data.N(), data.Dim()
	if n < 8*runRows || d < 2 {
		return block.Rows{}, false
	}
	// The probes could miss what is left of a burst, between rows that were set aside.
	if n > 2*probes*runRows && data.TotalWeight() == float64(n) {
		picks, weights := make([]int, probes*runRows), make([]float64, probes*runRows)
		for k := range picks {
			picks[k] = k/runRows*(n-runRows)/(probes-1) + k%runRows
			weights[k] = data.Weight(picks[k])
		}
		if gains(loudness(ctx, data.Select(picks, weights), w, runRows)) == nil {
			return block.Rows{}, false
		}
	}
	length := runRows * (1 + n/(runRows*mostRuns))
	stretches := gains(loudness(ctx, data, w, length))
	if stretches == nil {
		return block.Rows{}, false
	}
	rows, lo := filtered(ctx, data, []float64{1}), 0
	for _, s := range stretches {
		part := rows.Slice(lo, min(s.end*length, n))
		centre := mean(part)
		for t := range part.N {
			for j, v := range part.Row(t) {
				part.Row(t)[j] = (v - centre[j]) / s.gain
			}
		}
		lo += part.N
	}
	return rows, true
}

// loudness returns, for each run of rows, the logarithms of the mean sizes of the sources and of their
// steps. Drift changes only the first, and pitch only the second. A run with no weight repeats the one before.
func loudness(ctx context.Context, data *block.Data, w *mat.Dense, length int) (runs [][]float64) {
	const floor = 0.005 // of a deviation
	d := data.Dim()
	job := parallel.Job{Cost: 8 * d, Scratch: (2*d + 1) * simd.Width, Sum: make([]float64, (data.N()+length-1)/length*(2*d+1))}
	eachSource(ctx, data, w, job, func(sums, y, scratch []float64, b block.Block) {
		sizes := simd.Carve(&scratch, 2*d+1)
		steps, weights := simd.Span(sizes, d, 2*d), simd.Row(sizes, 2*d)
		// A row of weight 0 may hold anything, so it counts as 0 in the step from it.
		simd.Affine(weights, b.Weights, math.MaxFloat32, 0)
		simd.Clamp(weights, weights, 0, 1)
		simd.Times(sizes[:len(y)], y, weights)
		delay(steps, sizes[:len(y)], 1)
		simd.Minus(steps, y, steps)
		for k := 0; k < len(steps); k += runRows {
			steps[k] = 0
		}
		copy(weights, b.Weights)
		simd.Times(sizes[:2*len(y)], sizes[:2*len(y)], weights)
		for lo := 0; lo < b.N; lo += runRows {
			run := sums[(b.Start+lo)/length*(2*d+1):][:2*d+1]
			for k := range run {
				var sum float64
				for _, v := range (*[runRows]float64)(sizes[k*simd.Width+lo:]) {
					sum += math.Abs(v)
				}
				run[k] += sum
			}
		}
	})
	last := make([]float64, 2*d)
	for run := range slices.Chunk(job.Sum, 2*d+1) {
		if weight := run[2*d]; weight > 0 {
			last = run[:2*d]
			for k, sum := range last {
				last[k] = math.Log(sum/weight + floor)
			}
		}
		runs = append(runs, last)
	}
	return runs
}

// gains returns the stretches of runs with their gains, or nil if those hardly differ.
func gains(runs [][]float64) (stretches []stretch) {
	const (
		worth         = 1.4 // the least ratio of gains that is undone
		mostStretches = 16  // more are the sources' own doing, and not the recorder's
		mostLift      = 4   // a pause holds only noise, which must stay below the signal
	)
	common := make([]float64, len(runs))
	for t, run := range runs {
		common[t] = floats.Sum(run) / float64(len(run))
	}
	ends := changePoints(common)
	if len(ends) < 2 {
		return nil
	}
	levels, owners, lo := make([][]float64, len(ends)), make([]int, 0, len(runs)), 0
	for k, end := range ends {
		levels[k] = make([]float64, len(runs[0]))
		for _, run := range runs[lo:end] {
			floats.AddScaled(levels[k], 1/float64(end-lo), run)
			owners = append(owners, k)
		}
		lo = end
	}
	slices.SortStableFunc(owners, func(a, b int) int { return cmp.Compare(floats.Sum(levels[a]), floats.Sum(levels[b])) })
	usual, found := slices.Clone(levels[owners[len(owners)/2]]), make([]float64, len(ends))
	for k, level := range levels {
		floats.Sub(level, usual)
		change := floats.Sum(level) / float64(len(level))
		// Every source must show at least half of the change.
		if found[k] = 1; floats.Min(level) > max(change/2, 0.1) || floats.Max(level) < min(change/2, -0.1) {
			found[k] = math.Exp(change)
		}
	}
	least := found[owners[4*len(owners)/5]] / mostLift
	for k, end := range ends {
		if found[k] = max(found[k], least); k > 0 && found[k] == found[k-1] {
			stretches = stretches[:len(stretches)-1]
		}
		stretches = append(stretches, stretch{end, found[k]})
	}
	if len(stretches) > mostStretches || !(floats.Max(found) > worth*floats.Min(found)) {
		return nil
	}
	return stretches
}

// changePoints returns the ends of the pieces of the best piecewise-constant fit to x, by optimal
// partitioning (Jackson and others, 2005). The noise that sets the price of a piece is measured from the steps of x.
func changePoints(x []float64) (ends []int) {
	n := len(x)
	steps, sums := make([]float64, n-1), make([]float64, n+1)
	floats.CumSum(sums[1:], x)
	for t := range steps {
		steps[t] = math.Abs(x[t+1] - x[t])
	}
	slices.Sort(steps)
	deviation := max(steps[len(steps)/2], 0.05) // the median step of Gaussian noise is about its deviation
	price := 6 * math.Log(float64(n)) * deviation * deviation
	best, starts := make([]float64, n+1), make([]int, n+1)
	for hi := 1; hi <= n; hi++ {
		best[hi] = math.Inf(-1)
		for lo := range hi {
			sum := sums[hi] - sums[lo]
			if gain := best[lo] + sum*sum/float64(hi-lo) - price; gain > best[hi] {
				best[hi], starts[hi] = gain, lo
			}
		}
	}
	for hi := n; hi > 0; hi = starts[hi] {
		ends = append(ends, hi)
	}
	slices.Reverse(ends)
	return ends
}
