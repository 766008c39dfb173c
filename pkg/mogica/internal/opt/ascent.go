package opt

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/optimize"
)

// Objective returns the value at x and stores the gradient in grad. Where x is
// not allowed it returns NaN or −Inf, and the search steps back.
type Objective func(x, grad []float64) float64

// Settings steer an Ascent.
type Settings struct {
	// Tol is the gain that is not worth a step. The ascent has converged when
	// the quasi-Newton model promises no more than Tol, Patience times running.
	Tol      float64
	Patience int // 0 means 3
	// Preconditioned says that the Hessian in x is near −I. The first step is
	// then the whole gradient, and the model is trusted from the start.
	Preconditioned bool
	// MaxStep bounds the change that a trial step makes to any one variable.
	// 0 means 1.
	MaxStep float64
	// Memory is the number of steps that the quasi-Newton model keeps. 0 means 20.
	Memory int
	// Step, if not nil, is called with the value after each step.
	Step func(value float64)
}

// Ascent is a maximisation by L-BFGS that can be paused and resumed.
type Ascent struct {
	objective Objective
	settings  Settings
	search    optimize.LinesearchMethod
	steer     steering
	// The locations hold −objective, since gonum minimises.
	trial, best optimize.Location
	evaluated   []float64 // where trial's value and gradient were computed
	trace       []float64
	calm        int  // successive steps that promised less than Tol
	fresh       bool // the search has no history yet
	done        bool
	untried     []float64 // the step that promised too little, if that is how the ascent ended
}

// NewAscent evaluates the objective at a copy of x and returns an ascent from there.
func NewAscent(objective Objective, x []float64, s Settings) *Ascent {
	s.Patience = cmp.Or(s.Patience, 3)
	s.MaxStep = cmp.Or(s.MaxStep, 1)
	c := &Ascent{objective: objective, settings: s, fresh: true}
	c.steer = steering{LBFGS: optimize.LBFGS{Store: cmp.Or(s.Memory, 20)}, settings: s}
	c.search = optimize.LinesearchMethod{NextDirectioner: &c.steer, Linesearcher: &optimize.Bisection{}}
	c.trial = optimize.Location{X: slices.Clone(x), Gradient: make([]float64, len(x))}
	c.best = optimize.Location{X: slices.Clone(x), Gradient: make([]float64, len(x)), F: math.Inf(1)}
	c.evaluate()
	c.done = math.IsInf(c.best.F, 0)
	return c
}

// X returns the best point so far. The caller must not change it.
func (c *Ascent) X() []float64 { return c.best.X }

// Value returns the objective at X: −Inf if the start was not allowed.
func (c *Ascent) Value() float64 { return -c.best.F }

// Trace returns the value after each step.
func (c *Ascent) Trace() []float64 { return c.trace }

// Done reports whether the ascent has converged, or cannot move within rounding.
func (c *Ascent) Done() bool { return c.done }

// Propose ends the ascent. It returns the point that would be tried next, without evaluating
// it, and the gain that it promises. The point is nil if the last line search failed.
func (c *Ascent) Propose() (x []float64, promise float64) {
	if !c.done && !c.fresh {
		if _, err := c.search.Iterate(&c.trial); err == nil {
			c.untried = c.trial.X
		}
	}
	c.done = true
	return c.untried, c.steer.promise
}

// Advance takes up to the given number of steps. It stops early when the ascent
// is done or ctx is cancelled.
func (c *Ascent) Advance(ctx context.Context, steps int) {
	for steps > 0 && !c.done && ctx.Err() == nil {
		before, restarted := c.best.F, c.fresh
		if !c.lineSearch(ctx) {
			// Start afresh along the gradient, and give up only if that gains nothing.
			c.done = c.done || restarted && before-c.best.F <= c.settings.Tol && ctx.Err() == nil
			c.fresh = true
			assign(&c.trial, &c.best)
			c.evaluated = append(c.evaluated[:0], c.best.X...)
		}
		if c.best.F < before {
			steps--
			c.trace = append(c.trace, c.Value())
			if c.settings.Step != nil {
				c.settings.Step(c.Value())
			}
		}
	}
}

// maxTrials bounds one line search. Thirty halvings reach a billionth of the step.
const maxTrials = 30

// lineSearch reports whether it found a point that L-BFGS can go on from.
func (c *Ascent) lineSearch(ctx context.Context) bool {
	next, before := c.search.Iterate, c.best.F
	informed := !c.fresh || c.settings.Preconditioned
	if c.fresh {
		next, c.fresh = c.search.Init, false
	}
	op, err := next(&c.trial)
	c.calm++
	if c.steer.promise > c.settings.Tol {
		c.calm = 0
	}
	if informed && c.calm >= c.settings.Patience {
		if c.done = true; err == nil {
			c.untried = slices.Clone(c.trial.X)
		}
		return false
	}
	for trials := 0; err == nil && op != optimize.MajorIteration; op, err = c.search.Iterate(&c.trial) {
		if !slices.Equal(c.trial.X, c.evaluated) {
			if trials++; trials > maxTrials || ctx.Err() != nil {
				return false
			}
			c.evaluate()
		}
	}
	return err == nil && c.trial.F < before
}

func (c *Ascent) evaluate() {
	c.trial.F = -c.objective(c.trial.X, c.trial.Gradient)
	floats.Scale(-1, c.trial.Gradient)
	if sum := c.trial.F + floats.Sum(c.trial.Gradient); math.IsNaN(sum) || math.IsInf(sum, 0) {
		c.trial.F = math.Inf(1)
	}
	c.evaluated = append(c.evaluated[:0], c.trial.X...)
	if c.trial.F < c.best.F {
		assign(&c.best, &c.trial)
	}
}

func assign(dst, src *optimize.Location) {
	dst.F = src.F
	copy(dst.X, src.X)
	copy(dst.Gradient, src.Gradient)
}

// steering is L-BFGS with a bounded trial step, which notes the gain that its
// quadratic model expects.
type steering struct {
	optimize.LBFGS
	settings Settings
	promise  float64
}

func (s *steering) InitDirection(loc *optimize.Location, dir []float64) float64 {
	step := s.LBFGS.InitDirection(loc, dir) / 4
	if s.settings.Preconditioned {
		step = 1
	}
	return s.bound(loc, dir, step)
}

func (s *steering) NextDirection(loc *optimize.Location, dir []float64) float64 {
	return s.bound(loc, dir, s.LBFGS.NextDirection(loc, dir))
}

func (s *steering) bound(loc *optimize.Location, dir []float64, step float64) float64 {
	s.promise = -floats.Dot(loc.Gradient, dir) / 2
	longest := floats.Norm(dir, math.Inf(1))
	if !(longest > 0) || math.IsInf(longest, 0) {
		clear(dir) // gonum then reports that there is no way down
		return 1
	}
	return min(step, s.settings.MaxStep/longest)
}
