package mogica

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/pkg/mogica/internal/block"
	"github.com/mogica/mogica/pkg/mogica/internal/fit"
	"github.com/mogica/mogica/pkg/mogica/internal/ica/exactfit"
	"github.com/mogica/mogica/pkg/mogica/internal/ica/meanfieldfit"
	"github.com/mogica/mogica/pkg/mogica/internal/ica/square"
	"github.com/mogica/mogica/pkg/mogica/internal/ica/uncertainty"
	"github.com/mogica/mogica/pkg/mogica/internal/linear"
	"github.com/mogica/mogica/pkg/mogica/internal/pairing"
)

// FitML fits the generative model p_A to the rows of x by maximum likelihood.
// With the zero Options this is independent component analysis, with as many
// sources as the data's rank and a learned density for each.
//
// A fit that is cancelled or reaches MaxIter returns its best model together
// with an error that wraps the context's error or ErrNotConverged. A large fit
// that is cancelled before its first iteration returns only the error.
func FitML(ctx context.Context, x mat.Matrix, o Options) (*ML, error) {
	return promptly(ctx, x, o, fitML)
}

func fitML(ctx context.Context, x mat.Matrix, o Options) (*ML, error) {
	if o.Objective == ScoreMatching {
		return nil, errors.New("score matching is for the energy-based model; use FitEBM")
	}
	f := &fitting{Options: o, role: linear.Mixing{}, form: square.ML{}}
	if err := f.read(x); err != nil {
		return nil, err
	}
	f.NoiseVariance = cmp.Or(f.NoiseVariance, f.start.noise)
	p, err := f.prepare(ctx, MeanField)
	if err == nil {
		err = f.startNoise(&p)
	}
	if err != nil {
		return nil, err
	}
	if f.absorbsPriorMean() {
		f.centrePriors(&p)
	}

	finish := func(result fit.Result) (*ML, error) { return f.finishML(ctx, p, result) }
	var result fit.Result
	switch f.Method {
	case Factorised:
		return fitSquare(ctx, f, p, finish)
	case MeanField:
		result, err = fitMeanField(ctx, p)
	default:
		result, err = exactfit.FitML(ctx, p, f.given(p), fitMeanField)
	}
	if err != nil {
		return nil, err
	}
	return finish(result)
}

// finishML makes the model of a search's result, and judges it.
func (f *fitting) finishML(ctx context.Context, p fit.Problem, result fit.Result) (*ML, error) {
	f.frame, result.Noise = f.frame.ScaleNoise(result.Noise, result.NoiseFactors)
	found := mat.DenseCopyOf(result.Directions) // the model puts them in another order
	common, err := f.model(result, p)
	if err != nil {
		return nil, err
	}
	m, err := newML(common, result.Noise)
	if err == nil {
		err = m.conclude(ctx, f.rows, m.unresolvedOrContested(found, result.Contested))
	}
	if err != nil {
		return nil, err
	}
	return m, m.shared.Status.Err(ctx)
}

// fitMeanField is the fitter of MeanField.
func fitMeanField(ctx context.Context, p fit.Problem) (fit.Result, error) {
	if err := startFromSquareFit(ctx, &p, square.ML{}); err != nil {
		return fit.Result{}, err
	}
	return meanfieldfit.Fit(ctx, p)
}

// startNoise adds the noise to the problem, with a first value if it is learned. Where
// the sources leave part of the data's space empty, the variance there settles it.
func (f *fitting) startNoise(p *fit.Problem) error {
	p.Noise, p.LearnNoise = f.NoiseVariance, f.LearnNoise
	if f.UnevenNoise {
		p.NoiseMap = f.frame.NoiseMap()
	}
	_, r := f.frame.Dims()
	switch {
	case !f.LearnNoise:
	case r < f.frame.Rank:
		noise, err := f.frame.Residual(f.rows)
		p.Noise, p.LearnNoise = noise, false
		return err
	case p.Noise == 0:
		p.Noise = 0.02 / mat.Norm(p.NoiseShape, 2)
	}
	return nil
}

// unresolved lists the sources about which count rows, like those of the sample, say too little.
func (m *ML) unresolved(ctx context.Context, sample *block.Data, count float64) ([]int, error) {
	variances := mat.NewDense(sample.N(), m.prior.Dim(), nil)
	if err := m.posterior.Variances(ctx, sample, variances); err != nil {
		return nil, err
	}
	return uncertainty.UnresolvedColumns(scaledBy(m.white, m.prior, 0.5), m.whiteNoise(), m.prior.Marginals(), variances, count), nil
}

// unresolvedOrContested adds to unresolved the contested columns of found, which are the search's whitened directions.
func (m *ML) unresolvedOrContested(found *mat.Dense, contested []int) resolver {
	return func(ctx context.Context, sample *block.Data, count float64) ([]int, error) {
		sources, err := m.unresolved(ctx, sample, count)
		if err != nil || len(contested) == 0 {
			return sources, err
		}
		pairs, err := pairing.Best(found, m.white, false, degrees)
		if err != nil {
			return nil, err
		}
		for _, i := range contested {
			sources = append(sources, pairs.Partners[i])
		}
		slices.Sort(sources)
		return slices.Compact(sources), nil
	}
}
