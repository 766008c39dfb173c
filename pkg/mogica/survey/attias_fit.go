package survey

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/pkg/mogica/internal/exact"
	"github.com/mogica/mogica/pkg/mogica/internal/meanfield"
	"github.com/mogica/mogica/pkg/mogica/internal/scalar"
)

// AttiasOptions are the settings of [FitAttias].
type AttiasOptions struct {
	Options
	// Components is K, the number of Gaussians for each source. 0 means 3, or 2
	// where that keeps the exact sum affordable. An Attias Start brings its own.
	Components int
	// Variational replaces the exact posterior by a factorised one. With D ≤ M a
	// fit does so by itself once the exact sum is too long. With D > M it tends
	// to shrink columns of A away, so there it must be asked for.
	Variational bool
	// NoiseVariance, if positive, is the variance of the noise in each channel.
	// Otherwise a full noise covariance is learned.
	NoiseVariance float64
	// Hold names what stays as it is in Start, which must be an Attias model.
	Hold AttiasHold
	// Plain turns extrapolation off, which gives the textbook iterates.
	Plain bool
}

// AttiasHold names parameters that a fit does not change.
type AttiasHold struct{ Mixing, Priors bool }

const (
	attiasTol = 1e-5
	// The exact sum is cheap up to cheapTerms, and is refused beyond mostTerms.
	cheapTerms, mostTerms = 1 << 10, 1 << 16
	mostComponents        = 32
	// leastVariance is the floor on a component's variance, for a source of variance near 1.
	leastVariance = 1e-4
)

// FitAttias learns A, the noise and every source's mixture by EM. The mixtures
// have means, so the sources may be peaked, flat, skewed or multimodal. An exact
// iteration costs K^D for each sample, and more than 65,536 terms are refused.
func FitAttias(ctx context.Context, x mat.Matrix, o AttiasOptions) (*Attias, error) {
	p, err := prepare(x, o.Options)
	if err != nil {
		return nil, err
	}
	f := &attiasFit{problem: p, o: o}
	params, err := f.start()
	if err != nil {
		return nil, err
	}
	// A factorised posterior remembers its last state, which a leap would spoil.
	params, status, err := p.converge(ctx, f.update, params, attiasTol, o.Plain || f.o.Variational)
	if err != nil {
		return nil, err
	}
	model, err := f.model(params, status)
	if err != nil {
		return nil, err
	}
	return model, status.Err(ctx)
}

// attiasFit is a fit in progress. Its parameters are A, Σ, and then the weights,
// means and variances of each source.
type attiasFit struct {
	*problem
	o      AttiasOptions
	sizes  []int // components of each source
	memory meanfield.Memory
}

func (f *attiasFit) split(params []float64) (a, noise []float64, priors []Mixture) {
	cut := func(n int) (part []float64) {
		part, params = params[:n:n], params[n:]
		return part
	}
	a, noise = cut(f.r*f.d), cut(f.r*f.r)
	for _, k := range f.sizes {
		priors = append(priors, Mixture{Weights: cut(k), Means: cut(k), Variances: cut(k)})
	}
	return a, noise, priors
}

func (f *attiasFit) start() ([]float64, error) {
	priors, err := f.startPriors()
	if err != nil {
		return nil, err
	}
	terms := exact.Independent(priors).Terms()
	f.o.Variational = f.o.Variational || f.d == f.r && terms > cheapTerms
	if terms > mostTerms && !f.o.Variational {
		return nil, fmt.Errorf("the exact sum has %.3g terms, and the limit is %d; use fewer sources or components, option Variational, or mogica.FitML", terms, mostTerms)
	}
	noise, errNoise := f.givenNoise(f.o.NoiseVariance)
	a, err := f.startMixing(mixtures(priors).variance())
	if err = cmp.Or(errNoise, err); err != nil {
		return nil, err
	}
	if noise == nil {
		noise = f.startNoise()
	}
	params := slices.Concat(flat(a), noise)
	for _, prior := range priors {
		f.sizes, params = append(f.sizes, prior.Len()), slices.Concat(params, prior.Weights, prior.Means, prior.Variances)
	}
	return params, nil
}

