package em

import (
	"context"
	"errors"
	"math"
	"slices"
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
	if o.MaxIter == 0 {
		o.MaxIter = DefaultMaxIter
	}
	if o.Tol == 0 {
		o.Tol = DefaultTol
	}
	n := len(start)
	r := runner{
		step:  step,
		at:    point{params: slices.Clone(start), next: make([]float64, n)},
		trial: point{params: make([]float64, n), next: make([]float64, n)},
	}
	if !o.Plain {
		r.history = newHistory(n)
	}
	if err := r.evaluate(&r.at); err != nil {
		return Result{}, err
	}
	res := Result{Trace: []float64{r.at.score}}
	var err error
	for res.Iterations < o.MaxIter && !res.Converged {
		if err = ctx.Err(); err != nil {
			break
		}
		if err = r.advance(); err != nil {
			break
		}
		res.Iterations++
		res.Trace = append(res.Trace, r.at.score)
		res.Converged = slices.Equal(r.at.params, r.at.next) || settled(res.Trace, o.Tol)
		if o.Progress != nil {
			o.Progress(res.Iterations, r.at.score)
		}
	}
	res.Params, res.Score, res.Evaluations = r.at.params, r.at.score, r.evaluations
	return res, err
}

type runner struct {
	step        Step
	at, trial   point
	history     *history // nil for plain EM
	evaluations int
}

func (r *runner) evaluate(p *point) error {
	r.evaluations++
	return p.evaluate(r.step)
}

// advance moves to the extrapolated point if it is no worse than the present
// one, and otherwise takes the plain update.
func (r *runner) advance() error {
	if !r.leap() {
		copy(r.trial.params, r.at.next)
		if err := r.evaluate(&r.trial); err != nil {
			return err
		}
	}
	if r.history != nil {
		r.history.add(&r.at, &r.trial)
	}
	r.at, r.trial = r.trial, r.at
	return nil
}

func (r *runner) leap() bool {
	if r.history == nil || !r.history.extrapolate(r.trial.params, &r.at) {
		return false
	}
	ok := r.evaluate(&r.trial) == nil && r.trial.score >= r.at.score
	r.history.feedback(ok)
	return ok
}

// settled reports whether a run with this trace has less than tol left to gain.
//
// A small gain proves little: where each gain is a fraction ρ of the one
// before, 1/(1−ρ) times as much is still to come, and ρ is often above 0.999.
// So either the gains are too small to matter even at that rate, or the rate is
// measured over two stretches of the trace and the whole series is summed.
func settled(trace []float64, tol float64) bool {
	const (
		slowest = 1e-4 // 1−ρ
		stretch = 5
	)
	last := len(trace) - 1
	rounding := 8 * 0x1p-52 * math.Max(1, math.Abs(trace[last]))
	if last >= 2 && math.Abs(trace[last]-trace[last-1])+math.Abs(trace[last-1]-trace[last-2]) <= tol*slowest+rounding {
		return true
	}
	if last < 2*stretch {
		return false
	}
	recent := math.Abs(trace[last] - trace[last-stretch])
	earlier := math.Abs(trace[last-stretch] - trace[last-2*stretch])
	return recent < earlier && recent/(1-recent/earlier) < tol
}
