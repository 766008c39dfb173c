package mogica

import (
	"context"

	"github.com/mogica/mogica/pkg/mogica/internal/fit"
	"github.com/mogica/mogica/pkg/mogica/internal/hmc"
	"github.com/mogica/mogica/pkg/mogica/internal/kernel"
	"github.com/mogica/mogica/pkg/mogica/internal/meanfield"
	"github.com/mogica/mogica/pkg/mogica/internal/square"
)

// approximate reports whether the method's fitter works from batches of samples.
func (m Method) approximate() bool { return m == MeanField || m == Sampling }

// fitApproximately is the fitter of MeanField and Sampling.
func fitApproximately(ctx context.Context, p fit.Problem) (fit.Result, error) {
	if p.Start == nil && p.Sources == p.Data.Dim() {
		// The noiseless fit is quick, and finds sources of any shape.
		noiseless := p
		noiseless.Control, noiseless.Noise, noiseless.LearnNoise = fit.Control{Seed: p.Seed, Starts: p.Starts}, 0, false
		first, err := square.Fit(ctx, noiseless)
		if err != nil {
			return first, err
		}
		p.Start, p.Priors = first.Directions, first.Priors
	}
	if p.Filter {
		return hmc.Fit(ctx, p)
	}
	return meanfield.Fit(ctx, p)
}

// rescore ends the trace of such a fit with the model's own score of the data.
// After a cancellation it makes do with a subsample, and a rough ln Z.
func (m *model) rescore(ctx context.Context, data *kernel.Data) error {
	if e, ok := m.engine.(*samplingEngine); ok {
		e.normaliser(ctx)
	}
	var score float64
	err := ctx.Err()
	if e, slow := m.engine.(meanFieldEngine); slow {
		score, err = e.Score(ctx, data)
	} else if err == nil {
		score, err = m.engine.score(data)
	}
	if err != nil {
		score, err = m.engine.score(data.Subsample(8192))
	}
	m.history.Status.Rescore(score + m.frame.LogJacobian)
	return err
}
