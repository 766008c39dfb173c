package squarefit

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/pkg/mogica/internal/block"
	"github.com/mogica/mogica/pkg/mogica/internal/fit"
	"github.com/mogica/mogica/pkg/mogica/internal/ica/square"
	"github.com/mogica/mogica/pkg/mogica/internal/linalg"
	"github.com/mogica/mogica/pkg/mogica/internal/simd"
	"github.com/mogica/mogica/pkg/mogica/internal/source/scalar"
)

// FIR has a causal filter for each source, which gives e_i(t) = Σ_k Taps[i][k]·y_i(t − k).
type FIR struct {
	Taps [][]float64
	// Powers has the mean square of what filter i makes of source j. Its diagonal is at most about 1.
	Powers *mat.Dense
	// Noise is a variance of white noise in each source, below which the priors resolve nothing.
	Noise float64
}

// Apply filters each row of the block y in place.
// The first lanes lack their past, and must have weight 0.
func (f *FIR) Apply(y []float64) { f.convolve(y, true) }

// adjoint is Apply with time reversed, which takes a gradient in e to one in y.
func (f *FIR) adjoint(psi []float64) { f.convolve(psi, false) }

// convolve takes four taps at a time, from a copy of the row between two margins of zeros.
func (f *FIR) convolve(y []float64, causal bool) {
	var padded [3 * simd.Width]float64
	for i, taps := range f.Taps {
		row := simd.Row(y, i)
		copy(padded[simd.Width:], row)
		clear(row)
		for k := 0; k < len(taps); k += 4 {
			var four [4]float64
			copy(four[:], taps[k:])
			first := simd.Width + k
			if causal {
				slices.Reverse(four[:])
				first = simd.Width - k - 3
			}
			simd.AddFourRows(row, padded[first:], four[:], 1)
		}
	}
}

// Series is whitened data in which each block holds consecutive rows. On it, the
// priors can describe filtered sources, with the likelihood
//
//	ln|det W| + Σ_i (ln Taps[i][0] + mean ln p_i(e_i)).
type Series struct{ s *sample }

// NewSeries returns a series with a copy of the data.
func NewSeries(data *block.Data) Series {
	view := newSample(data)
	view.detectRounding()
	packed := newSample(data.Pack())
	packed.rounding = view.rounding
	return Series{packed}
}

// Data returns the samples.
func (r Series) Data() *block.Data { return r.s.data }

// Filtered is a model of a series. A nil FIR leaves the sources as they are.
type Filtered struct {
	stage *stage
	model *model
}

// Learn returns the model with the filters w, at unit length, and priors fitted
// to them. Those start from the priors of previous, which may be nil.
func (r Series) Learn(ctx context.Context, w *mat.Dense, fir *FIR, previous *Filtered) *Filtered {
	s := *r.s
	s.fir = fir
	var priors []scalar.Mixture
	if previous != nil {
		priors = previous.model.priors
	}
	f := &Filtered{(&fitter{form: square.ML{}, held: make([]bool, s.dim())}).roughStage(&s, true), newModel(mat.DenseCopyOf(w), priors)}
	f.stage.learnPriors(ctx, f.model)
	return f
}

// On returns the same model of another series.
func (f *Filtered) On(r Series) *Filtered {
	s, stage, m := *r.s, *f.stage, *f.model
	s.fir, stage.sample, stage.trace = f.stage.fir, &s, nil
	return &Filtered{&stage, &m}
}

// W returns the unmixing matrix, which the caller must not change.
func (f *Filtered) W() *mat.Dense { return f.model.w }

// Priors returns the densities of the filtered sources, which the caller must not change.
func (f *Filtered) Priors() []scalar.Mixture { return f.model.priors }

// Ascend takes a few steps in W, with the priors and the FIR fixed. It returns the gain in log-likelihood, in nats.
func (f *Filtered) Ascend(ctx context.Context) float64 {
	f.stage.Tol = defaultTol(f.stage.sample)
	from, to, _ := f.stage.ascend(ctx, f.model, f.stage.densities(f.model), roundLength(1))
	if to == nil {
		return 0
	}
	return (to.value - from.value) * f.stage.count
}

