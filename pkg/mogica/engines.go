package mogica

import (
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/pkg/mogica/internal/exact"
	"github.com/mogica/mogica/pkg/mogica/internal/fit"
	"github.com/mogica/mogica/pkg/mogica/internal/kernel"
	"github.com/mogica/mogica/pkg/mogica/internal/scalar"
	"github.com/mogica/mogica/pkg/mogica/internal/square"
)

// newEngine returns the engine for the model's method: a posterior for p_A,
// and a normalised for p_W.
func (m *model) newEngine() (engine, error) {
	switch m.method {
	case Factorised:
		return newSquareEngine(m.white, m.filter, m.prior.(*IMoG).sources)
	case MeanField:
		return newMeanFieldEngine(m)
	case Sampling:
		return newSamplingEngine(m)
	}
	terms, err := m.terms()
	e := sumEngine{Model: terms}
	if prior, ok := m.prior.(*IMoG); ok && m.filter {
		e.filters, e.sources = m.white.T(), prior.sources
	}
	return e, err
}

// solve fits the problem. The data are centred but a given prior need not be,
// so it is fitted centred and the model's mean makes up the difference: it is
// the data's, less A·E[s].
func (f *fitting) solve(ctx context.Context, p fit.Problem) (fit.Result, error) {
	if !p.HoldPriors || f.Hold.Mean || p.Priors == nil {
		return f.dispatch(ctx, p)
	}
	given, means := p.Priors, mat.NewVecDense(p.Sources, f.Prior.Mean())
	if f.filter && p.Sources > p.Data.Dim() {
		// More filters than channels cannot all be moved by one shift of x.
		for i, prior := range given {
			if math.Abs(prior.Mean()) > 0.05*math.Sqrt(prior.Variance()) {
				return fit.Result{}, fmt.Errorf("source %d of the prior has mean %.3g, which an overcomplete energy-based model cannot absorb in centred data; centre the prior, or keep the data's origin with Start and Hold.Mean", i, prior.Mean())
			}
		}
		return f.dispatch(ctx, p)
	}
	p.Priors = make([]scalar.Mixture, len(given))
	for i, prior := range given {
		p.Priors[i] = prior.Affine(1, -prior.Mean())
	}
	result, err := f.dispatch(ctx, p)
	mixing := result.Directions
	if err == nil && f.filter {
		mixing, err = pseudoInverse(mixing)
	}
	if err != nil {
		return result, err
	}
	result.Priors = given
	means.ScaleVec(-1, means)
	f.frame = f.frame.CentredOn(kernel.Product(mixing, means).ColView(0))
	return result, nil
}

// dispatch hands the problem to the fitter for the chosen method.
func (f *fitting) dispatch(ctx context.Context, p fit.Problem) (fit.Result, error) {
	switch {
	case f.Method == Factorised:
		return f.solveSquare(ctx, p)
	case f.Method.approximate():
		return fitApproximately(ctx, p)
	case !p.HoldPriors:
		return exact.Fit(ctx, p, nil)
	case p.Priors != nil:
		return exact.Fit(ctx, p, exact.Independent(p.Priors))
	}
	return exact.Fit(ctx, p, f.Prior.factored())
}

// unidentified lists the sources that cannot be told from Gaussian ones.
func (m *model) unidentified(samples float64) []int {
	prior, ok := m.prior.(*IMoG)
	if !ok {
		return nil
	}
	if !m.history.LearnedPrior {
		samples = math.Inf(1)
	}
	return square.Unidentified(m.withoutReadmitted(prior.sources), samples)
}
