package uncertainty

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mogica/mogica/pkg/mogica/internal/block"
	"github.com/mogica/mogica/pkg/mogica/internal/ica/square"
	"github.com/mogica/mogica/pkg/mogica/internal/linalg"
	"github.com/mogica/mogica/pkg/mogica/internal/parallel"
	"github.com/mogica/mogica/pkg/mogica/internal/serial"
	"github.com/mogica/mogica/pkg/mogica/internal/simd"
	"github.com/mogica/mogica/pkg/mogica/internal/vec"
)

// moments are means over the rows, of the centred sources y, their steps Δy from
// row to row, and their scores ψ. A pair (i, j) is at i·d + j, past the offset of its kind.
type moments struct {
	d       int
	count   float64 // the observations that were read
	copies  float64 // the times that each is repeated
	sorted  bool
	means   []float64
	batches serial.Means // of the kinds before slopes
}

// The kinds of moment. Each has d² entries, except singles with d and powers with 2d.
const (
	equations   = iota // ψ_i·y_j
	covariances        // y_i·y_j
	steps              // Δy_i·Δy_j
	singles            // y_i
	slopes             // ψ′_i·y_j²
	squares            // ψ_i²·y_j²
	products           // ψ_i·y_i·ψ_j·y_j
	powers             // ψ′_i, then ψ_i²
	momentKinds
)

// offset returns where a kind of moment starts.
func (m *moments) offset(kind int) int {
	switch {
	case kind > powers:
		return 6*m.d*m.d + 3*m.d
	case kind > singles:
		return (kind-1)*m.d*m.d + m.d
	}
	return kind * m.d * m.d
}

func (m *moments) index(kind, i, j int) int { return m.offset(kind) + i*m.d + j }

func (m *moments) at(kind, i, j int) float64 { return m.means[m.index(kind, i, j)] }

// inflation returns the variance of a mean over what it would be for independent
// rows, among which the quantity has the given variance.
func (m *moments) inflation(index int, variance float64) float64 {
	if ratio := m.batches.Variance(index) * m.count / variance; !m.sorted && ratio > m.copies {
		return min(ratio, m.count)
	}
	return m.copies
}

// pairInflation is the inflation of the two equations that place sources i and j.
func (m *moments) pairInflation(i, j int) float64 {
	return (m.inflation(m.index(equations, i, j), m.at(squares, i, j)) + m.inflation(m.index(equations, j, i), m.at(squares, j, i))) / 2
}

// novelty returns the share of the rows of source i that bring a fresh value, from the size of its steps. It is 1 for independent
// rows, and unlike slowness it needs no long batches. Its power lies between those for a smooth source, ½, and for a Markov chain, 1.
func (m *moments) novelty(i int) float64 {
	if m.sorted {
		return 1
	}
	return math.Pow(min(m.at(steps, i, i)/m.at(covariances, i, i)/2, 1), 0.6)
}

// oneEvent reports whether most of the variance of source i lies in a single batch.
func (m *moments) oneEvent(i int) bool {
	variance := m.at(covariances, i, i)
	return !m.sorted && m.batches.Spread(m.index(covariances, i, i)) > 0.6*m.batches.Count()*variance*variance
}

// slowness returns the number of rows of source i that count for one towards its mean.
func (m *moments) slowness(i int) float64 {
	return m.inflation(m.index(singles, 0, i), m.at(covariances, i, i))
}

// A block holds this many rows after the one that precedes them.
const blockRows = simd.Width - 1

// measure returns the moments of the first rows of each batch, up to the given number.
func (f Fitted) measure(ctx context.Context, bounds []int, most int) (*moments, error) {
	d := len(f.Priors)
	m := &moments{d: d}
	m.means = make([]float64, m.offset(momentKinds))
	// A short batch is too little work to share out, so several are summed at once.
	const together = 4
	pass, size, batches := f.newMomentPass(m), len(m.means)+1, len(bounds)-1
	all, total := make([]float64, together*size), 0.0
	for first := 0; first < batches; first += together {
		n := min(together, batches-first)
		job := parallel.Job{Cost: max(min(most, bounds[1]-bounds[0]), blockRows) * pass.cost()}
		err := parallel.For(ctx, n, job, func(_ *parallel.Worker, from, to int) {
			for k := from; k < to; k++ {
				lo := bounds[first+k]
				pass.sum(ctx, vec.Part(all, k, size), lo, min(bounds[first+k+1], lo+most))
			}
		})
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		for sums := range slices.Chunk(all[:n*size], size) {
			if weight := sums[len(m.means)]; weight > 0 {
				total += weight
				floats.Add(m.means, sums[:len(m.means)])
				floats.Scale(1/weight, sums[:m.offset(slopes)])
				m.batches.Add(sums[:m.offset(slopes)])
			}
		}
	}
	floats.Scale(1/total, m.means)
	for _, kind := range []int{covariances, steps, products} {
		simd.Mirror(m.means[m.offset(kind):m.offset(kind+1)], d)
	}
	m.count = block.View(f.Rows, nil, nil).Count() * total / float64(f.Rows.N)
	return m, nil
}

