package mogica

import (
	"context"
	"fmt"

	"github.com/mogica/mogica/pkg/mogica/internal/fit"
	"github.com/mogica/mogica/pkg/mogica/internal/ica/square"
	"github.com/mogica/mogica/pkg/mogica/internal/ica/squarefit"
	"github.com/mogica/mogica/pkg/mogica/internal/ica/temporal"
	"github.com/mogica/mogica/pkg/mogica/internal/serial"
)

// Time says whether a fit uses the order of the rows.
type Time int

const (
	// TimeAutomatic uses the order where the data favour the directions that it gives.
	TimeAutomatic Time = iota
	// TimeNever takes the rows singly, in any order.
	TimeNever
	// TimeAlways gives each source an autoregressive filter, and keeps the directions of that fit.
	TimeAlways
)

func (t Time) check() error {
	if t < TimeAutomatic || t > TimeAlways {
		return fmt.Errorf("option Time is %d; it must be TimeAutomatic, TimeNever or TimeAlways", t)
	}
	return nil
}

// UsedTime reports whether the directions were found from the order of the rows.
// The model is a density of single rows either way.
func (m *model) UsedTime() bool {
	return m.history.Model != "" || m.history.Levelled || m.history.Detrended
}

// canUseTime reports whether this is a square fit that learns its priors, mean and all its directions.
func (f *fitting) canUseTime() bool {
	return f.Method == Factorised && f.Prior == nil && !f.Hold.Mean && len(f.Hold.Sources) == 0
}

// startFromSquareFit starts an approximate fit that is square, and has no start yet,
// from the noiseless fit. That is quick, and finds sources of any shape.
func startFromSquareFit(ctx context.Context, p *fit.Problem, form square.Form) error {
	if p.Start != nil || p.Sources != p.Data.Dim() {
		return nil
	}
	noiseless := *p
	noiseless.Control, noiseless.Noise, noiseless.LearnNoise = fit.Control{Seed: p.Seed, Starts: p.Starts}, 0, false
	first, err := squarefit.Search(ctx, noiseless, form)
	p.Start, p.Priors = first.Directions, first.Priors
	return err
}

// fitSquare is the fitter of Factorised.
func (f *fitting) fitSquare(ctx context.Context, p fit.Problem) (fit.Result, error) {
	if f.isSensitive() {
		return f.fitRounded(ctx, p)
	}
	return f.fitAndRefine(ctx, p, squarefit.Fit)
}

// fitAndRefine fits the rows singly, and then refines that by their order if it may.
func (f *fitting) fitAndRefine(ctx context.Context, p fit.Problem, search func(context.Context, fit.Problem, square.Form) (fit.Result, error)) (fit.Result, error) {
	result, err := search(ctx, p, f.form)
	if err != nil || !result.Status.Converged || f.Time == TimeNever || !f.canUseTime() {
		return result, err
	}
	// A column by which a table is sorted can be predicted from the row before, although no time passes.
	if f.Time == TimeAutomatic && serial.Sorted(f.rows) {
		return result, nil
	}
	return temporal.Refine(ctx, p, f.form, result, f.Time == TimeAlways)
}
