package mogica

import (
	"context"
	"errors"
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/pkg/mogica/internal/block"
	"github.com/mogica/mogica/pkg/mogica/internal/check"
	"github.com/mogica/mogica/pkg/mogica/internal/fit"
	"github.com/mogica/mogica/pkg/mogica/internal/ica/exactfit"
	"github.com/mogica/mogica/pkg/mogica/internal/ica/screen"
	"github.com/mogica/mogica/pkg/mogica/internal/ica/square"
	"github.com/mogica/mogica/pkg/mogica/internal/ica/squarefit"
	"github.com/mogica/mogica/pkg/mogica/internal/ica/temporal"
	"github.com/mogica/mogica/pkg/mogica/internal/ica/uncertainty"
)

// DirectionErrors returns a standard error, in degrees, for the direction of
// each column of A: the root mean square of the angle by which a
// fit to fresh data would miss it. Pass the rows and weights (or nil) that the
// model was fitted to.
//
// The errors allow for rows that follow on from each other or are copies. For a
// square, noiseless model they also allow for few rows, and include the bias that
// shows as dependence between the sources. A held direction gets 0, and one
// that is not identified gets 90. With fewer sources than channels they are
// errors within the fitted subspace. The approximate methods have none.
func (m *ML) DirectionErrors(ctx context.Context, x mat.Matrix, weights []float64) ([]float64, error) {
	p := fit.Problem{Noise: m.noise, LearnNoise: m.history.LearnedNoise && m.white.RawMatrix().Rows == m.shared.Frame.Rank}
	if m.shared.Frame.Noise != nil {
		p.NoiseMap = m.shared.Frame.NoiseMap()
	}
	return m.directionErrors(ctx, x, weights, square.ML{}, exactfit.InfluencesML, p)
}

// DirectionErrors returns a standard error, in degrees, for the direction of
// each row of W. See [ML.DirectionErrors].
func (m *EBM) DirectionErrors(ctx context.Context, x mat.Matrix, weights []float64) ([]float64, error) {
	return m.directionErrors(ctx, x, weights, square.EBM{}, exactfit.InfluencesEBM, fit.Problem{})
}

func (m *model) directionErrors(ctx context.Context, x mat.Matrix, weights []float64, form square.Form, influences exactfit.Influences, p fit.Problem) ([]float64, error) {
	rows, err := m.fittedRows(x, weights)
	if err != nil {
		return nil, err
	}
	if m.history.Objective != Likelihood {
		return nil, fmt.Errorf("standard errors need a fit by likelihood, and this one was by %s", m.history.Objective)
	}
	var radians []float64
	switch m.method {
	case Factorised:
		var fitted uncertainty.Fitted
		var toData mat.Matrix
		if fitted, toData, err = m.fitted(ctx, rows); err == nil {
			if fitted.Dispersions == nil {
				fitted.Dispersions = squarefit.Dispersions(ctx, fitted.Frame.View(fitted.Rows), temporal.UnitRows(mat.DenseCopyOf(fitted.W)), nil)
			}
			radians, err = fitted.StandardErrors(ctx, toData, form)
		}
	case ExactSum:
		radians, err = m.sumErrors(ctx, rows, influences, p)
	default:
		err = fmt.Errorf("standard errors need an exact likelihood, and this model's method is %s", m.method)
	}
	if err != nil {
		return nil, err
	}
	errs := make([]float64, len(radians))
	for i, e := range radians {
		if errs[i] = degrees(e); !(errs[i] < 90) {
			errs[i] = 90
		}
	}
	for _, i := range m.history.Unidentified {
		errs[i] = 90
	}
	for _, i := range m.history.Held {
		errs[i] = 0
	}
	return errs, nil
}

// fittedRows returns the training rows, with those that the fit set aside at weight 0.
func (m *model) fittedRows(x mat.Matrix, weights []float64) (block.Rows, error) {
	if m.shared.Empty() {
		return block.Rows{}, check.ErrEmpty
	}
	x, err := m.shared.Frame.Names.Select(x)
	if err != nil {
		return block.Rows{}, err
	}
	rows, err := check.Rows(x, weights)
	if err != nil {
		return rows, err
	}
	if m.history.Samples == 0 {
		return rows, errors.New("the model was built from parameters, so it has no sampling error")
	}
	if rows.N != m.history.Rows || rows.M != len(m.shared.Frame.Mean) {
		return rows, fmt.Errorf("the data are %d×%d, but the model was fitted to %d×%d", rows.N, rows.M, m.history.Rows, len(m.shared.Frame.Mean))
	}
	if err := errors.Join(check.Finite(rows), check.Indices("rowsSetAside", m.shared.SetAside, rows.N)); err != nil {
		return rows, err
	}
	return withOwnWeights(screen.Without(rows, m.shared.SetAside, m.shared.Frame.Mean)), nil
}

// withOwnWeights returns the rows with weights that may be changed.
func withOwnWeights(rows block.Rows) block.Rows {
	weights := make([]float64, rows.N)
	for t := range weights {
		weights[t] = rows.Weight(t)
	}
	rows.Weights = weights
	return rows
}

// sumErrors returns the errors in radians for ExactSum. The problem p has the model's own part filled in.
func (m *model) sumErrors(ctx context.Context, rows block.Rows, influences exactfit.Influences, p fit.Problem) ([]float64, error) {
	if _, spherical := m.prior.(*SMoG); spherical {
		return nil, errors.New("a spherical prior does not identify the directions")
	}
	p.Data, p.Sources, p.Start, p.Held, p.NoiseShape = m.shared.Frame.View(rows).Pack(), m.prior.Dim(), m.white, m.history.Held, m.shared.Frame.NoiseShape()
	given := m.prior.factored()
	if m.history.LearnedPrior {
		given, p.Priors = nil, m.prior.Marginals()
	}
	return uncertainty.FromInfluences(&m.shared, rows, func(batches []*block.Data) (*mat.Dense, error) {
		return influences(ctx, p, given, batches)
	})
}
