package scalar

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/mogica/mogica/pkg/mogica/internal/simd"
)

// split proposes to divide the component whose samples look least Gaussian.
// It declines if they all look so Gaussian that the price is out of reach.
func (w *workspace) split(p *point, price float64) (Mixture, bool) {
	third, fourth := make([]float64, p.Len()), make([]float64, p.Len())
	w.eachBlock(p.Mixture, func(block []float64) {
		means, variances := simd.Row(block, meanRow), simd.Row(block, varianceRow)
		for k, mean := range p.Means {
			resp, scale := simd.Row(w.resp, k), 1/math.Sqrt(p.Variances[k])
			for t, n := range simd.Row(block, countRow) {
				if n == 0 {
					break
				}
				// Hermite polynomials, averaged over a bin of variance 1 + c.
				u, c := (means[t]-mean)*scale, variances[t]*scale*scale-1
				third[k] += n * resp[t] * u * (u*u + 3*c)
				fourth[k] += n * resp[t] * (u*u*(u*u+6*c) + 3*c*c)
			}
		}
	})
	// Overlapping components absorb most of each other's misfit, so the
	// Jarque–Bera statistic is far below the gain that a split can bring.
	worst, evidence := -1, price/10
	for k, weight := range p.Weights {
		n := weight * w.total
		if e := (third[k]*third[k]/6 + fourth[k]*fourth[k]/24) / (2 * n); n > 4 && e > evidence {
			worst, evidence = k, e
		}
	}
	if worst < 0 {
		return Mixture{}, false
	}
	n := p.Weights[worst] * w.total
	pair := twoComponents(third[worst]/n, fourth[worst]/n).Affine(math.Sqrt(p.Variances[worst]), p.Means[worst])
	floats.Scale(p.Weights[worst], pair.Weights)
	m := p.with(pair.Weights[1], pair.Means[1], pair.Variances[1])
	m.Weights[worst], m.Means[worst], m.Variances[worst] = pair.Weights[0], pair.Means[0], pair.Variances[0]
	return m, true
}

// twoComponents returns a mixture of mean 0 and variance 1 that leans towards
// the given skewness and excess kurtosis: side by side if flat, nested if peaked.
func twoComponents(skewness, kurtosis float64) Mixture {
	if kurtosis < skewness*skewness {
		between := min(max(math.Sqrt(math.Abs(kurtosis)/2), 0.4), 0.9)
		lean := min(max(skewness/math.Pow(between, 1.5), -2), 2)
		right := (1 - lean/math.Sqrt(lean*lean+4)) / 2
		gap := math.Sqrt(between / (right * (1 - right)))
		return Mixture{[]float64{1 - right, right}, []float64{-right * gap, (1 - right) * gap}, []float64{1 - between, 1 - between}}
	}
	wide := min(max(1/kurtosis, 0.02), 0.4)
	between := min(math.Sqrt(kurtosis*wide/(3*(1-wide))), 0.8)
	between = max(between, 0.25)
	shift := min(max(skewness/(3*between)*wide, -0.3), 0.3)
	far := shift * (1 - wide) / wide
	within := 1 - min(shift*shift*(1-wide)+far*far*wide, 0.5)
	return Mixture{
		[]float64{1 - wide, wide},
		[]float64{-shift, far},
		[]float64{within * (1 - between), within * (1 + between*(1-wide)/wide)},
	}
}

// insert proposes a new component where the sample has most in excess of p,
// which finds peaks that leave no trace in the low moments.
func (w *workspace) insert(p *point, price float64) (Mixture, bool) {
	places := w.places()
	excess, information := make([]float64, places.Len()), make([]float64, places.Len())
	logits := places.appendLogits(make([]float64, 0, features*places.Len()))
	w.scores = resize(w.scores, places.Len()*simd.Width)
	w.eachBlock(p.Mixture, func(block []float64) {
		// Each place's density over p's, less 1, is the score of its weight at 0.
		score, counts := w.scores, simd.Row(block, countRow)
		simd.Mul(score, logits, simd.Span(block, 0, countRow))
		simd.Minus(score, score, w.logProb)
		simd.Clamp(score, score, -100, 100)
		simd.Exp(score, score)
		simd.Affine(score, score, 1, -1)
		simd.Outer(excess, counts, score)
		simd.Times(score, score, score)
		simd.Outer(information, counts, score)
	})
	best, gain := -1, price/4
	for c, e := range excess {
		if g := e * e / (2 * information[c]); e > 0 && g > gain {
			best, gain = c, g
		}
	}
	if best < 0 {
		return Mixture{}, false
	}
	weight := min(excess[best]/information[best], 0.5)
	m := p.with(weight/(1-weight), places.Means[best], places.Variances[best])
	floats.Scale(1-weight, m.Weights)
	return m, true
}

// places returns candidates for a new component: the Gaussians, each of weight 1, that match
// successive slices of the sample.
func (w *workspace) places() Mixture {
	const slicesOfSample = 14
	room := func() []float64 { return make([]float64, 0, slicesOfSample+1) }
	places := Mixture{room(), room(), room()}
	var n, first, second float64
	for t, count := range w.Counts {
		s := w.Means[t]
		n, first, second = n+count, first+count*s, second+count*(s*s+w.Variances[t])
		if n >= w.total/slicesOfSample || t == len(w.Counts)-1 {
			mean := first / n
			places.Weights = append(places.Weights, 1)
			places.Means = append(places.Means, mean)
			places.Variances = append(places.Variances, 2*max(second/n-mean*mean, 0)+w.scatter/n)
			n, first, second = 0, 0, 0
		}
	}
	return places
}
