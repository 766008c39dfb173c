package survey

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"github.com/mogica/mogica/pkg/mogica/internal/em"
	"github.com/mogica/mogica/pkg/mogica/internal/opt"
)

// update is one iteration of a method. It returns the mean objective of params
// on the whitened data, and stores the updated parameters in next.
type update func(ctx context.Context, next, params []float64) (score float64, err error)

// heat is the number of iterations before the worse half of several starts drops out.
const heat = 10

// run is EM from one start, which can be paused and resumed.
type run struct {
	step    update
	options em.Options
	params  []float64
	trace   []float64 // from the start's score on
	done    bool
	err     error
}

// newRun prepares to repeat an update that never lowers its objective until less
// than tol is left to gain. Unless plain is set, it extrapolates.
func (p *problem) newRun(step update, params []float64, tol float64, plain bool) *run {
	return &run{step: step, params: params, options: em.Options{Tol: cmp.Or(p.Tol, tol), Plain: plain}}
}

// Advance implements opt.Runner.
func (r *run) Advance(ctx context.Context, steps int) {
	if steps <= 0 || r.done || r.err != nil {
		return
	}
	pass := context.WithoutCancel(ctx) // the start is always scored
	r.options.MaxIter = steps
	result, err := em.Run(ctx, func(next, params []float64) (float64, error) {
		defer func() { pass = ctx }()
		return r.step(pass, next, params)
	}, r.params, r.options)
	if r.err = err; result.Params != nil {
		r.params, r.done = result.Params, result.Converged
		r.trace = append(r.trace[:max(0, len(r.trace)-1)], result.Trace...)
	}
}

// Value implements opt.Runner.
func (r *run) Value() float64 {
	if len(r.trace) == 0 {
		return math.NaN()
	}
	return r.trace[len(r.trace)-1]
}

// converge finishes the most promising of the runs. The status is in whitened
// units. An error means that there is no model at all.
func (p *problem) converge(ctx context.Context, field ...*run) ([]float64, Status, error) {
	maxIter := cmp.Or(p.MaxIter, em.DefaultMaxIter)
	best := opt.Race(ctx, field, heat, maxIter)
	before := max(0, len(best.trace)-1)
	for i := 1; i <= before; i++ {
		p.report(i, best.trace[i])
	}
	best.options.Progress = func(iteration int, score float64) { p.report(before+iteration, score) }
	if best.Advance(ctx, maxIter-before); best.trace == nil {
		return nil, Status{}, fmt.Errorf("the fit cannot start: %w", best.err)
	}
	return best.params, statusOf(best.trace, best.done && ctx.Err() == nil), nil
}

// schedule is like converge for an update that may lower its objective. It
// applies the update a fixed number of times, which counts as converging.
func (p *problem) schedule(ctx context.Context, step update, params []float64, steps int) ([]float64, Status, error) {
	next, after := make([]float64, len(params)), make([]float64, len(params))
	score, err := step(context.WithoutCancel(ctx), next, params)
	if err != nil {
		return nil, Status{}, fmt.Errorf("the fit cannot start: %w", err)
	}
	trace := []float64{score}
	for len(trace) <= min(steps, cmp.Or(p.MaxIter, steps)) {
		if score, err = step(ctx, after, next); err != nil || math.IsNaN(score) || math.IsInf(score, 0) {
			break
		}
		params, next, after = next, after, params
		p.report(len(trace), score)
		trace = append(trace, score)
	}
	return params, statusOf(trace, len(trace) > steps), nil
}

// rescore ends a model's trace with the score that the model itself gives the
// data. A method that carries each sample's state from one iteration to the next
// needs it, because the model infers that state afresh.
func (p *problem) rescore(b *base) error {
	total, err := b.evaluate(p.data, nil)
	b.status.Score = total/p.data.TotalWeight() + p.frame.LogJacobian
	b.status.Trace[len(b.status.Trace)-1] = b.status.Score
	return err
}

// statusOf describes a run from the scores of its start and of each iteration.
func statusOf(trace []float64, converged bool) Status {
	last := len(trace) - 1
	return Status{Converged: converged, Iterations: last, Score: trace[last], Trace: trace[min(1, last):]}
}

// report passes on a score of the whitened data, in the data's own units.
func (p *problem) report(iteration int, score float64) {
	p.Report("fitting", iteration, score+p.frame.LogJacobian)
}
