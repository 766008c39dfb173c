package serial

import (
	"math"
	"slices"
)

// Means estimates the sampling variance of several means by the method of batch
// means, which allows for dependence between nearby rows.
type Means struct {
	batches                           float64
	first, last, sum, squares, lagged []float64 // all but first are measured from first
}

// Add takes each quantity's mean over the next batch. The batches must be of about equal weight.
func (m *Means) Add(means []float64) {
	if m.batches++; m.first == nil {
		n := len(means)
		m.first, m.last, m.sum, m.squares, m.lagged = slices.Clone(means), make([]float64, n), make([]float64, n), make([]float64, n), make([]float64, n)
	}
	for k, v := range means {
		v -= m.first[k]
		m.sum[k] += v
		m.squares[k] += v * v
		m.lagged[k] += v * m.last[k]
		m.last[k] = v
	}
}

// Count returns the number of batches.
func (m *Means) Count() float64 { return m.batches }

// Spread returns the variance of quantity k from batch to batch.
func (m *Means) Spread(k int) float64 {
	return max(0, m.squares[k]-m.sum[k]*m.sum[k]/m.batches) / max(1, m.batches-1)
}

// Variance returns the variance of the mean of quantity k over all the batches.
// If neighbouring batches are clearly correlated, it takes them for a first-order
// autoregression (Andrews and Monahan, Econometrica 60, 1992).
func (m *Means) Variance(k int) float64 {
	n, spread := m.batches, m.Spread(k)
	mean := m.sum[k] / n
	r := (m.lagged[k] - mean*(2*m.sum[k]-m.last[k]) + (n-1)*mean*mean) / ((n - 1) * spread)
	if r > 2/math.Sqrt(n) {
		return spread * min((1+r)/(1-r)/n, 1)
	}
	return spread / n
}
