package mogica

import (
	"cmp"
	"context"
	"errors"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/pkg/mogica/internal/block"
	"github.com/mogica/mogica/pkg/mogica/internal/check"
	"github.com/mogica/mogica/pkg/mogica/internal/fit"
	"github.com/mogica/mogica/pkg/mogica/internal/ica/exact"
	"github.com/mogica/mogica/pkg/mogica/internal/ica/exactfit"
	"github.com/mogica/mogica/pkg/mogica/internal/ica/scorefit"
	"github.com/mogica/mogica/pkg/mogica/internal/ica/screen"
	"github.com/mogica/mogica/pkg/mogica/internal/ica/square"
	"github.com/mogica/mogica/pkg/mogica/internal/ica/subspace"
	"github.com/mogica/mogica/pkg/mogica/internal/linear"
	"github.com/mogica/mogica/pkg/mogica/internal/whiten"
)

// fitting holds the steps that FitML and FitEBM share: those before the search,
// and those after it.
type fitting struct {
	Options
	role     linear.Role
	form     square.Form
	start    parameters // of Options.Start, or zero
	names    check.Names
	rows     block.Rows
	frame    *whiten.Frame
	setAside []int
	// centredPriors says that the search has the given prior less its mean.
	centredPriors bool
}

// promptly runs a fit so that it can be cancelled even while it is setting up.
func promptly[M any](ctx context.Context, x mat.Matrix, o Options, run func(context.Context, mat.Matrix, Options) (M, error)) (M, error) {
	return fit.Promptly(ctx, fit.Large(x, o.Sources), o.Progress, func(progress func(Progress)) (M, error) {
		o.Progress = progress
		return run(ctx, x, o)
	})
}

// read checks the data and the options.
func (f *fitting) read(x mat.Matrix) (err error) {
	named, _ := f.Start.(check.Named)
	if x, f.names, err = check.Continuing(x, named); err != nil {
		return err
	}
	if f.rows, err = check.Rows(x, f.Weights); err != nil {
		return err
	}
	if err := cmp.Or(f.check(), f.readStart(), f.checkObjective()); err != nil {
		return err
	}
	return f.countSources()
}

// prepare sets aside outlying rows, whitens the rest, chooses the method, and
// states the fit in whitened coordinates. The model's approximate method is given.
func (f *fitting) prepare(ctx context.Context, approximate Method) (p fit.Problem, err error) {
	large := fit.LargeSize(f.rows.N, f.rows.M, f.Sources)
	dependent := f.Prior != nil && !f.Prior.Independent()
	kept, err := screen.Rows(ctx, f.rows, screen.Options{Sources: f.Sources, Dependent: dependent, KeepAll: f.KeepAll})
	if err != nil {
		return p, err
	}
	if ctx.Err() != nil && large {
		return p, fit.Unstarted(ctx)
	}
	f.rows, f.frame, f.setAside = kept.Rows, kept.Frame, kept.SetAside
	f.Sources = cmp.Or(f.Sources, f.frame.Rank)
	if f.Hold.Mean {
		f.frame = f.frame.At(f.start.mean)
	}
	if err := f.chooseMethod(approximate); err != nil {
		return p, err
	}
	if err := f.shapeNoise(ctx); err != nil {
		return p, err
	}
	f.centreOnPeak()
	return f.problem()
}

func (f *fitting) chooseMethod(approximate Method) (err error) {
	_, r := f.frame.Dims()
	_, independent := f.Prior.(*IMoG)
	terms := math.Exp2(float64(f.Sources)) // a learned prior starts with two components for each source
	if f.Objective == ScoreMatching {
		terms = math.Pow(scorefit.Components, float64(f.Sources))
	}
	if prior := f.startingPrior(); prior != nil {
		terms = prior.factored().Terms()
	}
	f.Method, err = f.Method.resolve(approximate, structure{
		independent: independent || f.Prior == nil, noisy: f.NoiseVariance > 0 || f.LearnNoise,
		square: r == f.Sources, affordable: terms <= exactfit.Affordable,
	})
	if err == nil && f.Time == TimeAlways && !f.canUseTime() {
		return errors.New("option TimeAlways needs a noiseless fit with learned priors, no more sources than the rank, and nothing held")
	}
	return err
}

// startingPrior returns the given prior, or Start's if one can be learned from it, or nil.
func (f *fitting) startingPrior() Prior {
	if _, ok := f.start.prior.(*IMoG); ok && f.Prior == nil {
		return f.start.prior
	}
	return f.Prior
}