func (f *attiasFit) startPriors() ([]Mixture, error) {
	if warm, ok := f.warm.(*Attias); ok {
		return warm.priors, nil
	}
	k := f.o.Components
	switch {
	case f.o.Hold != AttiasHold{}:
		return nil, errors.New("option Hold needs an Attias model as Start")
	case k < 0 || k > mostComponents:
		return nil, fmt.Errorf("option Components is %d; it must be between 1 and %d, or 0 for the default", k, mostComponents)
	case k == 0 && f.d > f.r && !f.o.Variational && math.Pow(3, float64(f.d)) > cheapTerms:
		k = 2
	}
	return slices.Repeat([]Mixture{peaked(cmp.Or(k, 3))}, f.d), nil
}

// peaked returns a mixture of variance 1 whose components run from narrow to
// wide. Their means differ a little, or EM could never part them.
func peaked(k int) Mixture {
	m := scalar.Centred(slices.Repeat([]float64{1 / float64(k)}, k), slices.Repeat([]float64{1}, k))
	if k > 1 {
		floats.Span(m.Means, -0.1, 0.1)
		floats.LogSpan(m.Variances, 0.1, 2.2)
	}
	return m.Affine(1/math.Sqrt(m.Variance()), 0)
}

var errOutside = errors.New("a weight or a variance is out of range")

func (f *attiasFit) update(ctx context.Context, next, params []float64) (float64, error) {
	a, noise, priors := f.split(params)
	for _, prior := range priors {
		if floats.Min(prior.Weights) < 0 || floats.Min(prior.Variances) <= 0 {
			return 0, errOutside
		}
	}
	if !clearsFloor(noise, f.r, 0) {
		return 0, errSingularNoise
	}
	e, err := f.expect(ctx, mat.NewDense(f.r, f.d, a), mat.NewSymDense(f.r, noise), priors)
	if err != nil {
		return 0, err
	}
	copy(next, params)
	a, noise, priors = f.split(next)
	if !f.o.Hold.Priors {
		updatePriors(priors, e.Priors)
	}
	if !f.o.Hold.Mixing {
		err = f.updateMixing(a, moments{e.Cross, e.Second})
	}
	if err == nil && f.o.NoiseVariance == 0 {
		err = f.updateNoise(noise, a, moments{e.Cross, e.Second})
	}
	return e.Score, err
}

func (f *attiasFit) expect(ctx context.Context, a *mat.Dense, noise *mat.SymDense, priors []Mixture) (exact.Moments, error) {
	if !f.o.Variational {
		sum, err := exact.NewML(a, exact.Independent(priors), noise)
		if err != nil {
			return exact.Moments{}, err
		}
		return sum.Expect(ctx, f.data)
	}
	engine, err := factorised(a, noise, priors, warmSweeps)
	if err != nil {
		return exact.Moments{}, err
	}
	e, err := engine.Expect(ctx, f.data, &f.memory)
	if err != nil {
		return exact.Moments{}, err
	}
	out := exact.Moments{Score: e.Score, Cross: flat(e.XS), Second: flat(mat.DenseCopyOf(e.SS))}
	for i, sums := range e.Priors {
		out.Priors = append(out.Priors, sums.EM(priors[i], 0))
	}
	return out, nil
}

// updatePriors copies the M step's mixtures, within the floor. A component
// that no sample uses keeps its place.
func updatePriors(priors, found []Mixture) {
	for i, prior := range priors {
		floats.ScaleTo(prior.Weights, 1/floats.Sum(found[i].Weights), found[i].Weights)
		for k, share := range prior.Weights {
			if share > 1e-100 {
				prior.Means[k], prior.Variances[k] = found[i].Means[k], max(found[i].Variances[k], leastVariance)
			}
		}
	}
}

// model returns the fitted model. Free sources get mean 0 and variance 1, which
// the mixing matrix and the model's mean make up for.
func (f *attiasFit) model(params []float64, status Status) (*Attias, error) {
	a, noise, priors := f.split(params)
	g := f.generative(a, noise, status)
	if f.o.Hold.Mixing {
		g.directions = f.warm.Directions()
	}
	if f.o.Hold == (AttiasHold{}) {
		mean := g.Mean()
		for i, prior := range priors {
			column, deviation := g.directions.ColView(i).(*mat.VecDense), math.Sqrt(prior.Variance())
			floats.AddScaled(mean, prior.Mean(), mat.Col(nil, i, g.directions))
			column.ScaleVec(deviation, column)
			priors[i] = prior.Affine(1/deviation, -prior.Mean()/deviation)
		}
		g.frame = g.frame.At(mean)
	}
	return newAttias(g, priors, f.o.Variational)
}
