package square

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/pkg/mogica/internal/kernel"
)

// sample is data as a fit sees them: perhaps centred and whitened again, without a copy.
type sample struct {
	data  *kernel.Data
	total float64 // the sum of the weights
	count float64 // the number of observations that they stand for

	// If white is not nil, the samples are white·(z − mean).
	mean  []float64
	white *mat.Dense
}

func newSample(data *kernel.Data) *sample {
	return &sample{data: data, total: data.TotalWeight(), count: data.Count()}
}

func (s *sample) dim() int { return s.data.Dim() }

// at stores sample t in dst.
func (s *sample) at(dst []float64, t int) {
	s.data.At(dst, t)
	if s.white != nil {
		floats.Sub(dst, s.mean)
		v := mat.NewVecDense(len(dst), dst)
		v.MulVec(s.white, v)
	}
}

// each is [kernel.Data.Each] for the samples as the fit sees them.
func (s *sample) each(ctx context.Context, job kernel.Job, body func(*kernel.Worker, kernel.Block)) error {
	own, size := job.Scratch, s.dim()*kernel.Width
	if s.white != nil {
		job.Scratch += 2 * size
		job.Cost += s.dim() * s.dim()
	}
	return s.data.Each(ctx, job, func(w *kernel.Worker, b kernel.Block) {
		if s.white != nil {
			centred, z := w.Scratch[own:][:size], w.Scratch[own+size:][:size]
			copy(centred, b.X)
			for i, mean := range s.mean {
				floats.AddConst(-mean, kernel.Row(centred, i))
			}
			kernel.Mul(z, s.white.RawMatrix().Data, centred)
			b.X = z
		}
		body(w, b)
	})
}

// rows returns n rows from all over s, in proportion to their weights.
func (s *sample) rows(n int) kernel.Rows {
	rows := kernel.Rows{Data: make([]float64, n*s.dim()), N: n, M: s.dim(), Stride: s.dim()}
	for i, t := range s.data.Pick(n) {
		s.at(rows.Row(i), t)
	}
	return rows
}

// draw returns a subsample of n rows, or s itself if that would save little.
func (s *sample) draw(n int) *sample {
	if s.count < 2*float64(n) {
		return s
	}
	return newSample(kernel.View(s.rows(n), nil, nil).Pack())
}

// whitened returns s with mean zero and unit covariance. It reports false if
// the samples do not span the space, or ctx is cancelled.
func (s *sample) whitened(ctx context.Context) (*sample, bool) {
	d := s.dim()
	sums := make([]float64, d*d+d)
	job := kernel.Job{Cost: d * d, Scratch: d * kernel.Width, Sum: sums}
	err := s.each(ctx, job, func(w *kernel.Worker, b kernel.Block) {
		weighted := w.Scratch[:len(b.X)]
		kernel.Times(weighted, b.X, b.Weights)
		kernel.SymOuter(w.Sum[:d*d], weighted, b.X)
		kernel.Outer(w.Sum[d*d:], b.Weights, b.X)
	})
	floats.Scale(1/s.total, sums)
	cov, mean := mat.NewSymDense(d, sums[:d*d]), mat.NewVecDense(d, sums[d*d:])
	cov.SymRankOne(cov, -1, mean)
	var chol mat.Cholesky
	var root mat.TriDense
	if err != nil || !chol.Factorize(cov) {
		return nil, false
	}
	chol.LTo(&root)
	if root.InverseTri(&root) != nil || !(mat.Norm(&root, math.Inf(1)) < 1e6) {
		return nil, false
	}
	out := *s
	out.white, out.mean = mat.DenseCopyOf(&root), slices.Clone(sums[d*d:])
	if s.white != nil {
		var shift mat.VecDense
		if shift.SolveVec(s.white, mean) != nil {
			return nil, false
		}
		floats.AddTo(out.mean, s.mean, shift.RawVector().Data)
		out.white = product(out.white, s.white)
	}
	return &out, true
}

// outward converts filters of the samples into filters of the underlying data.
func (s *sample) outward(w *mat.Dense) *mat.Dense {
	if s.white == nil {
		return w
	}
	return product(w, s.white)
}

// offset returns the mean output of a filter of the underlying data, which the samples lack.
func (s *sample) offset(filter []float64) float64 {
	if s.white == nil {
		return 0
	}
	return floats.Dot(filter, s.mean)
}

// inward undoes outward.
func (s *sample) inward(w *mat.Dense) *mat.Dense {
	if s.white == nil {
		return w
	}
	var colour mat.Dense
	_ = colour.Inverse(s.white) // whitened has checked its condition
	return product(w, &colour)
}
