package square

import (
	"math"

	"github.com/mogica/mogica/pkg/mogica/internal/simd"
	"github.com/mogica/mogica/pkg/mogica/internal/source/scalar"
)

// Mixture is the density of a mixture, to rounding. For each component it lists
// the mean, the precision and the height of the weighted log-density.
type Mixture []float64

// NewMixture leaves out the components of m that have no weight.
func NewMixture(m scalar.Mixture) Mixture {
	e := make(Mixture, 0, 3*m.Len())
	for k, weight := range m.Weights {
		if weight > 0 {
			e = append(e, m.Means[k], 1/m.Variances[k], math.Log(weight/math.Sqrt(m.Variances[k]))-scalar.Log2Pi/2)
		}
	}
	return e
}

// The rows that At returns.
const (
	logProbRow = iota
	ScoreRow
	SlopeRow
	MixtureRows
)

// At stores ln p, ψ and ψ′ at one row of values in the rows of the block dst.
func (e Mixture) At(dst, y []float64) { simd.ScalarMixture(dst, y, e) }

// Mean returns the mean of ln p over bins of unit total, by the two-point
// Gauss–Hermite rule in each.
func (e Mixture) Mean(b scalar.Bins) (sum float64) {
	const half = simd.Width / 2
	var rows [(MixtureRows + 1) * simd.Width]float64
	logProb, y := simd.Row(rows[:], logProbRow), simd.Row(rows[:], MixtureRows)
	for lo := 0; lo < len(b.Counts); lo += half {
		counts := b.Counts[lo:min(lo+half, len(b.Counts))]
		for k := range counts {
			deviation := math.Sqrt(b.Variances[lo+k])
			y[k], y[half+k] = b.Means[lo+k]-deviation, b.Means[lo+k]+deviation
		}
		e.At(rows[:], y)
		for k, count := range counts {
			sum += count * (logProb[k] + logProb[half+k]) / 2
		}
	}
	return sum
}

// Cost implements Scorer.
func (e Mixture) Cost() int { return 30 + 8*len(e) }

// Slots implements Scorer.
func (e Mixture) Slots() int { return 4 }

// Score implements Scorer.
func (e Mixture) Score(psi, y, weights, sums, scratch []float64) {
	e.At(scratch, y)
	square := simd.Row(scratch, ScoreRow)
	simd.Times(psi, square, weights)
	simd.Times(square, y, y)
	simd.Times(simd.Row(scratch, MixtureRows), simd.Row(scratch, SlopeRow), square)
	simd.Outer(sums, weights, scratch)
}

// Summarise implements Scorer.
func (e Mixture) Summarise(sums []float64) Summary {
	return Summary{LogProb: sums[0], Power: sums[1], Slope: sums[2], SlopeTimesY2: sums[3]}
}
