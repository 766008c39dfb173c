package em

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// Step is one E step and one M step. It returns the mean log-likelihood of
// params, which it must not change, and stores the updated parameters in next.
// It returns an error if params are not those of a valid model.
type Step func(next, params []float64) (score float64, err error)

// Defaults for the zero values of Options.
const (
	DefaultMaxIter = 5000
	DefaultTol     = 1e-8
)

// Options control Run.
type Options struct {
	// MaxIter caps the number of updates. Zero means DefaultMaxIter.
	MaxIter int
	// Tol bounds the estimate of what all further iterations together could
	// add to the score. Zero means DefaultTol.
	Tol float64
	// Plain turns extrapolation off, which gives the textbook iterates.
	Plain bool
	// Score, if not nil, is the Step without its update. It saves that work for
	// the last parameters that MaxIter allows.
	Score func(params []float64) (float64, error)
	// Progress, if not nil, is called after each update.
	Progress func(iteration int, score float64)
}

// Result is where Run stopped.
type Result struct {
	Params []float64
	// Score is the mean log-likelihood of Params.
	Score float64
	// Trace holds the score of the start and of each update, so it has
	// Iterations+1 entries and ends with Score.
	Trace       []float64
	Iterations  int
	Evaluations int // calls to the Step
	// Converged is false if the cap, the context or an error ended the run.
	Converged bool
}

var errScore = errors.New("the likelihood is not finite")

// point is a set of parameters, with its score and its update.
type point struct {
	params, next []float64
	score        float64
	extrapolated bool
}

func (p *point) evaluate(step Step) (err error) {
	p.score, err = step(p.next, p.params)
	if err == nil && (math.IsNaN(p.score) || math.IsInf(p.score, 0)) {
		return errScore
	}
	return err
}

// Run iterates step from start, which it does not change.
//
// The error is the context's, or that of a plain update which gave no valid
// model; the Result then holds the last valid one. If the start itself is not
// valid, Params is nil. Reaching the cap is not an error here: see Converged.
func Run(ctx context.Context, step Step, start []float64, o Options) (Result, error) {
	l := NewLoop(step, start, o)
	l.Advance(ctx, math.MaxInt)
	res, err := l.Result()
	if err == nil && !res.Converged {
		err = ctx.Err()
	}
	return res, err
}

// Loop is a run that can be paused and resumed, and so can be compared with other starts.
type Loop struct {
	step      Step
	options   Options
	at, trial point    // between updates, trial is the previous point
	history   *history // nil for plain EM
	result    Result
	err       error
}

// NewLoop evaluates start and returns a loop that stands there.
func NewLoop(step Step, start []float64, o Options) *Loop {
	o.MaxIter, o.Tol = cmp.Or(o.MaxIter, DefaultMaxIter), cmp.Or(o.Tol, DefaultTol)
	n := len(start)
	l := &Loop{
		step:    step,
		options: o,
		at:      point{params: slices.Clone(start), next: make([]float64, n)},
		trial:   point{params: make([]float64, n), next: make([]float64, n)},
	}
	if !o.Plain {
		l.history = newHistory(n)
	}
	if l.err = l.evaluate(&l.at); l.err != nil {
		l.at = point{score: math.Inf(-1)}
	}
	l.result.Trace = []float64{l.at.score}
	return l
}

// Advance makes up to the given number of updates.
func (l *Loop) Advance(ctx context.Context, steps int) {
	res := &l.result
	for range min(steps, l.options.MaxIter-res.Iterations) {
		if res.Converged || l.err != nil || ctx.Err() != nil {
			return
		}
		// The first iteration is never the last, since convergence is judged
		// between iterations. One that would change nothing is not computed.
		still := res.Iterations > 0 && l.still()
		if !still {
			if l.err = l.update(); l.err != nil {
				return
			}
		}
		res.Iterations++
		res.Trace = append(res.Trace, l.at.score)
		res.Converged = Settled(res.Trace, l.options.Tol) || still
		if l.options.Progress != nil {
			l.options.Progress(res.Iterations, l.at.score)
		}
	}
}

// still reports whether the next update is nothing, or so much shorter than the
// last that it can gain nothing. Gains go as the square of the length, but
// not from an extrapolated point, whose update may mostly be a return to a bound.
func (l *Loop) still() bool {
	now, before := floats.Distance(l.at.next, l.at.params, 2), floats.Distance(l.trial.next, l.trial.params, 2)
	ratio := now / before
	return now == 0 || !l.trial.extrapolated && ratio < 1e-3 && ratio*ratio*math.Abs(l.at.score-l.trial.score) < slowest*l.options.Tol/10
}

// Value returns the score so far, which is −Inf if the start was not valid.
func (l *Loop) Value() float64 { return l.at.score }

// Next returns the plain update of the present parameters, valid until the next Advance.
func (l *Loop) Next() []float64 { return l.at.next }

// Result returns the state so far, valid until the next Advance, and the error
// of the Step if one ended the loop.
func (l *Loop) Result() (Result, error) {
	res := l.result
	res.Params, res.Score = l.at.params, l.at.score
	return res, l.err
}

func (l *Loop) evaluate(p *point) error {
	l.result.Evaluations++
	if l.options.Score != nil && p == &l.trial && l.result.Iterations+1 == l.options.MaxIter {
		copy(p.next, p.params)
		return p.evaluate(func(_, params []float64) (float64, error) { return l.options.Score(params) })
	}
	return p.evaluate(l.step)
}

// update moves to the extrapolated point if it is no worse than the present
// one, and otherwise takes the plain update.
func (l *Loop) update() error {
	if l.trial.extrapolated = l.tryExtrapolation(); !l.trial.extrapolated {
		copy(l.trial.params, l.at.next)
		if err := l.evaluate(&l.trial); err != nil {
			return err
		}
	}
	if l.history != nil {
		l.history.add(&l.at, &l.trial)
	}
	l.at, l.trial = l.trial, l.at
	return nil
}

func (l *Loop) tryExtrapolation() bool {
	if l.history == nil || !l.history.extrapolate(l.trial.params, &l.at) {
		return false
	}
	ok := l.evaluate(&l.trial) == nil && l.trial.score >= l.at.score
	l.history.feedback(ok)
	return ok
}

// slowest is the least share of what is left that an update is assumed to gain.
const slowest = 1e-4

// Settled reports whether a run with this trace has less than tol left to gain.
//
// A small gain proves little: where each gain is a fraction ρ of the one
// before, 1/(1−ρ) times as much is still to come, and ρ is often above 0.999.
// So either the gains are too small to matter even at that rate, or the rate is
// measured over two stretches of the trace and the whole series is summed.
func Settled(trace []float64, tol float64) bool {
	const stretch = 5
	last := len(trace) - 1
	rounding := 8 * 0x1p-52 * math.Max(1, math.Abs(trace[last]))
	if last >= 2 && math.Abs(trace[last]-trace[last-1])+math.Abs(trace[last-1]-trace[last-2]) <= tol*slowest+rounding {
		return true
	}
	if last < 2*stretch {
		return false
	}
	// Spreads, since a trace that swings can return to where it was.
	recent, earlier := spread(trace[last-stretch:]), spread(trace[last-2*stretch:last-stretch+1])
	if trace[last] <= trace[last-2*stretch] {
		const illConditioned = 1e6 // how far a model may magnify rounding
		return max(recent, earlier) <= max(tol, illConditioned*rounding)
	}
	return recent < earlier && recent/(1-recent/earlier) < tol
}

func spread(scores []float64) float64 { return slices.Max(scores) - slices.Min(scores) }
