package factor

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/mogica/mogica/pkg/mogica/internal/linalg"
	"github.com/mogica/mogica/pkg/mogica/internal/vec"
)

// memory is the number of steps that an ascent keeps.
const memory = 8

// ascent maximises a likelihood by L-BFGS (Nocedal, 1980). Unlike opt.Ascent it takes a
// preconditioner that changes with the point, which makes a strong factor settle in a few steps.
type ascent struct {
	*likelihood
	x, gradient, direction []float64
	trial, trialGradient   []float64
	score, gain            float64 // the gain is that of the last step
	tol                    float64 // the gain that is not worth a step
	stepsLeft              int
	converged, stuck       bool

	// The recent moves and the falls in the gradient over them, as rings of rows.
	moves, falls []float64
	count        int                     // of all that were ever kept
	products     [memory][memory]float64 // of a fall with each move that is no later
}

func (l *likelihood) ascent(x []float64, tol float64, steps int) *ascent {
	n := len(x)
	a := &ascent{likelihood: l, x: x, tol: tol, stepsLeft: steps}
	a.gradient, a.direction, a.trial, a.trialGradient = make([]float64, n), make([]float64, n), make([]float64, n), make([]float64, n)
	a.score = l.evaluate(x, a.gradient)
	return a
}

// Value returns the score that a few more steps like the last would give, since some starts rise more slowly than others.
func (a *ascent) Value() float64 { return a.score + 3*a.gain }

// Advance takes up to the given number of steps.
func (a *ascent) Advance(ctx context.Context, steps int) {
	for steps > 0 && ctx.Err() == nil && a.step() {
		steps--
	}
}

// step reports whether it took one.
func (a *ascent) step() bool {
	if a.converged || a.stuck || a.stepsLeft == 0 {
		return false
	}
	a.gain = 0
	a.steer()
	slope := floats.Dot(a.gradient, a.direction)
	if a.converged = math.Abs(slope)/2 <= max(a.tol, a.rounding/100); a.converged {
		return false
	}
	if a.stuck = !(slope > 0) || !a.lineSearch(slope); a.stuck {
		a.evaluate(a.x, a.gradient)
		return false
	}
	a.x, a.trial, a.gradient, a.trialGradient = a.trial, a.x, a.trialGradient, a.gradient
	a.stepsLeft--
	return true
}

// steer sets the direction by the two-loop recursion, with each loop's products taken together.
func (a *ascent) steer() {
	var along, back [memory]float64
	n, first := min(a.count, memory), max(a.count-memory, 0)
	linalg.MulVec(along[:n], a.moves, a.gradient)
	for t := a.count - 1; t >= first; t-- {
		i := t % memory
		for later := t + 1; later < a.count; later++ {
			along[i] -= along[later%memory] * a.products[later%memory][i]
		}
		along[i] /= a.products[i][i]
	}
	copy(a.direction, a.gradient)
	linalg.AddRows(a.direction, -1, along[:n], a.falls)
	a.precondition(a.direction)
	linalg.MulVec(back[:n], a.falls, a.direction)
	for t := first; t < a.count; t++ {
		i := t % memory
		for earlier := first; earlier < t; earlier++ {
			back[i] += back[earlier%memory] * a.products[i][earlier%memory]
		}
		back[i] = along[i] - back[i]/a.products[i][i]
	}
	linalg.AddRows(a.direction, 1, back[:n], a.moves)
}

// lineSearch looks for a trial point that meets Wolfe's conditions, and takes its score.
func (a *ascent) lineSearch(slope float64) bool {
	const mostTrials, leastGain, mostSlope = 10, 1e-4, 0.99
	lo, hi, length, rounding := 0.0, math.Inf(1), 1.0, a.rounding
	for trials := range mostTrials {
		score := a.evaluate(floats.AddScaledTo(a.trial, a.x, length, a.direction), a.trialGradient)
		if !(score >= a.score+leastGain*length*slope-rounding) {
			hi = length
		} else if left := floats.Dot(a.trialGradient, a.direction); left > mostSlope*slope && trials < mostTrials/2 {
			lo = length
		} else {
			if a.score, a.gain = score, score-a.score; left < slope {
				a.remember(length)
			}
			return true
		}
		length = min(4*length, lo+(hi-lo)/3)
	}
	return false
}

// remember keeps the move to the trial point, which has the given length.
func (a *ascent) remember(length float64) {
	n, i := len(a.x), a.count%memory
	if a.count++; a.moves == nil {
		a.moves, a.falls = make([]float64, memory*n), make([]float64, memory*n)
	}
	floats.ScaleTo(vec.Part(a.moves, i, n), length, a.direction)
	fall := floats.SubTo(vec.Part(a.falls, i, n), a.gradient, a.trialGradient)
	linalg.MulVec(a.products[i][:min(a.count, memory)], a.moves, fall)
}
