package mogica

import (
	"context"

	"github.com/mogica/mogica/pkg/mogica/internal/exact"
	"github.com/mogica/mogica/pkg/mogica/internal/fit"
)

// newEngine returns the engine for the model's method: a posterior for p_A,
// and a normalised for p_W.
func (m *model) newEngine() (engine, error) {
	terms, err := m.terms()
	return sumEngine{terms}, err
}

// solve hands the problem to the fitter for the chosen method.
func (f *fitting) solve(ctx context.Context, p fit.Problem) (fit.Result, error) {
	var given exact.Prior
	if f.Prior != nil {
		given = f.Prior.factored()
	}
	return exact.Fit(ctx, p, given)
}

func unidentified(Prior, float64) []int { return nil }
