package scorefit

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mogica/mogica/pkg/mogica/internal/ica/stochastic"
	"github.com/mogica/mogica/pkg/mogica/internal/simd"
	"github.com/mogica/mogica/pkg/mogica/internal/source/scalar"
)

const (
	startSamples = 1024 // on which a start's scale is chosen
	smoothing    = 0.1  // the variance added to each component of a prior of variance 1
	startRate    = 0.05 // as a part of the filters' length
	momentum     = 0.8
	// These two are for each dimension of the data.
	startSteps = 50
	startBatch = 16
)

// start returns a point from which L-BFGS can find the filters. From random ones it cannot, in many
// dimensions: J holds the priors' second derivatives, so narrow components give it a local minimum
// wherever a few samples happen to project near zero. Smoother priors have fewer, but then some filters shrink to
// nothing while others do their work. So this takes stochastic gradient steps, whose noise crosses the
// shallow minima, under smoothed priors and with all the filters at one length.
func (o objective) start(ctx context.Context, pool *stochastic.Pool, rng *rand.Rand) []float64 {
	r, smooth := o.data.Dim(), o
	smooth.priors, smooth.holdPriors = smoothed(o.priors), true
	x := smooth.rescaled(ctx, o.variables(func(_, _ int) float64 { return rng.NormFloat64() }))
	grad, velocity := make([]float64, len(x)), make([]float64, len(x))
	steps, first := startSteps*r, rng.IntN(1<<20)
	for step := range steps {
		smooth.data = pool.Batch(max(startBatch*r, simd.Width), first+step)
		if math.IsNaN(smooth.evaluate(ctx, x, grad)) {
			break
		}
		// Steps of a set length suit any prior, whatever the curvature that it gives J.
		length := startRate * float64(steps-step) / float64(steps) * floats.Norm(x[:o.offsets[0]], 2)
		floats.Scale(momentum, velocity)
		floats.AddScaled(velocity, length/(floats.Norm(grad, 2)+1e-300), grad)
		floats.Add(x, velocity)
		o.setLengths(x, o.meanLength(x))
	}
	return o.rescaled(ctx, x)
}

func smoothed(priors []scalar.Mixture) []scalar.Mixture {
	smooth := make([]scalar.Mixture, len(priors))
	for j, prior := range priors {
		smooth[j] = prior.Smoothed(smoothing)
	}
	return smooth
}

// rescaled returns x with all its filters at the best of a range of lengths, since J has local minima in the scale.
func (o objective) rescaled(ctx context.Context, x []float64) []float64 {
	o.data = o.data.Subsample(startSamples)
	best, highest, grad := x, math.Inf(-1), make([]float64, len(x))
	for power := -6; power <= 3; power++ {
		trial := slices.Clone(x)
		o.setLengths(trial, math.Exp(float64(power)/2)*math.Sqrt(float64(o.data.Dim())/float64(len(o.priors))))
		if value := o.evaluate(ctx, trial, grad); value > highest {
			best, highest = trial, value
		}
	}
	return best
}

func (o objective) meanLength(x []float64) (mean float64) {
	for w := range slices.Chunk(x[:o.offsets[0]], o.data.Dim()) {
		mean += floats.Norm(w, 2) / float64(len(o.priors))
	}
	return mean
}

func (o objective) setLengths(x []float64, length float64) {
	for w := range slices.Chunk(x[:o.offsets[0]], o.data.Dim()) {
		floats.Scale(length/floats.Norm(w, 2), w)
	}
}
