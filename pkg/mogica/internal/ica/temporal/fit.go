package temporal

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/pkg/mogica/internal/block"
	"github.com/mogica/mogica/pkg/mogica/internal/fit"
	"github.com/mogica/mogica/pkg/mogica/internal/ica/square"
	"github.com/mogica/mogica/pkg/mogica/internal/ica/squarefit"
	"github.com/mogica/mogica/pkg/mogica/internal/linalg"
	"github.com/mogica/mogica/pkg/mogica/internal/parallel"
	"github.com/mogica/mogica/pkg/mogica/internal/simd"
	"github.com/mogica/mogica/pkg/mogica/internal/source/scalar"
	"github.com/mogica/mogica/pkg/mogica/internal/whiten"
)

// series is windows of whitened data, on which the models are fitted and compared.
type series struct {
	squarefit.Series
	seed   uint64
	shared []float64 // the taps of Shared

	// white is the data after that filter, and partlyWhite after one that allows for more noise.
	white, partlyWhite residuals

	// The last argument and result of autocovariances.
	lastW *mat.Dense
	last  [][]float64

	detrended bool // the baseline was removed
}

// newSeries returns the series of some windows, given any filters w of full rank.
func newSeries(ctx context.Context, windows *block.Data, w *mat.Dense, seed uint64) (*series, error) {
	const noise = 0.05
	s := &series{Series: squarefit.NewSeries(windows), seed: seed}
	covariances, count := s.autocovariances(ctx, w), s.Data().Count()
	s.shared = sharedFilter(covariances, count, 0)
	var err error
	if s.white, err = newResiduals(ctx, s.Data(), s.shared); err == nil {
		s.partlyWhite, err = newResiduals(ctx, s.Data(), sharedFilter(covariances, count, noise))
	}
	return s, err
}

// residuals are data after a filter that all the coordinates share.
type residuals struct {
	rows block.Rows
	data *block.Data // the same, centred
	cov  *mat.SymDense
}

func newResiduals(ctx context.Context, data *block.Data, taps []float64) (residuals, error) {
	rows := filtered(ctx, data, taps)
	mean, cov, err := whiten.MomentsContext(ctx, rows)
	if err != nil {
		return residuals{}, err
	}
	return residuals{rows, block.View(rows, mean, nil).Pack(), cov}, nil
}

// standardised returns the filters w, scaled to give the residuals unit variance.
func (r residuals) standardised(w *mat.Dense) *mat.Dense {
	w = mat.DenseCopyOf(w)
	for i := range r.rows.M {
		floats.Scale(1/math.Sqrt(mat.Inner(w.RowView(i), r.cov, w.RowView(i))), w.RawRowView(i))
	}
	return w
}

// filtered returns a copy of the data with the same filter applied to every coordinate of each block.
func filtered(ctx context.Context, data *block.Data, taps []float64) block.Rows {
	n, d := data.N(), data.Dim()
	rows := block.Rows{Data: make([]float64, n*d), N: n, M: d, Stride: d, Weights: make([]float64, n)}
	fir := squarefit.FIR{Taps: slices.Repeat([][]float64{taps}, d)}
	job := parallel.Job{Cost: d * len(taps), Scratch: d * simd.Width}
	_ = data.Each(ctx, job, func(w *parallel.Worker, b block.Block) { // the callers check ctx before they use a result
		y := w.Scratch[:copy(w.Scratch, b.X[:d*simd.Width])]
		fir.Apply(y)
		b.Scatter(rows.Data, d, y)
		copy(rows.Weights[b.Start:], b.Weights[:b.N])
	})
	return rows
}

// rowsFit is ICA of a changed copy of the data, in a frame of its own.
type rowsFit struct {
	frame  *whiten.Frame
	w      *mat.Dense
	priors []scalar.Mixture
}

// fitRows takes the rows singly. It reports false if they do not span the space, or the fit does not converge.
func fitRows(ctx context.Context, rows block.Rows, seed uint64) (rowsFit, bool) {
	frame, err := whiten.Data(rows, 0)
	if err != nil || frame.Rank < rows.M {
		return rowsFit{}, false
	}
	result, err := squarefit.Search(ctx, fit.Problem{Control: fit.Control{Seed: seed, MaxIter: 200}, Data: frame.View(rows), Sources: rows.M}, square.ML{})
	if err != nil || !result.Status.Converged {
		return rowsFit{}, false
	}
	return rowsFit{frame, squarefit.Unmixing(result, square.ML{}), result.Priors}, true
}

// unmixing returns the filters for the data that were copied.
func (f rowsFit) unmixing() *mat.Dense { return UnitRows(linalg.Product(f.w, f.frame.Map)) }

// restore takes candidates from the frame of f back to the data that were copied.
func (f rowsFit) restore(found []candidate) {
	for k := range found {
		found[k].w = UnitRows(linalg.Product(found[k].w, f.frame.Map))
	}
}

// UnitRows scales the filters w to unit length, in place, and returns them.
func UnitRows(w *mat.Dense) *mat.Dense {
	for i := range w.RawMatrix().Rows {
		floats.Scale(1/floats.Norm(w.RawRowView(i), 2), w.RawRowView(i))
	}
	return w
}

// maxRounds bounds the rounds of an ascent.
const maxRounds = 40

// step improves the directions of f, and reports whether they had converged.
func step(ctx context.Context, f *squarefit.Filtered) bool {
	before := f.W()
	d, _ := before.Dims()
	gain := f.Ascend(ctx)
	// Sources that can be predicted exactly go on gaining from steps too small to matter.
	return gain < 0.05*float64(d*d) || mat.EqualApprox(before, f.W(), 1e-4)
}

// ascend maximises the likelihood of Separate over the directions, and over the
// filters and priors, in turn. It reports whether they converged.
func (s *series) ascend(ctx context.Context, w *mat.Dense) (*mat.Dense, bool) {
	f, converged := s.Learn(ctx, w, s.filters(ctx, Separate, w), nil), false
	for round := 0; round < maxRounds && !converged && ctx.Err() == nil; round++ {
		converged = step(ctx, f)
		f = s.Learn(ctx, f.W(), s.filters(ctx, Separate, f.W()), f)
	}
	return f.W(), converged
}
