package scalar

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// Log2Pi is ln 2π.
const Log2Pi = 1.8378770664093454835606594728112

// Mixture is the density Σ_k Weights[k]·N(Means[k], Variances[k]).
// The three slices have one length.
type Mixture struct {
	Weights   []float64 `json:"weights"`
	Means     []float64 `json:"means"`
	Variances []float64 `json:"variances"`
}

// Centred returns the mixture whose component means are all zero.
func Centred(weights, variances []float64) Mixture {
	return Mixture{slices.Clone(weights), make([]float64, len(weights)), slices.Clone(variances)}
}

// Len returns the number of components.
func (m Mixture) Len() int { return len(m.Weights) }

// Clone returns a copy that shares no storage with m.
func (m Mixture) Clone() Mixture {
	all, means, variances := slices.Concat(m.Weights, m.Means, m.Variances), len(m.Weights), len(m.Weights)+len(m.Means)
	return Mixture{all[:means:means], all[means:variances:variances], slices.Clip(all[variances:])}
}

// Equal reports whether m and n list the same components in the same order.
func (m Mixture) Equal(n Mixture) bool {
	return slices.Equal(m.Weights, n.Weights) && slices.Equal(m.Means, n.Means) && slices.Equal(m.Variances, n.Variances)
}

// IsCentred reports whether every component has mean zero.
func (m Mixture) IsCentred() bool {
	return !slices.ContainsFunc(m.Means, func(mean float64) bool { return mean != 0 })
}

// Affine returns the distribution of scale·s + shift.
func (m Mixture) Affine(scale, shift float64) Mixture {
	out := m.Clone()
	floats.Scale(scale, out.Means)
	floats.AddConst(shift, out.Means)
	floats.Scale(scale*scale, out.Variances)
	return out
}

// Mean returns E[s].
func (m Mixture) Mean() float64 { return floats.Dot(m.Weights, m.Means) }

// Variance returns E[(s − E[s])²].
func (m Mixture) Variance() float64 {
	variance, _, _ := m.Moments()
	return variance
}

// Moments returns the variance, the skewness and the excess kurtosis.
func (m Mixture) Moments() (variance, skewness, kurtosis float64) {
	mean := m.Mean()
	var third, fourth float64
	for k, w := range m.Weights {
		d, v := m.Means[k]-mean, m.Variances[k]
		variance += w * (d*d + v)
		third += w * d * (d*d + 3*v)
		fourth += w * (d*d*d*d + 6*d*d*v + 3*v*v)
	}
	return variance, third / (variance * math.Sqrt(variance)), fourth/(variance*variance) - 3
}

// LogProb returns ln p(s).
func (m Mixture) LogProb(s float64) float64 {
	terms := make([]float64, 0, 16)
	for k, w := range m.Weights {
		d, v := s-m.Means[k], m.Variances[k]
		terms = append(terms, math.Log(w/math.Sqrt(v))-(d*d/v+Log2Pi)/2)
	}
	return floats.LogSumExp(terms)
}

// Rand draws one value.
func (m Mixture) Rand(rng *rand.Rand) float64 {
	k := Pick(m.Weights, rng)
	return m.Means[k] + math.Sqrt(m.Variances[k])*rng.NormFloat64()
}

// Pick draws an index with the given probabilities, which sum to one.
func Pick(weights []float64, rng *rand.Rand) int {
	u, last := rng.Float64(), 0
	for k, w := range weights {
		// This compiles without a branch. Leaving early would be one that cannot be predicted.
		pick := last
		if w > 0 {
			pick = k
		}
		if u >= 0 {
			last = pick
		}
		u -= w
	}
	return last
}

// Smoothed returns m convolved with a Gaussian that has the given part of its variance.
func (m Mixture) Smoothed(part float64) Mixture {
	smooth := m.Clone()
	floats.AddConst(part*m.Variance(), smooth.Variances)
	return smooth
}
