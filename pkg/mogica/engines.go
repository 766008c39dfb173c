package mogica

import (
	"context"
	"math"

	"github.com/mogica/mogica/pkg/mogica/internal/exact"
	"github.com/mogica/mogica/pkg/mogica/internal/fit"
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

// solve hands the problem to the fitter for the chosen method.
func (f *fitting) solve(ctx context.Context, p fit.Problem) (fit.Result, error) {
	if f.Method == Factorised {
		return f.solveSquare(ctx, p)
	}
	if f.Method.approximate() {
		return fitApproximately(ctx, p)
	}
	var given exact.Prior
	if f.Prior != nil {
		given = f.Prior.factored()
	}
	return exact.Fit(ctx, p, given)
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
