package block

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/pkg/mogica/internal/parallel"
	"github.com/mogica/mogica/pkg/mogica/internal/simd"
)

// Singles are white samples in single precision, whose products take half the time.
// Their rounding moves a mean over them by about 10⁻⁸.
//
// Weights in single precision are in units of their mean, so that they stay in range.
// A sum with those becomes a mean when it is divided by N.
type Singles struct {
	// Weights has the samples' weights as they are, and no entries.
	Weights *Data

	dim    int
	values []float32 // each block has a row for each entry, and one of weights
}

// NewSingles returns room for samples with the weights and the dimension of d.
func NewSingles(d *Data) *Singles {
	weights := &Data{n: d.n, weights: d.weights, total: d.total, packed: []float64{}}
	return &Singles{weights, d.dim, make([]float32, Count(d.n)*(d.dim+1)*simd.Width)}
}

// N returns the number of samples.
func (s *Singles) N() int { return s.Weights.n }

// Dim returns the number of entries in a sample.
func (s *Singles) Dim() int { return s.dim }

func (s *Singles) perWeight() float64 { return float64(s.Weights.n) / s.Weights.total }

// Store keeps z as the samples of block b. It needs scratch memory of the size of z.
func (s *Singles) Store(b Block, z, scratch []float64) {
	const largest = 1e6 // only rows of next to no weight reach this, and its fourth power is still finite
	if !b.Unweighted() {
		simd.Clamp(scratch[:len(z)], z, -largest, largest)
		z = scratch[:len(z)]
	}
	values, weights := s.Block(b)
	simd.Narrow(values, z, 1)
	simd.Narrow(weights, b.Weights, s.perWeight())
}

// Block returns the samples of block b and their weights.
func (s *Singles) Block(b Block) (values, weights []float32) {
	all := s.values[b.Start*(s.dim+1):][:(s.dim+1)*simd.Width]
	return all[:s.dim*simd.Width], all[s.dim*simd.Width:]
}

// At returns entry j of sample t.
func (s *Singles) At(t, j int) float64 {
	return float64(s.values[(t/simd.Width*(s.dim+1)+j)*simd.Width+t%simd.Width])
}

// Narrowed returns the entries of w, which has no gaps between its rows, in single precision.
func Narrowed(w *mat.Dense) []float32 {
	entries := w.RawMatrix().Data
	out := make([]float32, len(entries))
	for i, v := range entries {
		out[i] = float32(v)
	}
	return out
}

// Each is [Data.Each] for the outputs y of the filters w, which the body may overwrite.
// If w is nil, y is the samples themselves. The block b has no entries.
func (s *Singles) Each(ctx context.Context, w *mat.Dense, job parallel.Job, body func(worker *parallel.Worker, y []float32, b Block)) error {
	var filters []float32
	if w != nil {
		filters = Narrowed(w)
	}
	own := job.Scratch
	job.Scratch += len(filters) / s.dim * simd.Width / 2
	job.Cost += len(filters) / 2
	return s.Weights.Each(ctx, job, func(worker *parallel.Worker, b Block) {
		y, _ := s.Block(b)
		if values := y; w != nil {
			y = simd.Singles(worker.Scratch[own:])
			simd.MulSingle(y, filters, values)
		}
		body(worker, y, b)
	})
}

// AddProducts adds weighted·zᵀ, for the samples z of block b, to sums. It takes the
// weights to units of their mean, and needs scratch memory of half the size of weighted.
func (s *Singles) AddProducts(sums, weighted, scratch []float64, b Block) {
	values, _ := s.Block(b)
	p := simd.Singles(scratch)[:len(weighted)]
	simd.Narrow(p, weighted, s.perWeight())
	simd.OuterSingle(sums, p, values)
}

// AddSquares is AddProducts for the symmetric product weighted·plainᵀ, with twice the scratch memory.
func (s *Singles) AddSquares(sums, weighted, plain, scratch []float64) {
	p, q := simd.Singles(scratch)[:len(plain)], simd.Singles(scratch)[len(plain):][:len(plain)]
	simd.Narrow(p, weighted, s.perWeight())
	simd.Narrow(q, plain, 1)
	simd.SymOuterSingle(sums, p, q)
}
