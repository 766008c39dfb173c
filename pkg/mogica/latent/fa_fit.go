package latent

import (
	"context"
	"errors"
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/pkg/mogica/internal/check"
	"github.com/mogica/mogica/pkg/mogica/internal/fit"
	"github.com/mogica/mogica/pkg/mogica/internal/latent/factor"
	"github.com/mogica/mogica/pkg/mogica/internal/latent/table"
)

// FAOptions are the settings of FitFA.
type FAOptions struct {
	// Components is the number of factors. Zero takes it from Start, or else
	// chooses it by BIC. If [FA.Test] rejects that model at 1%, parallel analysis
	// sets an upper limit, so that minor factors are left out. See [CountFactors].
	Components int
	Weights    []float64  // one for each row; nil means that all are 1
	Start      *FA        // the model to begin from, in place of a search
	Hold       FactorHold // the parameters of Start that stay fixed
	Starts     int        // the number of starts to search; 0 means about 10, or fewer if more could gain next to nothing
	Seed       uint64
	MaxIter    int     // 0 means 5000
	Tol        float64 // what Score may still have to gain when the fit stops; 0 means 1e-8
	Progress   func(Progress)
}

// FitFA fits factor analysis by maximum likelihood.
//
// Complete data are read once, for their covariance. The fit then takes
// quasi-Newton steps in the loadings and the noise together. Near a Heywood case, where EM
// is slow, it alternates between the exact best of each for the other. The factors
// come unrotated, with WᵀΨ⁻¹W diagonal and falling; see [FA.Varimax] and [FA.Oblimin].
//
// There may be up to 50 times as many columns as rows. A column that others
// determine has no say in the factors; see [FA.Dependent].
func FitFA(ctx context.Context, x mat.Matrix, o FAOptions) (*FA, error) {
	t, err := table.Read(ctx, x, o.Start, o.Weights, table.Needs{NotFlat: true, Covariance: true, UnlessWide: o.Start == nil})
	if err != nil {
		return nil, err
	}
	return o.fit(ctx, t)
}

// FitFACovariance is FitFA for data of which only the covariance or correlation
// matrix and the number of rows are known. The model's mean is zero.
func FitFACovariance(ctx context.Context, cov mat.Symmetric, rows int, o FAOptions) (*FA, error) {
	t, err := o.covarianceTable(ctx, cov, rows)
	if err != nil {
		return nil, err
	}
	return o.fit(ctx, t)
}

// covarianceTable returns a table of which only the covariance is known.
func (o FAOptions) covarianceTable(ctx context.Context, cov mat.Symmetric, rows int) (*table.Table, error) {
	s, err := check.Matrix("the covariance", cov)
	if err != nil {
		return nil, err
	}
	m, _ := s.Dims()
	if _, err := check.Covariance("the covariance", cov, m); err != nil {
		return nil, err
	}
	if rows <= m {
		return nil, fmt.Errorf("a covariance of %d columns needs more rows than that, not %d", m, rows)
	}
	if o.Weights != nil {
		return nil, errors.New("option Weights needs the rows themselves")
	}
	return table.OfCovariance(ctx, s.RawMatrix().Data, m, rows), nil
}

func (o FAOptions) settings() factor.Options {
	settings := factor.Options{Control: fit.Control{Seed: o.Seed, MaxIter: o.MaxIter, Tol: o.Tol, Starts: o.Starts}, Components: o.Components, Hold: factor.Hold(o.Hold)}
	if o.Start != nil {
		settings.Start = &o.Start.model
	}
	return settings
}

func (o FAOptions) analyse(ctx context.Context, t *table.Table, settings factor.Options) (*factor.Analysis, error) {
	return promptly(t, o.Progress, func(progress func(Progress)) (*factor.Analysis, error) {
		settings.Progress = progress
		return factor.Analyse(ctx, t, settings)
	})
}

// fit is FitFA for a table.
func (o FAOptions) fit(ctx context.Context, t *table.Table) (*FA, error) {
	result, err := o.analyse(ctx, t, o.settings())
	if result == nil {
		return nil, err
	}
	return &FA{factors{channels{t.Names}, result.Model}, result.Notes}, err
}
