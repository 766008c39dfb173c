package pca

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mogica/mogica/pkg/mogica/internal/fit"
	"github.com/mogica/mogica/pkg/mogica/internal/latent/table"
	"github.com/mogica/mogica/pkg/mogica/internal/linalg"
	"github.com/mogica/mogica/pkg/mogica/internal/parallel"
	"github.com/mogica/mogica/pkg/mogica/internal/simd"
	"github.com/mogica/mogica/pkg/mogica/internal/vec"
)

// guesses returns how many axes iteratedAxes follows in order to find k.
func guesses(k int) int { return k + 2 + k/16 }

// affordablePasses returns how many passes of iteratedAxes cost as much as the
// covariance of n×m data. It is 0 if they are too few to be worth trying.
func affordablePasses(n, m, k int) int {
	// Reading the rows costs as much as 11 more guesses, and decomposing the
	// covariance as much as 300 more rows. Even a wide gap needs about 8 passes.
	const reading, decomposing, fewest = 11, 300, 11
	side := min(n, m)
	if passes := (side + decomposing*side/max(n, m)) / (4 * (guesses(k) + reading)); k > 0 && passes >= fewest {
		return passes
	}
	return 0
}

// iteratedAxes is principalAxes by the block Lanczos method, which multiplies a
// few vectors by the data and never forms the covariance. It is as accurate, and
// returns nil as soon as it looks like taking longer, as it does when the k-th
// variance has many close rivals.
func iteratedAxes(t *table.Table, k int) (values, axes []float64) {
	passes := affordablePasses(t.N, t.M, k)
	if passes == 0 {
		return nil, nil
	}
	b, rng := guesses(k), fit.Rand(0, 0)
	s := &subspace{basis: linalg.NewRowSet(t.M, 6*b), images: linalg.NewRowSet(t.M, 6*b)}
	for range b {
		s.basis.Add(s.basis.Random(rng))
	}
	for pass, before := 0, math.Inf(1); pass < 2*passes; pass++ {
		addImages(t, s.images, s.basis)
		values, mixes, err := linalg.LeadingEigen(context.Background(), s.projected(), s.basis.Rows, b)
		if err != nil || t.Ctx.Err() != nil {
			break
		}
		vectors, tol := s.basis.Mixed(context.Background(), mixes), 2*linalg.Roundoff*floats.Norm(values, 2)
		worst := floats.Max(s.extend(values, vectors, s.images.Mixed(context.Background(), mixes), tol)[:k])
		if worst <= tol {
			// Beside a column in much larger units, the covariance keeps more digits.
			if slices.ContainsFunc(values[:k], func(v float64) bool { return v > EmptyVariance*values[0] && worst > 1e-9*v }) {
				break
			}
			return floats.ScaleTo(values[:k], floats.Sum(t.Variance), values[:k]), vectors.Flat()[:k*t.M]
		}
		// The rate of the early passes about doubles later on. It leaps once the basis holds all
		// the variances that rival the k-th, and the trace limits how many there are.
		rivals := (1 - floats.Sum(values)) / values[k-1]
		if pass >= 2 && !(rivals < float64(b*(passes-pass))) && !(worst*math.Pow(worst/before, float64(2*passes-pass)) <= tol) {
			break
		}
		before = worst
	}
	return nil, nil
}

// subspace is an orthonormal basis, with its images under a symmetric matrix.
type subspace struct {
	basis, images *linalg.RowSet
	products      [][]float64 // of each image with the basis as it then was
}

// projected returns the matrix as the basis sees it.
func (s *subspace) projected() []float64 {
	n, known := s.basis.Rows, len(s.products)
	fresh, all := make([]float64, (n-known)*n), make([]float64, n*n)
	for i, block := range s.basis.Blocks {
		simd.Outer(fresh, s.images.Blocks[i][known*simd.Width:], block)
	}
	s.products = slices.AppendSeq(s.products, slices.Chunk(fresh, n))
	for i, row := range s.products {
		for j, v := range row[:i+1] {
			all[i*n+j], all[j*n+i] = v, v
		}
	}
	return all
}

// extend returns the lengths of the residuals of some approximate eigenvectors,
// and adds to the basis those above tol.
func (s *subspace) extend(values []float64, vectors, images *linalg.RowSet, tol float64) []float64 {
	lengths, v, residual := make([]float64, len(values)), s.basis.Vector(), s.basis.Vector()
	for i, value := range values {
		vectors.Get(v, i)
		images.Get(residual, i)
		floats.AddScaled(residual, -value, v)
		lengths[i] = math.Sqrt(floats.Dot(residual, residual))
		if lengths[i] > tol && s.basis.Orthonormalise(residual) > tol/100 {
			s.basis.Add(residual)
		}
	}
	return lengths
}

// addImages appends to images the products with the covariance, in units of its
// trace, of those vectors that have none yet.
func addImages(t *table.Table, images, vectors *linalg.RowSet) {
	const tile = 24 // rows, which stay in the cache between the two products
	blocks, b, trace := len(vectors.Blocks), vectors.Rows-images.Rows, floats.Sum(t.Variance)
	job := parallel.Job{Cost: 2 * b * t.M, Scratch: blocks*tile*simd.Width + b*tile, Sum: simd.NewBlock(blocks * b)}
	_ = parallel.For(t.Ctx, t.N, job, func(w *parallel.Worker, lo, hi int) { // fails only if cancelled
		for ; lo < hi; lo += tile {
			n := min(tile, hi-lo)
			scores := w.Scratch[blocks*tile*simd.Width:][:b*n]
			clear(scores)
			for i, block := range vectors.Blocks {
				for r := range n {
					centreRow(t, simd.Row(w.Scratch, i*n+r), lo+r, i*simd.Width)
				}
				simd.Outer(scores, block[images.Rows*simd.Width:], vec.Part(w.Scratch, i, n*simd.Width))
			}
			for r := range n {
				for at, share := r, t.Weight(lo+r)/t.Total; at < len(scores); at += n {
					scores[at] = scores[at] * share / trace
				}
			}
			for i := range blocks {
				simd.MulAdd(vec.Part(w.Sum, i, b*simd.Width), scores, vec.Part(w.Scratch, i, n*simd.Width))
			}
		}
	})
	for i, block := range images.Blocks {
		images.Blocks[i] = append(block, vec.Part(job.Sum, i, b*simd.Width)...)
	}
	images.Rows += b
}

// Iterates reports whether k axes of n×m data are so few that iteration may find them.
func Iterates(k int) func(n, m int) bool {
	return func(n, m int) bool { return affordablePasses(n, m, k) > 0 }
}
