package scalar

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"
)

// Bins is a sample that has been grouped: each bin has a positive count, and
// the mean and variance of its members. Bins are in ascending order of mean.
// A single value is a bin of variance 0.
type Bins struct {
	Counts, Means, Variances []float64
}

// Gaussian returns the single component that has the mean and variance of b.
func (b Bins) Gaussian() Mixture {
	all := Mixture{slices.Clone(b.Counts), b.Means, b.Variances}
	floats.Scale(1/floats.Sum(b.Counts), all.Weights)
	return Mixture{[]float64{1}, []float64{all.Mean()}, []float64{all.Variance()}}
}

// Learner fits mixtures to binned samples by penalised maximum likelihood.
// The members of a bin share their responsibilities, so no component becomes
// narrower than the bins that it covers. Gains are in total log-likelihood.
type Learner struct {
	// Scatter is added to the sum of squares of every component, so one that
	// holds n samples has a variance of at least Scatter/n. It must be positive.
	Scatter float64
	// Price is the gain that one more component has to bring.
	Price float64
	// SecondPrice, unless it is 0, takes the place of Price for the second component.
	SecondPrice float64
	// MaxComponents stops the growth. With 0 no component is added.
	MaxComponents int
	// Tol is the gain that is not worth another step.
	Tol float64
}

const (
	// maxSteps bounds the Newton steps for one number of components.
	maxSteps = 60
	// trialSteps is how long a new component has to earn its price.
	trialSteps = 12
)

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

// Learn returns the best mixture that it finds from start, and its gain over
// start. Components are added one at a time while each is worth its price, and
// are dropped when they hold less than half a sample.
func (l Learner) Learn(b Bins, start Mixture) (Mixture, float64) {
	w := workspaces.Get().(*workspace)
	defer workspaces.Put(w)
	w.load(b, l.Scatter)

	best := w.at(start)
	first := best.value
	if best.Len() < l.MaxComponents {
		best = w.ascend(best, maxSteps, l.roughly(first))
	}
	// An ascent can drop the component that the last round added, so the rounds need a bound of their own.
	for price, round := l.Price, 0; best.Len() < l.MaxComponents && round < 4*l.MaxComponents; round++ {
		if l.Price = price; best.Len() == 1 {
			l.Price = cmp.Or(l.SecondPrice, price)
		}
		grown := l.grow(w, best)
		// A small gain may be no more than the rough fit of best had left over.
		if grown.value < best.value+3*l.Price {
			best = w.ascend(best, maxSteps, func(float64) float64 { return l.Price / 30 })
		}
		if grown.Len() <= best.Len() || grown.value < best.value+l.Price {
			break
		}
		best = grown
	}
	best = w.ascend(best, maxSteps, func(float64) float64 { return l.Tol })
	return best.Clone(), math.Max(best.value-first, 0)
}

// roughly is the tolerance for a mixture that may yet grow: the further it has
// come from a base value, the less its last steps matter.
func (l Learner) roughly(base float64) func(float64) float64 {
	return func(value float64) float64 { return min(max(l.Price/30, (value-base-l.Price)/10), l.Price/2) }
}

// onTrial is roughly for a new component, which also stops once its steps are too
// small to make up its price in the time that is left.
func (l Learner) onTrial(base float64) func(float64) float64 {
	left := trialSteps + 1.0
	return func(value float64) float64 {
		left--
		return max(l.roughly(base)(value), 2*min(base+l.Price-value, l.Price)/left)
	}
}

// grow returns a mixture with one more component that is worth its price, or else p.
func (l Learner) grow(w *workspace, p *point) *point {
	for _, propose := range []func(*point, float64) (Mixture, bool){w.split, w.insert} {
		m, ok := propose(p, l.Price)
		if !ok {
			continue
		}
		trial := w.ascend(w.at(m), trialSteps, l.onTrial(p.value))
		if trial.Len() > p.Len() && trial.value > p.value+l.Price {
			return trial
		}
	}
	return p
}
