package squarefit

import (
	"context"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/pkg/mogica/internal/block"
	"github.com/mogica/mogica/pkg/mogica/internal/ica/square"
	"github.com/mogica/mogica/pkg/mogica/internal/parallel"
	"github.com/mogica/mogica/pkg/mogica/internal/simd"
	"github.com/mogica/mogica/pkg/mogica/internal/source/scalar"
)

// pass is the outcome of one pass over a sample. All its sums are weighted means.
type pass struct {
	logProb   float64    // Σ_i ln p_i(y_i)
	products  *mat.Dense // ψ(y)·zᵀ, if it was asked for
	sums      [][]float64
	summaries []square.Summary
	rounding  []float64 // the variance of each source's rounding error

	memory *[]float64 // holds the sums, and perhaps the products
}

// passMemory has the sums of passes that are finished with. They would be most of what a small fit allocates.
var passMemory = sync.Pool{New: func() any { return new([]float64) }}

// release gives up the sums and the products for another pass to use.
func (p *pass) release() {
	passMemory.Put(p.memory)
	p.memory, p.sums, p.products = nil, nil, nil
}

// bins returns the histogram of source i, with counts that sum to count. It is
// smoothed by the given variance or by the source's rounding, whichever is more.
// It is stored in room, if that is large enough.
func (p *pass) bins(room []float64, i int, count, smoothing float64) scalar.Bins {
	bins := square.BinsIn(room, p.sums[i], count)
	floats.AddConst(max(smoothing, p.rounding[i]), bins.Variances)
	return bins
}

// binsRoom returns the memory that holds the bins of any one source.
func (p *pass) binsRoom() (most int) {
	for _, sums := range p.sums {
		most = max(most, len(sums))
	}
	return most
}

// measure passes once over s with the filters w, which have a row for each density.
func (s *sample) measure(ctx context.Context, w *mat.Dense, densities []square.Scorer, withProducts bool) (*pass, error) {
	d, m := len(densities), s.stored.Dim()
	if s.singles != nil {
		m = s.dim()
	}
	t := tally{densities: densities, offsets: make([]int, d+1), withProducts: withProducts}
	if withProducts {
		t.offsets[0], t.cost = d*m+d, d*m
	}
	for i, density := range densities {
		t.offsets[i+1] = t.offsets[i] + density.Slots()
		t.cost += density.Cost()
	}
	memory, size := passMemory.Get().(*[]float64), t.offsets[d]
	if cap(*memory) < size {
		*memory = make([]float64, size+size/4) // the next histograms may have more cells
	}
	sums, add := (*memory)[:size], t.inDoubles
	if s.singles != nil {
		add = t.inSingles
	}
	if err := add(ctx, s, w, sums); err != nil {
		return nil, err
	}
	floats.Scale(1/s.total, sums)
	p := &pass{sums: make([][]float64, d), summaries: make([]square.Summary, d), rounding: s.roundingVariances(w), memory: memory}
	if withProducts {
		if p.products = mat.NewDense(d, m, sums[:d*m]); s.singles != nil {
			floats.Scale(s.total/float64(s.data.N()), sums[:d*m])
		} else {
			p.products = s.fromStored(p.products, sums[d*m:][:d])
		}
	}
	for i, density := range densities {
		p.sums[i] = t.of(sums, i)
		p.summaries[i] = density.Summarise(p.sums[i])
		p.logProb += p.summaries[i].LogProb
	}
	return p, nil
}

// tally lays out the sums of a pass: the products and the scores' own sums, if they are wanted, and then each density's.
type tally struct {
	densities    []square.Scorer
	offsets      []int
	withProducts bool
	cost         int // for one sample
}

// of returns the sums of source i.
func (t tally) of(sums []float64, i int) []float64 { return sums[t.offsets[i]:t.offsets[i+1]] }

func (t tally) inDoubles(ctx context.Context, s *sample, w *mat.Dense, sums []float64) error {
	d, m := len(t.densities), s.stored.Dim()
	job := parallel.Job{Cost: t.cost, Scratch: (d + square.ScratchRows) * simd.Width, Sum: sums}
	return s.each(ctx, w, job, func(worker *parallel.Worker, y []float64, b block.Block) {
		psi, scratch := worker.Scratch[:len(y)], worker.Scratch[len(y):][:square.ScratchRows*simd.Width]
		for i, density := range t.densities {
			s.stored.Prefetch(b, i)
			density.Score(simd.Row(psi, i), simd.Row(y, i), b.Weights, t.of(worker.Sum, i), scratch)
		}
		if !t.withProducts {
			return
		}
		if s.fir != nil {
			s.fir.adjoint(psi)
		}
		if simd.Outer(worker.Sum[:d*m], psi, b.X); s.white != nil {
			simd.Outer(worker.Sum[d*m:][:d], simd.Ones(), psi)
		}
	})
}

// inSingles takes a few sources at a time, which keeps their outputs in the first-level cache. If the
// rows are few it shares out the sources and not the rows, since merging histograms would cost as much as filling them.
func (t tally) inSingles(ctx context.Context, s *sample, w *mat.Dense, sums []float64) error {
	const most, fewRows = 12, 8192 // sources at a time, and rows that stay in the cache
	d, m, filters := len(t.densities), s.dim(), block.Narrowed(w)
	groups := (d + 2*most - 1) / (2 * most) * 2 // an even number shares out evenly
	job := parallel.Job{Scratch: (most/2 + 2*most + square.ScratchRows) * simd.Width}
	add := func(sums, memory []float64, group int, b block.Block) {
		lo, hi := group*d/groups, (group+1)*d/groups
		narrow := simd.Singles(simd.Carve(&memory, most/2))[:(hi-lo)*simd.Width]
		y, psi := simd.Carve(&memory, hi-lo), simd.Carve(&memory, hi-lo)
		values, _ := s.singles.Block(b)
		simd.MulSingle(narrow, filters[lo*m:hi*m], values)
		simd.Widen(y, narrow)
		for i, density := range t.densities[lo:hi] {
			density.Score(simd.Row(psi, i), simd.Row(y, i), b.Weights, t.of(sums, lo+i), memory[:square.ScratchRows*simd.Width])
		}
		if t.withProducts {
			s.singles.AddProducts(sums[lo*m:hi*m], psi, y, b)
		}
	}
	if s.data.N() > fewRows {
		job.Cost, job.Sum = t.cost+d*m/2, sums
		return s.singles.Weights.Each(ctx, job, func(worker *parallel.Worker, b block.Block) {
			for group := range groups {
				add(worker.Sum, worker.Scratch, group, b)
			}
		})
	}
	clear(sums)
	job.Cost, job.Reserved = s.data.N()*(t.cost+d*m/2)/groups, simd.Width
	return parallel.For(ctx, groups, job, func(worker *parallel.Worker, lo, hi int) {
		for group := lo; group < hi; group++ {
			for i := range block.Count(s.data.N()) {
				add(sums, worker.Scratch, group, s.singles.Weights.Block(worker, i))
			}
		}
	})
}

// each calls do(0) to do(n−1), in parallel if the job is large enough.
func each(n int, job parallel.Job, do func(w *parallel.Worker, i int)) {
	_ = parallel.For(context.Background(), n, job, func(w *parallel.Worker, lo, hi int) { // cannot be cancelled
		for i := lo; i < hi; i++ {
			do(w, i)
		}
	})
}
