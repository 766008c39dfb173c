package opt

import (
	"context"
	"math"
	"slices"
	"testing"
)

// valley is minus Rosenbrock's function, highest at (1, 1), and undefined for y < −0.2.
func valley(x, grad []float64) float64 {
	if x[1] < -0.2 {
		return math.NaN()
	}
	a, b := 1-x[0], x[1]-x[0]*x[0]
	grad[0], grad[1] = 2*a+400*x[0]*b, -200*b
	return -a*a - 100*b*b
}

func TestClimbReachesTheTopPastAForbiddenRegion(t *testing.T) {
	c := NewAscent(valley, []float64{0.1, 0.3}, Settings{Tol: 1e-14, Preconditioned: true})
	c.Advance(t.Context(), 500)
	if x := c.X(); !c.Done() || math.Hypot(x[0]-1, x[1]-1) > 1e-6 {
		t.Errorf("done %v at %v", c.Done(), x)
	}
	if !slices.IsSorted(c.Trace()) {
		t.Errorf("the trace falls: %v", c.Trace())
	}
}

func TestPausingChangesNothing(t *testing.T) {
	whole := NewAscent(valley, []float64{-1.2, 1}, Settings{Tol: 1e-12})
	whole.Advance(t.Context(), 12)
	paused := NewAscent(valley, []float64{-1.2, 1}, Settings{Tol: 1e-12})
	for range 4 {
		paused.Advance(t.Context(), 3)
	}
	if whole.Done() || len(whole.Trace()) != 12 || !slices.Equal(whole.Trace(), paused.Trace()) {
		t.Errorf("traces %v and %v", whole.Trace(), paused.Trace())
	}
}

func TestCancelledClimbIsNotDone(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	c := NewAscent(valley, []float64{-1.2, 1}, Settings{Step: func(float64) { cancel() }})
	c.Advance(ctx, 100)
	if c.Done() || len(c.Trace()) != 1 {
		t.Errorf("done %v after %d steps", c.Done(), len(c.Trace()))
	}
}

func TestRaceFindsTheHigherPeak(t *testing.T) {
	twoPeaks := func(x, grad []float64) float64 {
		d := x[0]*x[0] - 1
		grad[0] = -4*x[0]*d + 0.1
		return -d*d + 0.1*x[0]
	}
	var field []*Ascent
	for _, x := range []float64{-1, -0.9, math.NaN(), 1.6, -1.1} {
		field = append(field, NewAscent(twoPeaks, []float64{x}, Settings{Tol: 1e-12, MaxStep: 0.3}))
	}
	if winner := SuccessiveHalving(t.Context(), field, 5, 100); winner != field[3] {
		t.Errorf("the winner stands at %v", winner.X())
	}
}

func TestTheProposalIsTheUntriedStep(t *testing.T) {
	const curvature = 0.8
	evaluations := 0
	bowl := func(x, grad []float64) float64 {
		evaluations, grad[0] = evaluations+1, -curvature*(x[0]-0.5)
		return grad[0] * (x[0] - 0.5) / 2
	}
	// At first the curvature is taken to be 1. One step measures it.
	for _, c := range []struct {
		tol, x, promise float64
		evaluations     int
	}{{1, 0.4, 0.08, 1}, {1e-9, 0.5, curvature * 0.1 * 0.1 / 2, 2}} {
		evaluations = 0
		ascent := NewAscent(bowl, []float64{0}, Settings{Tol: c.tol, Patience: 1, Preconditioned: true})
		ascent.Advance(t.Context(), 1)
		x, promise := ascent.Propose()
		if len(x) != 1 || math.Abs(x[0]-c.x) > 1e-12 || math.Abs(promise-c.promise) > 1e-12 || evaluations != c.evaluations {
			t.Errorf("tolerance %g: %v promises %g after %d evaluations", c.tol, x, promise, evaluations)
		}
	}
}
