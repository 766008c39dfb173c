package mogica

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/pkg/mogica/internal/block"
	"github.com/mogica/mogica/pkg/mogica/internal/ica/square"
	"github.com/mogica/mogica/pkg/mogica/internal/ica/squarefit"
	"github.com/mogica/mogica/pkg/mogica/internal/ica/temporal"
	"github.com/mogica/mogica/pkg/mogica/internal/ica/uncertainty"
	"github.com/mogica/mogica/pkg/mogica/internal/linalg"
	"github.com/mogica/mogica/pkg/mogica/internal/serial"
	"github.com/mogica/mogica/pkg/mogica/internal/whiten"
)

// A resolver lists the sources about which count rows, like those of the sample, say
// too little. Each model has its own, for the methods other than Factorised.
type resolver func(ctx context.Context, sample *block.Data, count float64) ([]int, error)

// examine records the doubts about a fit to the rows, which are in their own
// order. If ctx is cancelled first, the model stays unexamined.
func (m *model) examine(ctx context.Context, rows block.Rows, unresolved resolver) {
	findings, err := m.findings(ctx, rows, unresolved)
	if err != nil {
		return
	}
	h := &m.history
	h.Examined, h.Findings, h.Unidentified = true, nil, nil
	for _, f := range findings {
		f.Sources = slices.DeleteFunc(f.Sources, func(i int) bool { return slices.Contains(h.Held, i) || slices.Contains(h.Unidentified, i) })
		if len(f.Sources) == 0 {
			continue
		}
		if h.Findings = append(h.Findings, f); f.Cause != DependentSources {
			h.Unidentified = append(h.Unidentified, f.Sources...)
		}
	}
	slices.Sort(h.Unidentified)
}

func (m *model) findings(ctx context.Context, rows block.Rows, resolve resolver) ([]finding, error) {
	if m.method == Factorised {
		fitted, _, err := m.fitted(ctx, rows)
		if err != nil {
			return nil, err
		}
		d, err := fitted.Doubts(ctx)
		if m.history.Detrended { // the rows are too few because so much of the signal was in its baseline
			d.Drifting, d.FewRows = slices.Sorted(slices.Values(append(d.Drifting, d.FewRows...))), nil
		}
		return []finding{
			{SlowSources, d.Drifting}, {GaussianSources, d.Gaussian}, {RepeatedRows, d.Correlated}, {FewRows, d.FewRows}, {DependentSources, d.Dependent},
		}, err
	}
	prior, ok := m.prior.(*IMoG)
	if !ok {
		return nil, nil
	}
	r, d := m.white.Dims()
	data := m.shared.Frame.View(rows)
	count, copies := data.Count(), float64(serial.Copies(rows))
	learnedFrom := math.Inf(1)
	if m.history.LearnedPrior {
		learnedFrom = count
	}
	informative := count / copies
	if m.method.approximate() {
		informative = min(informative, 1000*float64(r)) // more rows do not remove the approximation's own error
	}
	unresolved, err := resolve(ctx, data.Select(data.Pick(min(data.N(), 2048)), nil), informative)
	gaussian := []finding{
		{GaussianSources, square.Gaussian(prior.sources, learnedFrom)},
		{RepeatedRows, square.Gaussian(prior.sources, learnedFrom/copies)},
	}
	if d > r { // then the likelier cause of shapeless sources is their number
		return append([]finding{{UnresolvedSources, unresolved}}, gaussian...), err
	}
	return append(gaussian, finding{FewRows, unresolved}), err
}

// fitted pairs a square model with the rows that gave its directions. It also returns the map that takes those to the data's units.
func (m *model) fitted(ctx context.Context, rows block.Rows) (f uncertainty.Fitted, toData mat.Matrix, err error) {
	h, frame := &m.history, &m.shared.Frame
	f = uncertainty.Fitted{Rows: rows, Frame: frame, W: m.unmixing, Priors: m.withoutReadmitted(m.prior.Marginals()), Learned: h.LearnedPrior}
	toData = m.shared.Role.Out(frame)
	if len(f.Priors) > 1 && serial.Sorted(rows) {
		f.Dispersion = squarefit.Dispersion(ctx, frame.View(rows), f.W, nil)
	}
	if h.Rivals != nil {
		biases, err := temporal.Disagreement(f.W, h.Rivals)
		if err != nil {
			return f, nil, err
		}
		f.Biases = append(f.Biases, biases)
	}
	// moveTo replaces the rows by a changed copy of them, which is in their frame.
	moveTo := func(changed block.Rows) {
		if f.Frame, err = whiten.Complete(changed); err == nil {
			f.Rows, f.W = changed, temporal.UnitRows(linalg.Product(f.W, f.Frame.Back))
			f.Priors = squarefit.NewSeries(f.Frame.View(changed)).Learn(ctx, f.W, nil, nil).Priors()
			toData = linalg.Product(toData, m.shared.Role.Out(f.Frame))
		}
	}
	if h.Levelled {
		if levelled, ok := temporal.Levelled(ctx, frame.View(occupied(rows)), f.W); ok {
			moveTo(levelled)
		}
	}
	if h.Detrended && err == nil {
		moveTo(temporal.Detrended(ctx, f.Frame.View(occupied(f.Rows))))
	}
	if err != nil {
		return f, nil, cmp.Or(ctx.Err(), err)
	}
	if h.Model != "" {
		var e temporal.Errors
		e, err = temporal.MixingErrors(ctx, f.Frame.View(occupied(f.Rows)), f.W, temporal.Model(h.Model))
		f.Variances, f.Biases, f.Dispersions = e.Variances, append(f.Biases, e.Biases), e.Dispersions
	}
	return f, toData, err
}
