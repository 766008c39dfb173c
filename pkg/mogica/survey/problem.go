package survey

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/pkg/mogica/internal/check"
	"github.com/mogica/mogica/pkg/mogica/internal/em"
	"github.com/mogica/mogica/pkg/mogica/internal/fit"
	"github.com/mogica/mogica/pkg/mogica/internal/kernel"
	"github.com/mogica/mogica/pkg/mogica/internal/screen"
	"github.com/mogica/mogica/pkg/mogica/internal/start"
	"github.com/mogica/mogica/pkg/mogica/internal/whiten"
)

// problem is a fit's input after checking and whitening. All fitting happens in
// the frame's coordinates, where the data have mean 0 and covariance I.
type problem struct {
	fit.Control
	frame    *whiten.Frame
	data     *kernel.Data // packed
	r, d     int          // entries in a whitened sample, and sources; r ≤ d
	warm     Model        // Options.Start
	setAside []int        // rows given weight 0
}

// prepare checks and whitens the input of a fit.
func prepare(x mat.Matrix, o Options) (*problem, error) {
	p := &problem{
		Control: fit.Control{Seed: o.Seed, MaxIter: o.MaxIter, Tol: o.Tol, Starts: o.Starts, Progress: o.Progress},
		d:       o.Sources, warm: o.Start,
	}
	rows, err := check.Rows(x, o.Weights)
	if err = cmp.Or(err, p.Check()); err != nil {
		return nil, err
	}
	if o.Start != nil {
		m, d := o.Start.Directions().Dims()
		if p.d = cmp.Or(p.d, d); m != rows.M || d != p.d {
			return nil, fmt.Errorf("option Start has %d channels and %d sources, but the fit has %d and %d", m, d, rows.M, p.d)
		}
	}
	if rows, p.frame, p.setAside, err = screen.Whiten(rows, p.d); err != nil {
		return nil, err
	}
	_, p.r = p.frame.Dims()
	if p.d = cmp.Or(p.d, p.r); p.d < 0 || p.d > MaxSources {
		return nil, fmt.Errorf("cannot fit %d sources; option Sources must be between 1 and %d, or 0 for the rank of the data", p.d, MaxSources)
	}
	p.data = p.frame.View(rows).Pack()
	return p, nil
}

// Lines returns the first guess at A that the generative methods share, M×D.
// It clusters the outer samples round D lines through the mean, since far out
// one sparse source usually dominates.
func Lines(x mat.Matrix, o Options) (*mat.Dense, error) {
	p, err := prepare(x, o)
	if err != nil {
		return nil, err
	}
	return product(p.frame.Back, p.lines(1)), nil
}

// lines returns clustered directions, R×D, scaled for sources of the given variance.
func (p *problem) lines(variance float64) *mat.Dense {
	const tries = 10
	a := start.NewCloud(p.data, p.d).Best(p.d, cmp.Or(p.Starts, tries), fit.Rand(p.Seed, 0))
	a.Scale(math.Sqrt(float64(p.r)/(float64(p.d)*variance)), a)
	return a
}

// startMixing returns the whitened A, R×D, that a generative method starts from
// when its sources have the given variance.
func (p *problem) startMixing(variance float64) (*mat.Dense, error) {
	if p.warm == nil {
		return p.lines(variance), nil
	}
	source, ok := p.warm.(interface{ sourceVariance() float64 })
	if !ok {
		return nil, errors.New("option Start must be a generative model of this package, since this method fits a mixing matrix")
	}
	a := product(p.frame.Map, p.warm.Directions())
	a.Scale(math.Sqrt(source.sourceVariance()/variance), a)
	return a, nil
}

// startFilters returns the whitened W, D×R, that a filter method starts from:
// that of Options.Start, or random unit rows from the given stream of the seed.
func (p *problem) startFilters(stream int) (*mat.Dense, error) {
	if p.warm != nil {
		source, ok := p.warm.(interface{ Filters() *mat.Dense })
		if !ok {
			return nil, errors.New("option Start must be a filter model, since this method fits filters")
		}
		return product(source.Filters(), p.frame.Back), nil
	}
	w, rng := mat.NewDense(p.d, p.r, nil), fit.Rand(p.Seed, stream)
	for i := range p.d {
		row := mat.NewVecDense(p.r, w.RawRowView(i))
		for j := range p.r {
			row.SetVec(j, rng.NormFloat64())
		}
		row.ScaleVec(1/row.Norm(2), row)
	}
	return w, nil
}

// update is one iteration of a method. It returns the mean objective of params
// on the whitened data, and stores the updated parameters in next.
type update func(ctx context.Context, next, params []float64) (score float64, err error)

// converge repeats an update that never lowers its objective until little is
// left to gain. Unless plain is set, it extrapolates. The status is in whitened
// units. An error means that there is no model at all.
func (p *problem) converge(ctx context.Context, step update, params []float64, tol float64, plain bool) ([]float64, Status, error) {
	pass := context.WithoutCancel(ctx) // the start is always scored
	result, err := em.Run(ctx, func(next, params []float64) (float64, error) {
		defer func() { pass = ctx }()
		return step(pass, next, params)
	}, params, em.Options{MaxIter: p.MaxIter, Tol: cmp.Or(p.Tol, tol), Plain: plain, Progress: p.report})
	if result.Params == nil {
		return nil, Status{}, fmt.Errorf("the fit cannot start: %w", err)
	}
	return result.Params, statusOf(result.Trace, result.Converged), nil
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

// product returns ab.
func product(a, b mat.Matrix) *mat.Dense {
	var ab mat.Dense
	ab.Mul(a, b)
	return &ab
}

// flat returns the entries of a matrix that this package made, row by row,
// without copying them.
func flat(m *mat.Dense) []float64 { return m.RawMatrix().Data }
