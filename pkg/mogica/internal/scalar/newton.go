package scalar

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/lapack64"

	"github.com/mogica/mogica/pkg/mogica/internal/kernel"
)

// A component's log-density is linear in the features 1, u and u² − 1, where u
// is the standardised value. Under the component they are uncorrelated, and
// these are their mean squares.
var featurePower = [features]float64{1, 1, 2}

const features = 3

// workspace holds a binned sample and the scratch memory for fitting it.
type workspace struct {
	Bins
	total, scatter float64
	// blocks has binRows rows for each run of bins. Lanes past the last bin have count 0.
	blocks []float64

	resp, scores, logProb     []float64 // blocks with a lane for each bin
	logits, standards, factor []float64

	// derivatives backs the points of one Learn, and is reused by the next.
	derivatives []float64
}

// The rows of a block of bins. The first three are the means of 1, s and s².
const (
	oneRow = iota
	meanRow
	squareRow
	countRow // holds minus the count
	binRows
)

// point is a mixture with the derivatives of the objective in its 3K natural parameters.
type point struct {
	Mixture
	value    float64
	gradient []float64
	// missing is the information that is lost by not knowing which component
	// produced each sample. Only its upper triangle is filled.
	missing []float64
}

func (w *workspace) load(b Bins, scatter float64) {
	const size = binRows * kernel.Width
	w.Bins, w.total, w.scatter = b, floats.Sum(b.Counts), scatter
	w.logProb = resize(w.logProb, kernel.Width)
	w.blocks = resize(w.blocks, (len(b.Counts)+kernel.Width-1)/kernel.Width*size)
	clear(w.blocks)
	w.derivatives = w.derivatives[:0]
	for t, s := range b.Means {
		lane := w.blocks[t/kernel.Width*size+t%kernel.Width:]
		lane[oneRow*kernel.Width], lane[meanRow*kernel.Width] = 1, s
		lane[squareRow*kernel.Width], lane[countRow*kernel.Width] = s*s+b.Variances[t], -b.Counts[t]
	}
}

func resize(x []float64, n int) []float64 { return slices.Grow(x[:0], n)[:n] }

// reserve returns n zeros that last until the next load.
func (w *workspace) reserve(n int) []float64 {
	used := len(w.derivatives)
	if used+n > cap(w.derivatives) {
		w.derivatives, used = make([]float64, 0, 2*(cap(w.derivatives)+n)), 0
	}
	w.derivatives = w.derivatives[:used+n]
	clear(w.derivatives[used:])
	return w.derivatives[used:]
}

// appendLogits appends the coefficients of 1, s and s² in each component's
// weighted log-density.
func (m Mixture) appendLogits(dst []float64) []float64 {
	for k, weight := range m.Weights {
		mean, precision := m.Means[k], 1/m.Variances[k]
		dst = append(dst, (math.Log(weight*weight*precision)-Log2Pi-mean*mean*precision)/2, mean*precision, -precision/2)
	}
	return dst
}

// eachBlock calls do for each block of bins, which starts at bin lo, with the
// responsibilities of m's components in w.resp and ln p in w.logProb.
func (w *workspace) eachBlock(m Mixture, do func(lo int, powers, minusCounts []float64)) {
	w.resp, w.logits = resize(w.resp, m.Len()*kernel.Width), m.appendLogits(w.logits[:0])
	for lo := 0; lo < len(w.Counts); lo += kernel.Width {
		block := w.blocks[binRows*lo:]
		powers := kernel.Span(block, 0, countRow)
		kernel.Mul(w.resp, w.logits, powers)
		kernel.Softmax(w.resp, w.logProb)
		do(lo, powers, kernel.Row(block, countRow))
	}
}

// evaluate returns the penalised log-likelihood of m and its derivatives.
func (w *workspace) evaluate(m Mixture) *point {
	n := features * m.Len()
	storage := w.reserve(n + n*n)
	p := &point{Mixture: m, gradient: storage[:n], missing: storage[n:]}
	w.scores, w.standards = resize(w.scores, (2*n+features)*kernel.Width), w.standards[:0]
	for k, mean := range m.Means {
		precision := 1 / m.Variances[k]
		scale := math.Sqrt(precision)
		w.standards = append(w.standards, 1, 0, 0, -mean*scale, scale, 0, mean*mean*precision-1, -2*mean*precision, precision)
	}
	w.eachBlock(m, func(_ int, powers, minusCounts []float64) {
		p.value -= floats.Dot(minusCounts, w.logProb)
		memory := w.scores
		plain, weighted, standard := kernel.Carve(&memory, n), kernel.Carve(&memory, n), memory
		// Products of smaller responsibilities would be subnormal, and slow.
		kernel.Clamp(w.resp, w.resp, 1e-100, 1)
		for k := range m.Len() {
			lo, hi := features*k, features*(k+1)
			var own [features * features]float64
			kernel.Mul(standard, w.standards[features*lo:features*hi], powers)
			kernel.Times(kernel.Span(plain, lo, hi), standard, kernel.Row(w.resp, k))
			kernel.Times(kernel.Span(weighted, lo, hi), kernel.Span(plain, lo, hi), minusCounts)
			kernel.Outer(own[:], kernel.Span(weighted, lo, hi), standard)
			for i := range features {
				p.gradient[lo+i] -= own[i]
				for j := range features {
					p.missing[(lo+i)*n+lo+j] -= own[i*features+j]
				}
			}
		}
		kernel.SymOuter(p.missing, plain, weighted)
	})
	for k, variance := range m.Variances {
		p.value -= w.scatter / (2 * variance)
		p.gradient[features*k] -= w.total * m.Weights[k]
		p.gradient[features*k+2] += w.scatter / variance
	}
	return p
}

