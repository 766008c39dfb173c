package scorefit

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/pkg/mogica/internal/fit"
	"github.com/mogica/mogica/pkg/mogica/internal/ica/stochastic"
	"github.com/mogica/mogica/pkg/mogica/internal/opt"
	"github.com/mogica/mogica/pkg/mogica/internal/source/scalar"
)

const (
	defaultMaxIter = 3000
	firstSteps     = 15 // in the first round of successive halving
)

// Components is the number that each source has in a prior that is learned from nothing.
const Components = 3

// startingPrior has the variances of a prior that is learned from nothing. Only weights are ever
// learned, because J falls without bound as a component narrows on to one sample.
func startingPrior() scalar.Mixture {
	return scalar.Centred([]float64{0.05, 0.25, 0.7}, []float64{0.04, 0.25, 1.35})
}

// Fit minimises J by L-BFGS, over W and, unless the priors are held, their weights.
// The status holds values of −J, which are not log-densities.
func Fit(ctx context.Context, p fit.Problem) fit.Result {
	r, d := p.Data.Dim(), p.Sources
	if p.Priors == nil {
		p.Priors = slices.Repeat([]scalar.Mixture{startingPrior()}, d)
	}
	// At unit variance, the search does not depend on the priors' scales.
	standard, scales := make([]scalar.Mixture, d), make([]float64, d)
	for j, prior := range p.Priors {
		scales[j] = math.Sqrt(prior.Variance())
		standard[j] = prior.Affine(1/scales[j], 0)
	}
	o := newObjective(p.Data.Pack(), standard)
	o.held, o.holdPriors = p.Held, p.HoldPriors

	var starts [][]float64
	if p.Start != nil {
		starts = append(starts, o.variables(func(j, i int) float64 { return p.Start.At(i, j) / scales[j] }))
	} else {
		// Large problems have many optima of about one height, so more starts gain little there.
		starts = make([][]float64, cmp.Or(p.Starts, min(max(128/(r*d), 1), 8)))
		pool := stochastic.NewPool(o.data)
		opt.Each(len(starts), func(i int) { starts[i] = o.start(ctx, pool, fit.Rand(p.Seed, i)) })
	}
	ascent := o.maximise(ctx, p.Control, starts)

	x, trace := ascent.X(), ascent.Trace()
	result := fit.Result{
		Directions: mat.NewDense(r, d, nil), Priors: slices.Clone(p.Priors),
		Status: fit.Status{Converged: ascent.Done() && ctx.Err() == nil && !math.IsInf(ascent.Value(), 0), Iterations: len(trace), Score: ascent.Value(), Trace: trace},
	}
	result.Directions.Apply(func(i, j int, _ float64) float64 { return x[j*r+i] * scales[j] }, result.Directions)
	if !p.HoldPriors {
		for j, prior := range p.Priors {
			result.Priors[j] = reweighted(prior, x[o.offsets[j]:o.offsets[j+1]])
		}
	}
	return result
}

// maximise picks the best start by successive halving, and finishes it.
func (o objective) maximise(ctx context.Context, c fit.Control, starts [][]float64) *opt.Ascent {
	var winner *opt.Ascent
	settings := opt.Settings{Tol: cmp.Or(c.Tol, 1e-8*float64(o.offsets[0])), Step: func(value float64) {
		if winner != nil { // the starts run in parallel, and must not report
			c.Report("matching scores", len(winner.Trace()), value)
		}
	}}
	ascents := make([]*opt.Ascent, len(starts))
	for i, x := range starts {
		ascents[i] = opt.NewAscent(func(x, grad []float64) float64 { return o.evaluate(ctx, x, grad) }, x, settings)
	}
	limit := cmp.Or(c.MaxIter, defaultMaxIter)
	winner = opt.SuccessiveHalving(ctx, ascents, firstSteps, limit)
	c.Report("matching scores", len(winner.Trace()), winner.Value())
	winner.Advance(ctx, limit-len(winner.Trace()))
	return winner
}

// variables returns the point with the given entries of W, and the priors' own weights.
func (o objective) variables(entry func(j, i int) float64) []float64 {
	x, r := make([]float64, o.offsets[0]), o.data.Dim()
	for i := range x {
		x[i] = entry(i/r, i%r)
	}
	for _, prior := range o.priors {
		for _, weight := range prior.Weights {
			x = append(x, math.Log(max(weight, 1e-300)))
		}
	}
	return x
}

// reweighted returns the prior with weights in proportion to exp(logWeights), and none of them zero.
func reweighted(prior scalar.Mixture, logWeights []float64) scalar.Mixture {
	prior, total := prior.Clone(), floats.LogSumExp(logWeights)
	for k, v := range logWeights {
		prior.Weights[k] = max(math.Exp(v-total), 1e-300)
	}
	return prior
}