// Dispersions returns, for each pair of the sources w·z, filtered unless fir is nil, the χ² statistic of their dependence
// within a row, for each degree of freedom. It is about 1 if sources and rows are independent. The diagonal is zero.
func Dispersions(ctx context.Context, data *block.Data, w *mat.Dense, fir *FIR) *mat.SymDense {
	s := newSample(data)
	s.fir = fir
	statistic, pairs := dependenceStatistic(ctx, s, w), mat.NewSymDense(data.Dim(), nil)
	for i := range data.Dim() {
		for j := range i {
			pairs.SetSym(i, j, statistic(i, j)/(dependenceFeatures*dependenceFeatures-1))
		}
	}
	return pairs
}

// Dispersion returns the mean of the Dispersions.
func Dispersion(ctx context.Context, data *block.Data, w *mat.Dense, fir *FIR) float64 {
	return mat.Sum(Dispersions(ctx, data, w, fir)) / float64(data.Dim()*(data.Dim()-1))
}

// Negentropies returns that of each source w·z, from a smoothed histogram.
// The sources have about unit variance. It returns zeros if ctx is cancelled.
func Negentropies(ctx context.Context, data *block.Data, w *mat.Dense) []float64 {
	s, each := newSample(data), make([]float64, data.Dim())
	p, err := s.measure(ctx, w, slices.Repeat([]square.Scorer{wideHistogram}, len(each)), false)
	if err != nil {
		return each
	}
	defer p.release()
	room := make([]float64, p.binsRoom())
	for i := range each {
		b := p.bins(room, i, 1, coarseSmoothing)
		variance := scalar.Mixture{Weights: b.Counts, Means: b.Means, Variances: b.Variances}.Variance()
		each[i] = max((math.Log(variance)+scalar.Log2Pi+1)/2-entropy(b), 0)
	}
	return each
}

// Equations returns the mean over some of the series' blocks of ψ_i(e_i) times
// source j under filter i, which the fit makes zero for i ≠ j, and the mean of
// each ψ′_i. The only error is that of ctx.
func (f *Filtered) Equations(ctx context.Context, blocks *block.Data) (means *mat.Dense, slopes []float64, err error) {
	s := newSample(blocks)
	s.fir = f.stage.fir
	p, err := s.measure(ctx, f.model.w, f.stage.densities(f.model), true)
	if err != nil {
		return nil, nil, err
	}
	for _, source := range p.summaries {
		slopes = append(slopes, source.Slope)
	}
	return linalg.Product(p.products, transpose(f.model.w)), slopes, nil
}

// Unmixing returns the filters W of a result, at unit length.
func Unmixing(r fit.Result, form square.Form) *mat.Dense {
	w := form.Convert(r.Directions.T())
	normalise(w)
	return w
}

// Moved returns a fit of p, whose data are centred, with its filters replaced by w
// and its priors learned again. That counts as one more iteration. It reports false
// if w is singular or ctx is cancelled.
func Moved(ctx context.Context, p fit.Problem, form square.Form, r fit.Result, w *mat.Dense) (fit.Result, bool) {
	f, m := newFitter(p, form), newModel(mat.DenseCopyOf(w), nil)
	f.roughStage(f.all.draw(10_000), true).learnPriors(ctx, m)
	if f.finalStage(f.all, true).learnPriors(ctx, m) == nil {
		return r, false
	}
	f.restore(m, f.all, nil)
	directions, status := form.Convert(m.w), r.Status.Clone()
	if directions == nil {
		return r, false
	}
	status.Trace = append(status.Trace, status.Score)
	moved := fit.Result{Directions: transpose(directions), Priors: m.priors, Status: status}
	Rescore(&moved, p.Data, m.w)
	return moved, true
}
