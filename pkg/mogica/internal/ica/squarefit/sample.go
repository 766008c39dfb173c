package squarefit

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/pkg/mogica/internal/block"
	"github.com/mogica/mogica/pkg/mogica/internal/linalg"
	"github.com/mogica/mogica/pkg/mogica/internal/parallel"
	"github.com/mogica/mogica/pkg/mogica/internal/simd"
)

// sample is data as a fit sees them: perhaps centred and whitened again, without a copy.
type sample struct {
	data  *block.Data
	total float64 // the sum of the weights
	count float64 // the number of observations that they stand for

	// The data are transform times the stored ones, unless it is nil.
	stored    *block.Data
	transform *mat.Dense

	// If white is not nil, the samples are white·(z − mean).
	mean  []float64
	white *mat.Dense

	// rounding·roundingᵀ is the covariance of the data's rounding error. It is nil if they show none.
	rounding *mat.Dense

	// fir, unless it is nil, filters the sources before their densities see them.
	fir *FIR

	// singles, unless it is nil, takes the place of the data in every pass. There is then no fir.
	singles *block.Singles
	// exact says that the samples' own mean is zero and their covariance the identity.
	exact bool
}

func newSample(data *block.Data) *sample {
	s := &sample{data: data, total: data.TotalWeight(), count: data.Count()}
	s.stored, s.transform = data.Untransformed()
	return s
}

func (s *sample) dim() int { return s.data.Dim() }

// each is [block.Data.Each] for the outputs y of the filters w, or for the samples themselves if w
// is nil. The body also gets the block as it is stored, which saves the products that would whiten it.
// That block has no values if s has singles. The body must not change y.
func (s *sample) each(ctx context.Context, w *mat.Dense, job parallel.Job, body func(worker *parallel.Worker, y []float64, stored block.Block)) error {
	d, own := s.outputsOf(w), job.Scratch
	job.Scratch += d * simd.Width
	if s.singles != nil {
		return s.singles.Each(ctx, w, job, func(worker *parallel.Worker, y []float32, b block.Block) {
			simd.Widen(worker.Scratch[own:], y)
			body(worker, worker.Scratch[own:][:len(y)], b)
		})
	}
	if w == nil && s.white == nil {
		return s.data.Each(ctx, job, func(worker *parallel.Worker, b block.Block) { body(worker, b.X, b) })
	}
	w = s.outward(w)
	var offsets []float64
	for i := 0; i < d && s.white != nil; i++ {
		offsets = append(offsets, s.offset(w.RawRowView(i)))
	}
	filters := s.ofStored(w).RawMatrix().Data
	job.Cost += len(filters)
	return s.stored.Each(ctx, job, func(worker *parallel.Worker, b block.Block) {
		y := worker.Scratch[own:][:d*simd.Width]
		simd.Mul(y, filters, b.X)
		for i, offset := range offsets {
			simd.Affine(simd.Row(y, i), simd.Row(y, i), 1, -offset)
		}
		if s.fir != nil {
			s.fir.Apply(y)
		}
		body(worker, y, b)
	})
}

// outputsOf returns the number of the filters w, where nil stands for the identity.
func (s *sample) outputsOf(w *mat.Dense) int {
	if w == nil {
		return s.dim()
	}
	return w.RawMatrix().Rows
}

// ofStored converts filters of the underlying data into filters of the stored samples.
func (s *sample) ofStored(w *mat.Dense) *mat.Dense {
	if s.transform == nil {
		return w
	}
	return linalg.Product(w, s.transform)
}

// fromStored turns the means of f·xᵀ, for stored samples x, into those of f·zᵀ
// for the fit's samples z. The means of f are read only if s is centred again.
func (s *sample) fromStored(products *mat.Dense, means []float64) *mat.Dense {
	if s.transform != nil {
		products = linalg.Product(products, s.transform.T())
	}
	if s.white == nil {
		return products
	}
	for i, mean := range means {
		floats.AddScaled(products.RawRowView(i), -mean, s.mean)
	}
	return linalg.Product(products, s.white.T())
}

