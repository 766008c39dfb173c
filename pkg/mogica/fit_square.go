package mogica

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/pkg/mogica/internal/fit"
	"github.com/mogica/mogica/pkg/mogica/internal/ica/square"
	"github.com/mogica/mogica/pkg/mogica/internal/ica/squarefit"
	"github.com/mogica/mogica/pkg/mogica/internal/ica/temporal"
	"github.com/mogica/mogica/pkg/mogica/internal/linalg"
	"github.com/mogica/mogica/pkg/mogica/internal/parallel"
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

// fitSquare is the fitter of Factorised. It fits the rows singly, refines that by their order if it
// may, and returns what finish makes of the result. It may call finish twice, but not at the same time.
func fitSquare[M any](ctx context.Context, f *fitting, p fit.Problem, finish func(fit.Result) (M, error)) (m M, err error) {
	seen, back := f.rounded(p)
	first, err := squarefit.Search(ctx, seen, f.form)
	if err != nil {
		return m, err
	}
	conclude := func(r fit.Result) (M, error) { return finish(f.scored(r, p, back)) }
	// A column by which a table is sorted can be predicted from the row before, although no time passes.
	if !first.Status.Converged || f.Time == TimeNever || !f.canUseTime() || f.Time == TimeAutomatic && serial.Sorted(f.rows) {
		return conclude(first)
	}
	var refined fit.Result
	var failed error
	refine := func() { refined, failed = temporal.Refine(ctx, seen, f.form, first, f.Time == TimeAlways) }
	// With few values neither step fills the cores, so the fit is concluded as it stands while the order is tested.
	const few = 1 << 18
	if f.rows.N*f.rows.M > few {
		refine()
	} else if parallel.Both(func() { m, err = conclude(first) }, refine); failed == nil && reflect.DeepEqual(refined, first) {
		return m, err
	}
	if failed != nil {
		return *new(M), failed
	}
	return conclude(refined)
}

// scored returns a copy of a search's result, with its exact score on the data of p. Unless
// back is nil, it takes the filters of the rows that the search saw to those data.
func (f *fitting) scored(r fit.Result, p fit.Problem, back *mat.Dense) fit.Result {
	r.Directions, r.Status = mat.DenseCopyOf(r.Directions), r.Status.Clone()
	w := f.form.Convert(r.Directions.T())
	if back != nil {
		// They must give unit variance there.
		w = temporal.UnitRows(linalg.Product(w, back))
		r.Directions = f.form.Convert(w.T()) // w is nearly a rotation of the filters found, so it has an inverse
		r.Time.Rivals = slices.Clone(r.Time.Rivals)
		for k, rival := range r.Time.Rivals {
			r.Time.Rivals[k] = linalg.Flat(linalg.Product(mat.NewDense(p.Sources, p.Sources, rival), back))
		}
	}
	squarefit.Rescore(&r, p.Data, w)
	return r
}
