package factor

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mogica/mogica/pkg/mogica/internal/fit"
	"github.com/mogica/mogica/pkg/mogica/internal/latent/gaussian"
	"github.com/mogica/mogica/pkg/mogica/internal/latent/gmm"
	"github.com/mogica/mogica/pkg/mogica/internal/latent/table"
	"github.com/mogica/mogica/pkg/mogica/internal/vec"
	"github.com/mogica/mogica/pkg/mogica/internal/whiten"
)

// Options are the settings of a fit. latent.FAOptions describes them.
type Options struct {
	fit.Control
	Components int
	Start      *Model // may be nil
	Hold       Hold
	Count      bool // compare numbers of factors by several criteria
}

// Analysis is a fitted factor analysis.
type Analysis struct {
	Model
	Notes  Notes
	Counts *Counts // nil unless they were asked for
}

// Notes are what a fit found worth reporting.
type Notes struct {
	Heywood   []int   `json:"heywood,omitempty"`
	Dependent []int   `json:"dependentChannels,omitempty"`
	Rows      float64 `json:"rows,omitempty"` // the total weight of the training data
	// Saturated is the score of the Gaussian with a free covariance, if there is
	// one and nothing was held.
	Saturated  *float64    `json:"saturated,omitempty"`
	Statistics *Statistics `json:"statistics,omitempty"` // nil if Saturated is
}

// faFitter fits factor analysis to one table.
type faFitter struct {
	*fitter
	control fit.Control
	sample  *gaussian.Sample // of a table with missing cells
	// These are the mean and correlations of the best Gaussian, and its score, or
	// nil if it is singular.
	freeMean  []float64
	free      *correlation
	saturated *float64
}

// Analyse fits factor analysis by maximum likelihood. It returns a model if it has one, even with an error.
func Analyse(ctx context.Context, t *table.Table, o Options) (*Analysis, error) {
	ff, err := newFitter(t, false)
	if err = cmp.Or(err, o.Check()); err != nil {
		return nil, err
	}
	k, err := ff.setUp(o.Components, o.Start, o.Hold)
	if err != nil {
		return nil, err
	}
	if t.N > 0 && k >= t.N {
		return nil, fmt.Errorf("%d factors need more rows than that, and the data have %d", k, t.N)
	}
	f := &faFitter{fitter: ff, control: o.Control}
	if err := f.saturate(ctx); err != nil {
		return nil, err
	}
	var dependent []int
	if t.N > 0 && !t.Wide() && !t.Missing && o.Start == nil {
		dependent = f.free.dependent()
	}
	if left := f.free.p - len(dependent); dependent != nil && Freedom(left, max(k, 1)) >= 0 && k < left {
		others := *t // in which they pass for constant
		others.Variance = slices.Clone(t.Variance)
		for _, j := range dependent {
			others.Variance[j] = 0
		}
		model, err := Analyse(ctx, &others, o)
		if model != nil {
			model.extend(t, slices.Sorted(slices.Values(append(dependent, model.Notes.Dependent...))))
		}
		return model, err
	}
	var model *Analysis
	switch {
	case o.Count:
		model, err = f.count(ctx)
	case k == 0:
		model, err = f.choose(ctx)
	default:
		model, err = f.fit(ctx, k)
	}
	if err != nil {
		return nil, err
	}
	if model.Notes.Saturated != nil {
		model.Notes.Statistics = f.statistics(&model.Model)
	}
	return model, cmp.Or(model.Status.Err(ctx), ctx.Err())
}

// saturate fits the Gaussian with a free covariance.
func (f *faFitter) saturate(ctx context.Context) error {
	t := f.table
	if t.Wide() { // it is singular, and says nothing of the noise
		cov := t.Cov
		if t.Missing {
			_, filledIn, err := whiten.MomentsContext(table.Interruptible(t.Ctx, t.N, t.M, t.M), t.Standardised(t.Rows, vec.Filled(t.M, 1)))
			if err != nil {
				return err
			}
			cov, f.sample = filledIn.RawSymmetric().Data, gaussian.NewSample(t, t.Rows, gaussian.Full, 1)
		}
		f.freeMean, f.free = t.Mean, f.correlation(cov, 0)
		f.free.unexplained = vec.Filled(f.free.p, 1)
		return nil
	}
	if t.Missing {
		return f.saturateIncomplete(ctx)
	}
	f.freeMean, f.free = t.Mean, f.correlation(t.Cov, 0)
	if score, exact := f.free.regress(); exact {
		f.saturated = &score
		return nil
	}
	// A mixture's fitter knows how to judge the rank.
	mf, err := gmm.NewFitter(t, gaussian.Full, 0)
	if err == nil && len(vec.Zeros(mf.Floors)) == len(t.Constant()) {
		g := gaussian.NewMixture(mf.Shape, 1)
		mf.SetRoot(g.Roots, t.Cov)
		score, _ := g.LogNorm(0)
		score -= float64(g.Rank()) / 2
		f.saturated = &score
	}
	return err
}