// picked returns n samples from all over s, in proportion to their weights.
func (s *sample) picked(n int) *sample {
	picked := newSample(s.data.Select(s.data.Pick(n), nil).Pack())
	picked.mean, picked.white, picked.rounding = s.mean, s.white, s.rounding
	return picked
}

// draw returns a subsample of n rows, or s itself if that would save little.
func (s *sample) draw(n int) *sample {
	if s.count < 2*float64(n) {
		return s
	}
	return s.picked(n)
}

// outputs returns what the filters w make of each sample, one to a row.
func (s *sample) outputs(w *mat.Dense) *mat.Dense {
	d := s.outputsOf(w)
	out := make([]float64, s.data.N()*d)
	_ = s.each(context.Background(), w, parallel.Job{}, func(_ *parallel.Worker, y []float64, b block.Block) { // cannot be cancelled
		b.Scatter(out, d, y)
	})
	return mat.NewDense(s.data.N(), d, out)
}

// projected returns the outputs of the filters w as a sample of their own.
func (s *sample) projected(w *mat.Dense) *sample {
	rows := block.RowsOf(s.outputs(w))
	if s.total != float64(rows.N) || s.count != s.total {
		rows.Weights = make([]float64, rows.N)
		for t := range rows.Weights {
			rows.Weights[t] = s.data.Weight(t)
		}
	}
	projected := newSample(block.View(rows, nil, nil))
	if s.rounding != nil {
		projected.rounding = linalg.Product(s.outward(w), s.rounding)
	}
	return projected
}

// whitened returns s with mean zero and unit covariance. It reports false if
// the samples do not span the space, or ctx is cancelled.
func (s *sample) whitened(ctx context.Context) (*sample, bool) {
	d := s.dim()
	sums := make([]float64, d*d+d)
	job := parallel.Job{Cost: d * d, Scratch: d * simd.Width, Sum: sums}
	err := s.each(ctx, nil, job, func(w *parallel.Worker, z []float64, b block.Block) {
		weighted := z
		if !b.Unweighted() {
			weighted = w.Scratch[:len(z)]
			simd.Times(weighted, z, b.Weights)
		}
		simd.SymOuter(w.Sum[:d*d], weighted, z)
		simd.Outer(w.Sum[d*d:], b.Weights, z)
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
	out.singles, out.exact = nil, true
	out.white, out.mean = mat.DenseCopyOf(&root), slices.Clone(sums[d*d:])
	if s.white != nil {
		var shift mat.VecDense
		if shift.SolveVec(s.white, mean) != nil {
			return nil, false
		}
		floats.AddTo(out.mean, s.mean, shift.RawVector().Data)
		out.white = linalg.Product(out.white, s.white)
	}
	return &out, true
}

// inSingles returns s with a copy of its samples in single precision, or s itself if ctx is cancelled.
func (s *sample) inSingles(ctx context.Context) *sample {
	if s.singles != nil {
		return s
	}
	out := *s
	out.singles = block.NewSingles(s.data)
	job := parallel.Job{Cost: block.MoveCost * s.dim(), Scratch: s.dim() * simd.Width}
	if s.each(ctx, nil, job, func(w *parallel.Worker, z []float64, b block.Block) { out.singles.Store(b, z, w.Scratch) }) != nil {
		return s
	}
	return &out
}

// whitenedSingles is whitened, in single precision.
func (s *sample) whitenedSingles(ctx context.Context) (white *sample, ok bool) {
	if white, ok = s, true; !s.exact {
		white, ok = s.whitened(ctx)
	}
	if !ok {
		return nil, false
	}
	white = white.inSingles(ctx)
	return white, white.singles != nil
}

// outward converts filters of the samples into filters of the underlying data.
func (s *sample) outward(w *mat.Dense) *mat.Dense {
	if s.white == nil {
		return w
	}
	if w == nil {
		return s.white
	}
	return linalg.Product(w, s.white)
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
	return linalg.Product(w, &colour)
}
