package pca

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/mogica/mogica/internal/isa"
	"github.com/mogica/mogica/pkg/mogica/internal/latent/table"
	"github.com/mogica/mogica/pkg/mogica/internal/linalg"
	"github.com/mogica/mogica/pkg/mogica/internal/parallel"
	"github.com/mogica/mogica/pkg/mogica/internal/simd"
	"github.com/mogica/mogica/pkg/mogica/internal/vec"
)

// blockSize returns how many vectors iteratedAxes multiplies at once in order to find k axes, and
// what a pass over the rows then costs, in vectors.
func blockSize(k int) (block, cost int) {
	reading := 11
	if isa.Active == isa.PureGo { // whose products are much slower
		reading = 1
	}
	block = min(k, reading) + 2
	return block, block + reading
}

// fewestPasses is about what iteratedAxes needs if so many variances are well above the rest.
func fewestPasses(strong float64, block int) float64 { return 5 + 1.5*strong/float64(block) }

// affordablePasses returns how many passes of iteratedAxes cost as much as the
// covariance of n×m data. It is 0 if a failure would waste too many of them.
func affordablePasses(n, m, k int) int {
	const decomposing = 300 // what that costs beside forming the covariance, in rows
	side := min(n, m)
	block, cost := blockSize(k)
	if passes := (side + decomposing*side/max(n, m)) / (4 * cost); k > 0 && passes >= max(11, 6+6*k/block) {
		return min(passes, side/(4*block))
	}
	return 0
}

// iteratedAxes is Axes by the block Lanczos method, which multiplies a
// few vectors by the data and never forms the covariance. It is as accurate, and
// returns nil as soon as it looks like taking longer, as it does when the k-th
// variance has many close rivals.
func iteratedAxes(t *table.Table, k int) (values, axes []float64) {
	passes := affordablePasses(t.N, t.M, k)
	if passes == 0 {
		return nil, nil
	}
	block, _ := blockSize(k)
	s := linalg.NewBlockLanczos(t.M, block, func(dst, x linalg.Panel) { timesCovariance(t, dst, x) })
	for pass, checked, before := 1, 0, math.Inf(1); pass <= 2*passes && t.Ctx.Err() == nil; pass++ {
		// A check costs as the cube of the basis, so they become rarer.
		if s.Step(); pass == 1 || pass <= checked+checked/10 {
			continue
		}
		seen := min(k, s.Size()/2) // the noise may take the other half
		values, mixes, residuals, err := s.Ritz(t.Ctx, seen+block)
		if err != nil || pass > 2 && inNoise(t, values[:seen]) {
			break
		}
		if seen < k {
			continue
		}
		worst, tol := floats.Max(residuals[:k]), 2*linalg.Roundoff*floats.Norm(values, 2)
		if worst <= tol {
			if axes = s.Vectors(t.Ctx, values[:k], mixes); axes == nil {
				break
			}
			return floats.ScaleTo(values[:k], floats.Sum(t.Variance), values[:k]), axes
		}
		// The rate of the early passes about doubles later on. It leaps once the basis holds all
		// the variances that rival the k-th, and the trace limits how many there are.
		rivals := float64(k) + (1-floats.Sum(values[:k]))/values[k-1]
		if !(fewestPasses(rivals, block) < float64(passes) || worst*math.Pow(worst/before, float64(2*passes-pass)/float64(pass-checked)) <= tol) {
			break
		}
		checked, before = pass, worst
	}
	return nil, nil
}

// inNoise reports whether the last of these shares of the variance is one that the rest could give by
// chance (Marchenko and Pastur, 1967). It then has too many rivals for iteration to pay.
func inNoise(t *table.Table, values []float64) bool {
	edge := 1 + math.Sqrt(float64(t.M)/float64(t.N))
	return values[len(values)-1] < 1.2*edge*edge*(1-floats.Sum(values))/float64(t.M)
}

// timesCovariance sets dst to the product of x with the covariance, in units of its trace.
func timesCovariance(t *table.Table, dst, x linalg.Panel) {
	const tile = 24 // rows, which stay in the cache between the two products
	blocks, b, trace := x.Blocks(), x.Rows, floats.Sum(t.Variance)
	job := parallel.Job{Cost: 2 * b * t.M, Scratch: blocks*tile*simd.Width + b*tile, Sum: dst.Data}
	_ = parallel.For(t.Ctx, t.N, job, func(w *parallel.Worker, lo, hi int) { // fails only if cancelled
		for ; lo < hi; lo += tile {
			n := min(tile, hi-lo)
			z, scores := linalg.Panel{Rows: n, N: t.M, Data: w.Scratch}, w.Scratch[blocks*tile*simd.Width:][:b*n]
			for r := range n {
				for i := range blocks {
					centreRow(t, simd.Row(z.Block(i), r), lo+r, i*simd.Width)
				}
			}
			clear(scores)
			for i := range blocks {
				simd.Outer(scores, x.Block(i), z.Block(i))
			}
			for r := range n {
				for at, share := r, t.Weight(lo+r)/t.Total; at < len(scores); at += n {
					scores[at] = scores[at] * share / trace
				}
			}
			for i := range blocks {
				simd.MulAdd(vec.Part(w.Sum, i, b*simd.Width), scores, z.Block(i))
			}
		}
	})
}

// Iterates reports whether k axes of n×m data are so few that iteration may find them.
func Iterates(k int) func(n, m int) bool {
	return func(n, m int) bool { return affordablePasses(n, m, k) > 0 }
}
