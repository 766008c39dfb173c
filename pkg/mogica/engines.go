package mogica

import (
	"context"
	"math"
	"slices"

	"github.com/mogica/mogica/pkg/mogica/internal/exact"
	"github.com/mogica/mogica/pkg/mogica/internal/fit"
	"github.com/mogica/mogica/pkg/mogica/internal/square"
)

// newEngine returns the engine for the model's method: a posterior for p_A,
// and a normalised for p_W.
func (m *model) newEngine() (engine, error) {
	switch m.method {
	case Factorised:
		return newSquareEngine(m)
	case MeanField:
		return newMeanFieldEngine(m)
	case Sampling:
		return newSamplingEngine(m)
	}
	terms, err := m.terms()
	return sumEngine{terms}, err
}

// solve hands the problem to the fitter for the chosen method.
func (f *fitting) solve(ctx context.Context, p fit.Problem) (fit.Result, error) {
	if f.Method == Factorised {
		result, err := square.Fit(ctx, p)
		f.setAside = append(f.setAside, result.SetAside...)
		slices.Sort(f.setAside)
		return result, err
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
func (f *fitting) unidentified(p Prior, samples float64) []int {
	prior, ok := p.(*IMoG)
	if !ok {
		return nil
	}
	if f.Prior != nil {
		samples = math.Inf(1)
	}
	return square.Unidentified(prior.sources, samples)
}
