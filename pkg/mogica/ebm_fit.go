package mogica

import (
	"context"
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/pkg/mogica/internal/block"
	"github.com/mogica/mogica/pkg/mogica/internal/fit"
	"github.com/mogica/mogica/pkg/mogica/internal/ica/exactfit"
	"github.com/mogica/mogica/pkg/mogica/internal/ica/hmcfit"
	"github.com/mogica/mogica/pkg/mogica/internal/ica/square"
	"github.com/mogica/mogica/pkg/mogica/internal/ica/uncertainty"
	"github.com/mogica/mogica/pkg/mogica/internal/linear"
)

// FitEBM fits the energy-based model p_W to the rows of x by maximum
// likelihood, unless Options.Objective is ScoreMatching. With no more sources than the
// data's rank, maximum likelihood finds the same model as FitML. It stops early in the same way.
func FitEBM(ctx context.Context, x mat.Matrix, o Options) (*EBM, error) {
	return promptly(ctx, x, o, fitEBM)
}

func fitEBM(ctx context.Context, x mat.Matrix, o Options) (*EBM, error) {
	if o.NoiseVariance > 0 || o.LearnNoise || o.UnevenNoise {
		return nil, errors.New("the energy-based model has no noise; use FitML with NoiseVariance or LearnNoise")
	}
	f := &fitting{Options: o, role: linear.Filtering{}, form: square.EBM{}}
	if err := f.read(x); err != nil {
		return nil, err
	}
	p, err := f.prepare(ctx, Sampling)
	if err != nil {
		return nil, err
	}
	if f.absorbsPriorMean() && p.Sources == p.Data.Dim() {
		f.centrePriors(&p)
	} else if f.absorbsPriorMean() {
		// One shift of x cannot move the outputs of more filters than channels.
		if err := checkCentred(p.Priors); err != nil {
			return nil, err
		}
	}

	finish := func(result fit.Result) (*EBM, error) { return f.finishEBM(ctx, p, result) }
	var result fit.Result
	switch {
	case f.Objective == ScoreMatching:
		result, err = matchScores(ctx, p)
	case f.Method == Factorised:
		return fitSquare(ctx, f, p, finish)
	case f.Method == Sampling:
		result, err = fitSampling(ctx, p)
	default:
		result, err = exactfit.FitEBM(ctx, p, f.given(p))
	}
	if err != nil {
		return nil, err
	}
	return finish(result)
}

// finishEBM makes the model of a search's result, and judges it.
func (f *fitting) finishEBM(ctx context.Context, p fit.Problem, result fit.Result) (*EBM, error) {
	common, err := f.model(result, p)
	if err != nil {
		return nil, err
	}
	m, err := newEBM(common, nil)
	if err == nil {
		err = m.conclude(ctx, f.rows, m.unresolved)
	}
	if err != nil {
		return nil, err
	}
	return m, m.shared.Status.Err(ctx)
}

// fitSampling is the fitter of Sampling.
func fitSampling(ctx context.Context, p fit.Problem) (fit.Result, error) {
	if err := startFromSquareFit(ctx, &p, square.EBM{}); err != nil {
		return fit.Result{}, err
	}
	return hmcfit.Fit(ctx, p)
}

func checkCentred(priors []Mixture1D) error {
	for i, prior := range priors {
		if math.Abs(prior.Mean()) > 0.05*math.Sqrt(prior.Variance()) {
			return fmt.Errorf("source %d of the prior has mean %.3g, which an overcomplete energy-based model cannot absorb in centred data; centre the prior, or keep the data's origin with Start and Hold.Mean", i, prior.Mean())
		}
	}
	return nil
}

// unresolved lists the filters about which count rows, like those of the sample, say too little.
func (m *EBM) unresolved(ctx context.Context, sample *block.Data, count float64) ([]int, error) {
	return uncertainty.UnresolvedFilters(ctx, m.white.T(), m.prior.Marginals(), sample, count)
}
