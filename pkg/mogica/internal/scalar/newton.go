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

	resp, scores    []float64 // blocks with a lane for each bin
	logProb, factor []float64
}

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
	w.Bins, w.total, w.scatter = b, floats.Sum(b.Counts), scatter
	w.logProb = resize(w.logProb, kernel.Width)
}

func resize(x []float64, n int) []float64 { return slices.Grow(x[:0], n)[:n] }

// eachBlock calls do for each run of bins that fits in a block, with the
// responsibilities of m's components in w.resp and ln p in w.logProb.
func (w *workspace) eachBlock(m Mixture, do func(b Bins)) {
	w.resp = resize(w.resp, m.Len()*kernel.Width)
	for lo := 0; lo < len(w.Counts); lo += kernel.Width {
		hi := min(lo+kernel.Width, len(w.Counts))
		b := Bins{w.Counts[lo:hi], w.Means[lo:hi], w.Variances[lo:hi]}
		for k := range m.Len() {
			b.logDensity(kernel.Row(w.resp, k), m.Weights[k], m.Means[k], m.Variances[k])
		}
		softmax(w.resp, w.logProb[:hi-lo])
		do(b)
	}
}

// logDensity stores the mean of ln[weight·N(s; mean, variance)] over each bin.
func (b Bins) logDensity(dst []float64, weight, mean, variance float64) {
	peak, half := (math.Log(weight*weight/variance)-Log2Pi)/2, 0.5/variance
	dst, spreads := dst[:len(b.Means)], b.Variances[:len(b.Means)]
	for t, s := range b.Means {
		dst[t] = peak - half*((s-mean)*(s-mean)+spreads[t])
	}
}

// softmax turns the first len(logSum) lanes of a block of logits into
// probabilities, and stores the logarithms of their sums.
func softmax(logits, logSum []float64) {
	var topRow, sumRow [kernel.Width]float64
	n, rows := len(logSum), len(logits)/kernel.Width
	top, sum := topRow[:n], sumRow[:n]
	copy(top, logits)
	for k := 1; k < rows; k++ {
		for t, l := range kernel.Row(logits, k)[:n] {
			if l > top[t] {
				top[t] = l
			}
		}
	}
	for k := range rows {
		row := kernel.Row(logits, k)[:n]
		floats.Sub(row, top)
		kernel.Exp(row, row)
		floats.Add(sum, row)
	}
	for k := range rows {
		floats.Div(kernel.Row(logits, k)[:n], sum)
	}
	copy(logSum, sum)
	kernel.Log(logSum, logSum)
	floats.Add(logSum, top)
}

// evaluate returns the penalised log-likelihood of m and its derivatives.
func (w *workspace) evaluate(m Mixture) *point {
	n := features * m.Len()
	storage := make([]float64, n+n*n)
	p := &point{Mixture: m, gradient: storage[:n], missing: storage[n:]}
	w.scores = resize(w.scores, 2*n*kernel.Width)
	w.eachBlock(m, func(b Bins) {
		p.value += floats.Dot(b.Counts, w.logProb[:len(b.Counts)])
		clear(w.scores)
		plain, weighted := w.scores[:n*kernel.Width], w.scores[n*kernel.Width:]
		for k := range m.Len() {
			lo, hi := features*k*kernel.Width, features*(k+1)*kernel.Width
			p.addComponent(k, b, kernel.Row(w.resp, k), plain[lo:hi], weighted[lo:hi])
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

// addComponent adds component k's own terms to the derivatives. It stores its
// features times its responsibilities in plain, and those times −count in weighted.
func (p *point) addComponent(k int, b Bins, resp, plain, weighted []float64) {
	mean, precision := p.Means[k], 1/p.Variances[k]
	scale := math.Sqrt(precision)
	a, c := (*[features * kernel.Width]float64)(plain), (*[features * kernel.Width]float64)(weighted)
	counts, spreads, resp := b.Counts[:len(b.Means)], b.Variances[:len(b.Means)], resp[:len(b.Means)]
	var s0, s1, s2, s11, s12, s22 float64
	for t, s := range b.Means {
		u := (s - mean) * scale
		q := u*u + spreads[t]*precision - 1
		r := resp[t]
		if r < 1e-100 { // products of these would be subnormal, and slow
			continue
		}
		n := r * counts[t]
		nu, nq := n*u, n*q
		s0, s1, s2, s11, s12, s22 = s0+n, s1+nu, s2+nq, s11+nu*u, s12+nu*q, s22+nq*q
		t &= kernel.Width - 1
		a[t], a[kernel.Width+t], a[2*kernel.Width+t] = r, r*u, r*q
		c[t], c[kernel.Width+t], c[2*kernel.Width+t] = -n, -nu, -nq
	}
	i, n := features*k, len(p.gradient)
	floats.Add(p.gradient[i:i+features], []float64{s0, s1, s2})
	floats.Add(p.missing[i*n+i:][:features], []float64{s0, s1, s2})
	floats.Add(p.missing[(i+1)*n+i+1:][:2], []float64{s11, s12})
	p.missing[(i+2)*n+i+2] += s22
}

// ascend takes damped Newton steps until one promises less than tol. A damping
// of 1 gives the EM step, which never loses, and 0 gives Newton's.
func (w *workspace) ascend(p *point, tol float64, steps int) *point {
	const lightest, trusted = 1e-4, 0.011
	damping := 0.01
	for range steps {
		if k := floats.MinIdx(p.Weights); p.Len() > 1 && p.count(k, w.total) < 0.5 && p.Weights[k]*w.total < 1 {
			p = w.evaluate(p.without(k))
			continue
		}
		step, ok := w.direction(p, damping)
		for stiffened := damping; !ok; step, ok = w.direction(p, stiffened) {
			if stiffened == 1 {
				return p
			}
			stiffened = min(3*stiffened, 1)
			damping = stiffened
		}
		promise := floats.Dot(step, p.gradient) / 2
		if promise < tol && (damping < trusted || promise < tol/10) {
			break
		}
		next := w.evaluate(p.moved(step))
		switch gain := next.value - p.value; {
		case gain > promise/2:
			p, damping = next, max(damping/4, lightest)
		case gain > 0:
			p = next
		case damping == 1:
			return p
		default:
			damping = min(8*damping, 1)
		}
	}
	return p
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