// momentPass adds up the moments, a block at a time.
type momentPass struct {
	*moments
	rows          block.Rows
	mean, filters []float64
	densities     []square.Mixture
	centres       []float64
	unit          float64 // scales the weights to a mean of 1
	single        bool    // the products are in single precision
}

func (f Fitted) newMomentPass(m *moments) momentPass {
	p := momentPass{moments: m, rows: f.Rows, mean: f.Frame.Mean, filters: linalg.Product(f.W, f.Frame.Map).RawMatrix().Data}
	// Learned priors have unit variance, so nothing overflows. With few sources the products cost little.
	p.single, p.unit = f.Learned && m.d >= 12, float64(f.Rows.N)/block.View(f.Rows, nil, nil).TotalWeight()
	for _, prior := range f.Priors {
		p.densities = append(p.densities, square.NewMixture(prior.Affine(1, -prior.Mean())))
		p.centres = append(p.centres, prior.Mean())
	}
	return p
}

// cost is the work for one row, as parallel.Job counts it.
func (p momentPass) cost() int { return p.d * (7*p.d + 100) }

// sum overwrites sums with those of rows lo to hi−1, unless ctx is cancelled.
func (p momentPass) sum(ctx context.Context, sums []float64, lo, hi int) {
	job := parallel.Job{Cost: simd.Width * p.cost(), Scratch: (p.rows.M + 6*p.d + square.MixtureRows + 2) * simd.Width, Sum: sums}
	_ = parallel.For(ctx, (hi-lo+blockRows-1)/blockRows, job, func(w *parallel.Worker, from, to int) { // the caller checks ctx
		for k := from; k < to; k++ {
			p.add(w, lo+k*blockRows, min(hi, lo+(k+1)*blockRows))
		}
	})
}

// load stores rows lo−1 to hi−1 in x, with the weights of all but the first, and
// the weights of the steps to them. Rows of weight 0, which may be huge, become 0.
func (p momentPass) load(x, weights, stepWeights []float64, lo, hi int) {
	first := max(lo-1, 0)
	block.Block{Start: first, N: hi - first}.Gather(x, p.rows.Data, p.rows.Stride)
	for j, mean := range p.mean {
		row := simd.Row(x, j)
		simd.Affine(row, row, 1, -mean)
		clear(row[hi-first:])
	}
	clear(weights)
	clear(stepWeights)
	for lane := range hi - first {
		if weights[lane] = p.unit * p.rows.Weight(first+lane); weights[lane] == 0 {
			for j := range p.mean {
				x[j*simd.Width+lane] = 0
			}
		} else if lane > 0 && weights[lane-1] > 0 {
			stepWeights[lane] = weights[lane]
		}
	}
	clear(weights[:lo-first])
}

func (p momentPass) add(w *parallel.Worker, lo, hi int) {
	d, scratch := p.d, w.Scratch
	carve := func(rows int) []float64 { return simd.Carve(&scratch, rows) }
	sums := func(kind int) []float64 { return w.Sum[p.offset(kind):p.offset(kind+1)] }
	x, weights, stepWeights, rows := carve(p.rows.M), carve(1), carve(1), carve(square.MixtureRows)
	y, psi, powered, spare := carve(d), carve(d), carve(2*d), carve(d)
	slope, squared := simd.Span(powered, 0, d), simd.Span(powered, d, 2*d)
	p.load(x, weights, stepWeights, lo, hi)
	w.Sum[len(w.Sum)-1] += floats.Sum(weights)
	simd.Mul(y, p.filters, x)
	for i, density := range p.densities {
		source := simd.Row(y, i)
		simd.Affine(source, source, 1, -p.centres[i])
		density.At(rows, source)
		copy(simd.Row(psi, i), simd.Row(rows, square.ScoreRow))
		copy(simd.Row(slope, i), simd.Row(rows, square.SlopeRow))
	}
	simd.Times(squared, psi, psi)
	simd.Outer(sums(singles), weights, y)
	simd.Outer(sums(powers), weights, powered)

	outer, symOuter := simd.Outer, simd.SymOuter
	if p.single {
		narrow := simd.Singles(carve(d))
		inSingles := func(product func(g []float64, p, q []float32)) func(g, plain, weighted []float64) {
			return func(g, plain, weighted []float64) {
				simd.Narrow(narrow, plain, 1)
				simd.Narrow(narrow[len(plain):], weighted, 1)
				product(g, narrow[:len(plain)], narrow[len(plain):])
			}
		}
		outer, symOuter = inSingles(simd.OuterSingle), inSingles(simd.SymOuterSingle)
	}
	simd.Times(spare, y, weights)
	outer(sums(equations), psi, spare)
	symOuter(sums(covariances), y, spare)
	simd.Times(spare, spare, y)
	outer(sums(slopes), slope, spare)
	outer(sums(squares), squared, spare)

	simd.Times(psi, psi, y)
	simd.Times(spare, psi, weights)
	symOuter(sums(products), psi, spare)

	copy(psi[1:], y) // each first lane gets another source's value, and has no weight
	simd.Minus(psi, y, psi)
	simd.Times(spare, psi, stepWeights)
	symOuter(sums(steps), psi, spare)
}