// ascend takes damped Newton steps until one promises less than the tolerance
// for the value reached. A damping of 1 gives the EM step, which never loses,
// and 0 gives Newton's.
func (w *workspace) ascend(p *point, steps int, tolerance func(value float64) float64) *point {
	const lightest, trusted = 1e-4, 0.011
	damping := 0.01
	reach := math.Inf(1) // bounds a step's length, in the metric of the complete data
	for range steps {
		if k := floats.MinIdx(p.Weights); p.Len() > 1 && p.count(k, w.total) < 0.5 && p.Weights[k]*w.total < 1 {
			p = w.evaluate(p.without(k))
			continue
		}
		step, ok := w.direction(p, damping)
		for ; !ok; step, ok = w.direction(p, damping) {
			if damping == 1 {
				return p
			}
			damping = min(4*damping, 1)
		}
		promise, tol := floats.Dot(step, p.gradient)/2, tolerance(p.value)
		if promise < tol && (damping < trusted || promise < tol/10) {
			break
		}
		length := p.length(step)
		part := min(1, reach/length)
		floats.Scale(part, step)
		next := w.evaluate(p.moved(step))
		switch gain := next.value - p.value; {
		case gain > promise*part*(2-part)/2:
			p, reach = next, 2.5*part*length
			if part == 1 {
				damping = max(damping/4, lightest)
			}
		case gain > 0:
			p, reach = next, part*length
		case damping == 1:
			return p
		default:
			damping, reach = min(4*damping, 1), part*length/2
		}
	}
	return p
}

// length returns the size of a step: about the shift of a typical component, in
// its own deviations.
func (m Mixture) length(step []float64) float64 {
	var sum float64
	for i, s := range step {
		sum += m.Weights[i/features] * featurePower[i%features] * s * s
	}
	return math.Sqrt(sum)
}

// count returns the number of samples that component k is responsible for.
func (p *point) count(k int, total float64) float64 {
	return p.gradient[features*k] + total*p.Weights[k]
}

// direction solves (complete − (1 − damping)·missing)·step = gradient, and
// reports whether that matrix is positive definite.
func (w *workspace) direction(p *point, damping float64) ([]float64, bool) {
	n := len(p.gradient)
	w.factor = resize(w.factor, n*n)
	floats.ScaleTo(w.factor, damping-1, p.missing)
	for i := range n {
		w.factor[i*n+i] += w.total * p.Weights[i/features] * featurePower[i%features]
	}
	root, ok := lapack64.Potrf(blas64.Symmetric{N: n, Stride: n, Data: w.factor, Uplo: blas.Upper})
	if !ok {
		return nil, false
	}
	step := blas64.Vector{N: n, Inc: 1, Data: slices.Clone(p.gradient)}
	blas64.Trsv(blas.Trans, root, step)
	blas64.Trsv(blas.NoTrans, root, step)
	return step.Data, true
}

// moved applies a step to each component's moments, in which the mixture's own
// mean and variance are linear. The step is shortened until no weight or
// variance falls to a small part of what it was.
func (m Mixture) moved(step []float64) Mixture {
	const least = 0.15
	out := m.Clone()
	for length := 1.0; length > 1e-9; length *= 0.7 {
		ok := true
		for k := 0; ok && k < m.Len(); k++ {
			mass := 1 + length*step[features*k]
			shift := length * step[features*k+1] / mass
			spread := 1 + 2*length*step[features*k+2]/mass - shift*shift
			ok = mass > least && spread > least
			out.Weights[k] = m.Weights[k] * mass
			out.Means[k] = m.Means[k] + shift*math.Sqrt(m.Variances[k])
			out.Variances[k] = m.Variances[k] * spread
		}
		if ok {
			floats.Scale(1/floats.Sum(out.Weights), out.Weights)
			return out
		}
	}
	return m
}

// without returns m with component k removed.
func (m Mixture) without(k int) Mixture {
	m = m.Clone()
	m = Mixture{slices.Delete(m.Weights, k, k+1), slices.Delete(m.Means, k, k+1), slices.Delete(m.Variances, k, k+1)}
	floats.Scale(1/floats.Sum(m.Weights), m.Weights)
	return m
}

// with returns m with one more component. The weights are left as they are.
func (m Mixture) with(weight, mean, variance float64) Mixture {
	m = m.Clone()
	return Mixture{append(m.Weights, weight), append(m.Means, mean), append(m.Variances, variance)}
}
