package latent

import (
	"cmp"
	"context"
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/pkg/mogica/internal/check"
	"github.com/mogica/mogica/pkg/mogica/internal/fit"
	"github.com/mogica/mogica/pkg/mogica/internal/latent/gaussian"
	"github.com/mogica/mogica/pkg/mogica/internal/latent/gmm"
	"github.com/mogica/mogica/pkg/mogica/internal/latent/table"
)

// GMMOptions are the settings of FitGMM.
type GMMOptions struct {
	// Components is the number of components. Zero takes it from Start, or else
	// chooses it by BIC, as SelectGMM does.
	Components int
	Family     Family      // Full by default, or that of Start
	Weights    []float64   // one for each row; nil means that all are 1
	Start      *GMM        // the model to begin from, in place of a search
	Hold       MixtureHold // the parameters of Start that stay fixed
	Starts     int         // the number of starts to search; 0 means 8, or fewer on large data in well-separated groups
	Seed       uint64
	MaxIter    int     // 0 means 5000
	Tol        float64 // what Score may still have to gain when the fit stops; 0 means 1e-7
	// MinVariance is the least variance of a component, as a share of each
	// column's variance, fill values such as 1e20 apart. Zero means 1e-14, which only keeps
	// densities finite. About 1e-3 scores new rows better if some columns are discrete.
	MinVariance float64
	// Plain turns acceleration off, so that the iterates are those of Step.
	Plain bool
	// KeepAll fits every row, so that none is set aside.
	KeepAll  bool
	Progress func(Progress)
}

// MixtureHold names the parameters of a mixture that EM leaves as they are.
type MixtureHold struct{ Weights, Means, Covariances bool }

// FitGMM fits a mixture of Gaussians by maximum likelihood.
//
// It compares several starts, on a sample if the data are large, and refines the
// best on all the rows by accelerated EM. The components of a searched fit come
// in order of falling weight.
//
// The likelihood has no upper bound, since a component can shrink onto a point
// or a plane. The search prefers any optimum without such a component; see
// [GMM.Collapsed]. It treats a column with ties as rounded. Equal rows that make up
// 5% of otherwise continuous data get a component of their own.
//
// Rows that a broad background explains better than any group are left out of the
// fit, and so are smaller shares of equal rows; see [GMM.SetAside].
func FitGMM(ctx context.Context, x mat.Matrix, o GMMOptions) (*GMM, error) {
	settings, err := o.checked()
	if err != nil {
		return nil, err
	}
	t, err := table.Read(ctx, x, o.Start, o.Weights, table.Needs{Tall: true, Covariance: settings.Family.Dense()})
	if err != nil {
		return nil, err
	}
	model, err := promptly(t, o.Progress, func(progress func(Progress)) (*gmm.Model, error) {
		settings.Progress = progress
		return gmm.Fit(ctx, t, settings)
	})
	return fittedGMM(t.Names, model), err
}

// checked returns the fitter's options, with what Start implies filled in.
func (o GMMOptions) checked() (gmm.Options, error) {
	s := gmm.Options{
		Control:    fit.Control{Seed: o.Seed, MaxIter: o.MaxIter, Tol: o.Tol, Starts: o.Starts, Progress: o.Progress},
		Components: o.Components, Family: gaussian.Family(o.Family), Hold: gmm.Hold(o.Hold), MinVariance: o.MinVariance, Plain: o.Plain, KeepAll: o.KeepAll,
	}
	err := cmp.Or(s.Check(), s.Family.Check(), table.CheckComponents(o.Components, 0))
	switch {
	case err != nil:
	case !(o.MinVariance >= 0 && o.MinVariance < 1):
		err = fmt.Errorf("option MinVariance is %g; it is a share of the data's variance, from 0 up to 1", o.MinVariance)
	case o.Start == nil && o.Hold != MixtureHold{}:
		err = table.ErrHoldNeedsStart
	case o.Start == nil:
	case o.Start.Dim() == 0:
		err = table.ErrEmptyStart
	case o.Family != Full && o.Family != o.Start.Family():
		err = fmt.Errorf("option Family is %v but option Start is %v", o.Family, o.Start.Family())
	default:
		err = table.CheckComponents(o.Components, o.Start.Components())
		s.Start = o.Start.parameters()
		s.Components, s.Family = o.Start.Components(), s.Start.Family
	}
	return s, err
}

// fittedGMM returns the public form of a fit's result, which may be nil.
func fittedGMM(names check.Names, m *gmm.Model) *GMM {
	if m == nil {
		return nil
	}
	return &GMM{channels{names}, m.Density, m.Notes, m.Status}
}