// centreOnPeak moves the centre from the data's mean to their peak, if that is
// sharp enough to locate it better and a prior is to be learned by the exact sum.
func (f *fitting) centreOnPeak() {
	if f.Method != ExactSum || f.Prior != nil || f.Hold.Mean {
		return
	}
	if peak := exactfit.SharpPeak(f.frame.View(f.rows)); peak != nil {
		f.frame = f.frame.CentredOn(mat.NewVecDense(len(peak), peak))
	}
}

func (f *fitting) problem() (p fit.Problem, err error) {
	p = fit.Problem{Control: f.control(), Sources: f.Sources, HoldPriors: f.Prior != nil, Held: f.Hold.Sources, NoiseShape: f.frame.NoiseShape()}
	if f.Progress != nil {
		p.Progress = func(report Progress) {
			report.Score += f.frame.LogJacobian
			f.Progress(report)
		}
	}
	if prior, ok := f.startingPrior().(*IMoG); ok {
		p.Priors = prior.sources
	}
	if f.Start != nil {
		if p.Start, err = f.start.White(f.role, f.frame); err != nil {
			return p, err
		}
	}
	// The other methods read the rows in place, so a whitened copy would only take memory.
	if p.Data = f.frame.View(occupied(f.rows)); f.Method == ExactSum {
		p.Data = p.Data.Pack()
	}
	return p, nil
}

// occupied drops the rows of weight 0 if they are the majority, since the
// engines' subsamples would then be mostly empty. One stays after each long run
// of the others, so that a fit which uses time sees the gap.
func occupied(rows block.Rows) block.Rows {
	const longRun = 32
	n := floats.Count(func(w float64) bool { return w > 0 }, rows.Weights)
	if rows.Weights == nil || 2*n >= rows.N {
		return rows
	}
	kept := block.Rows{Data: make([]float64, 0, (n+n/longRun)*rows.M), M: rows.M, Stride: rows.M}
	run := 0
	for t, w := range rows.Weights {
		if w > 0 || run >= longRun {
			kept.Data, kept.Weights, kept.N = append(kept.Data, rows.Row(t)...), append(kept.Weights, w), kept.N+1
		}
		if run++; w == 0 {
			run = 0
		}
	}
	return kept
}

// absorbsPriorMean reports whether the model's mean must make up for that of
// a given prior. The data are centred, but the prior need not be.
func (f *fitting) absorbsPriorMean() bool {
	_, independent := f.Prior.(*IMoG)
	return independent && !f.Hold.Mean
}

// centrePriors gives the problem's priors mean zero. The method model undoes it.
func (f *fitting) centrePriors(p *fit.Problem) {
	f.centredPriors, p.Priors = true, f.Prior.Marginals()
	for i, prior := range p.Priors {
		p.Priors[i] = prior.Affine(1, -prior.Mean())
	}
}

// given returns the prior that the exact sum holds, or nil if it learns one.
func (f *fitting) given(p fit.Problem) exact.Prior {
	switch {
	case !p.HoldPriors:
		return nil
	case p.Priors != nil:
		return exact.Independent(p.Priors)
	}
	return f.Prior.factored()
}

// shapeNoise gives the frame the ratios of the channels' noise variances, if they
// differ. Outside a subspace they are final; otherwise they are the fit's start.
func (f *fitting) shapeNoise(ctx context.Context) (err error) {
	var ratios []float64
	if f.NoiseVariance == f.start.noise {
		ratios = f.start.noiseRatios
	}
	if !f.UnevenNoise && ratios == nil {
		return nil
	}
	_, r := f.frame.Dims()
	switch {
	case r < f.frame.Rank:
		if f.UnevenNoise {
			ratios = nil
		}
		f.frame, err = subspace.Factors(ctx, f.frame, f.rows, ratios)
		return err
	case f.UnevenNoise && !f.LearnNoise:
		return errors.New("option UnevenNoise needs LearnNoise, or fewer Sources than the rank")
	case f.UnevenNoise && f.Method != ExactSum:
		return errors.New("option UnevenNoise needs the exact sum, or fewer Sources than the rank; try fewer Sources")
	case ratios == nil: // in proportion to the channels' variances, so that their units do not matter
		for j := range f.frame.Mean {
			ratios = append(ratios, floats.Dot(f.frame.Back.RawRowView(j), f.frame.Back.RawRowView(j)))
		}
	}
	f.frame = f.frame.WithNoise(ratios)
	return nil
}