func (f *faFitter) saturateIncomplete(ctx context.Context) error {
	t := f.table
	mf, err := gmm.NewFitter(t, gaussian.Full, 0)
	if err != nil {
		return err
	}
	f.sample = gaussian.NewSample(t, t.Rows, gaussian.Full, 1)
	start := &gaussian.Mixture{Shape: mf.Shape, Weights: []float64{1}, Means: t.Mean, Roots: make([]float64, t.M*t.M)}
	for j, v := range t.Variance {
		start.Roots[j*t.M+j] = math.Sqrt(v)
	}
	free, err := mf.Finish(ctx, f.sample, start, gmm.Options{Components: 1, Control: fit.Control{Tol: 1e-9, MaxIter: 500}})
	if free == nil {
		return err
	}
	f.freeMean, f.free = free.Density.Means, f.correlation(mf.Square(free.Density.Roots), 0)
	f.free.regress()
	if err == nil && free.Notes.Collapsed == nil {
		f.saturated = &free.Status.Score
	}
	return nil
}

// bic returns a model's BIC on the table.
func (f *faFitter) bic(model *Analysis) float64 {
	return fit.BIC(model.Status.Score, f.table.Count(), LoadingParameters(model.Varying(), model.K)+model.Varying())
}

// fit returns the model with k factors. Only its status says if it converged.
func (f *faFitter) fit(ctx context.Context, k int) (*Analysis, error) {
	result, err := f.held, error(nil)
	if result == nil {
		result, err = f.search(ctx, k)
	}
	if err == nil && (f.held != nil || f.table.Missing) {
		result, err = f.refine(ctx, result, f.control, f.update)
	}
	if err == nil && !f.hold.Loadings {
		result, err = result.orthogonal(f.scale)
	}
	if err != nil {
		return nil, err
	}
	model := &Analysis{Model: *result, Notes: Notes{Rows: f.table.Total}}
	if f.hold == (Hold{}) {
		model.Notes.Saturated = f.saturated
	}
	for j, floor := range f.floors {
		if floor > 0 && !f.hold.Noise && result.Noise[j] <= 1.01*floor {
			model.Notes.Heywood = append(model.Notes.Heywood, j)
		}
	}
	return model, nil
}

// search fits k factors to the free covariance.
func (f *faFitter) search(ctx context.Context, k int) (*Model, error) {
	c, control := *f.free, f.control
	c.k = k
	if f.table.Missing {
		control.Progress = nil // this is only the start
	}
	loadings, noise, status, err := c.search(ctx, control, f.table.Count()).finish(ctx, control)
	if err != nil {
		return nil, err
	}
	result := c.restore(f.freeMean, loadings, noise)
	result = New(result.Mean, result.Loadings, result.Noise)
	result.Status = status
	return result, nil
}

// update returns the score of a model and a better one. It fits the covariance
// that the data are expected to have under that model.
func (f *faFitter) update(from *Model) (float64, *Model) {
	score, mean, cov := f.expected(from)
	c := f.correlation(cov, from.K)
	diagonal, err := from.orthogonal(f.scale)
	if err != nil {
		return math.NaN(), from
	}
	best, noise := c.standardise(diagonal)
	if f.sample == nil {
		score = c.residuals(best, noise).score() + c.logJacobian
	}
	if !f.hold.Mean {
		shift := floats.SubTo(make([]float64, from.M), mean, from.Mean)
		gaussian.Shape{Family: gaussian.Full, M: from.M}.AddOuter(cov, -1, shift, shift)
		c = f.correlation(cov, from.K)
	}
	if !f.hold.Loadings {
		if best, err = c.moments.loadings(noise, c.k); err != nil {
			return math.NaN(), from
		}
	}
	if !f.hold.Noise {
		c.residuals(best, noise).sweep()
	}
	before, _ := c.standardise(from)
	return score, f.constrain(c.restore(mean, aligned(best, before), noise))
}

// expected returns the data's expected mean under a model, and their second
// moments about the model's mean. If cells are missing it also gives the score.
func (f *faFitter) expected(model *Model) (score float64, mean, second []float64) {
	t, s := f.table, gaussian.Shape{Family: gaussian.Full, M: f.table.M}
	if f.sample == nil {
		second = slices.Clone(t.Cov)
		shift := floats.SubTo(make([]float64, t.M), t.Mean, model.Mean)
		s.AddOuter(second, 1, shift, shift)
		return 0, t.Mean, second
	}
	g := &gaussian.Mixture{Shape: s, Weights: []float64{1}, Means: model.Mean, Roots: make([]float64, s.Size())}
	s.Factor(g.Roots, model.Covariance(), floats.ScaleTo(make([]float64, t.M), 1e-6, f.floors))
	stats := gaussian.NewExpectation(gaussian.NewDensity(g)).Expect(f.sample)
	floats.Scale(1/t.Total, stats.Sums)
	_, first, second := stats.Of(0)
	floats.Add(first, model.Mean)
	return stats.LogLikelihood(), first, second
}
