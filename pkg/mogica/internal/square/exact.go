package square

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/mogica/mogica/pkg/mogica/internal/kernel"
	"github.com/mogica/mogica/pkg/mogica/internal/scalar"
)

// exact is the density of a mixture, to rounding. For each component it lists
// the mean, the precision and the height of the weighted log-density.
type exact []float64

func newExact(m scalar.Mixture) exact {
	var e exact
	for k, weight := range m.Weights {
		if weight > 0 {
			e = append(e, m.Means[k], 1/m.Variances[k], math.Log(weight)-(math.Log(m.Variances[k])+scalar.Log2Pi)/2)
		}
	}
	return e
}

// The rows that at returns.
const (
	logProbRow = iota
	scoreRow
	slopeRow
	exactRows
)

// at stores ln p, ψ and ψ′ at one row of values in the rows of the block dst.
func (e exact) at(dst, y []float64) {
	var top, sum, term [kernel.Width]float64
	y = y[:kernel.Width]
	logProb, score, slope := kernel.Row(dst, logProbRow), kernel.Row(dst, scoreRow), kernel.Row(dst, slopeRow)
	for k := 0; k < len(e); k += 3 {
		for t, s := range y {
			if l := e[k+2] - (s-e[k])*(s-e[k])*e[k+1]/2; k == 0 || l > top[t] {
				top[t] = l
			}
		}
	}
	clear(score)
	clear(slope)
	for k := 0; k < len(e); k += 3 {
		for t, s := range y {
			term[t] = e[k+2] - (s-e[k])*(s-e[k])*e[k+1]/2 - top[t]
		}
		kernel.Exp(term[:], term[:])
		for t, s := range y {
			own := (s - e[k]) * e[k+1]
			sum[t] += term[t]
			score[t] += term[t] * own
			slope[t] += term[t] * (e[k+1] - own*own)
		}
	}
	kernel.Log(logProb, sum[:])
	for t := range y {
		logProb[t] += top[t]
		score[t] /= sum[t]
		slope[t] = slope[t]/sum[t] + score[t]*score[t]
	}
}

func (e exact) cost() int { return 30 + 8*len(e) }

func (e exact) slots() int { return 4 }

func (e exact) score(psi, y, weights, sums, scratch []float64) {
	e.at(scratch, y)
	floats.MulTo(psi, kernel.Row(scratch, scoreRow), weights)
	sums[0] += floats.Dot(kernel.Row(scratch, logProbRow), weights)
	slope, squares := kernel.Row(scratch, slopeRow), kernel.Row(scratch, scoreRow)
	floats.MulTo(squares, y, y)
	floats.Mul(squares, weights)
	sums[1] += floats.Dot(slope, weights)
	sums[2] += floats.Dot(slope, squares)
	sums[3] += floats.Sum(squares)
}

func (e exact) summarise(sums []float64) summary {
	return summary{logProb: sums[0], slope: sums[1], stiffness: sums[2], power: sums[3]}
}
