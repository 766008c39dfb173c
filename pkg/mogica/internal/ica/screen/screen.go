package screen

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/pkg/mogica/internal/block"
	"github.com/mogica/mogica/pkg/mogica/internal/check"
	"github.com/mogica/mogica/pkg/mogica/internal/fit"
	"github.com/mogica/mogica/pkg/mogica/internal/ica/square"
	"github.com/mogica/mogica/pkg/mogica/internal/ica/squarefit"
	"github.com/mogica/mogica/pkg/mogica/internal/linalg"
	"github.com/mogica/mogica/pkg/mogica/internal/source/scalar"
	"github.com/mogica/mogica/pkg/mogica/internal/vec"
	"github.com/mogica/mogica/pkg/mogica/internal/whiten"
)

// Result is data after screening.
type Result struct {
	Rows     block.Rows    // as [Without] returns them
	Frame    *whiten.Frame // of the rows that are kept
	SetAside []int         // in order
}

// Options describe the fit that the rows are for.
type Options struct {
	Sources   int  // 0 means the rank of the rows
	Dependent bool // whether the prior lets the sources be loud or quiet together
	KeepAll   bool
}

// square reports whether a square pilot can stand for the model, in so many dimensions.
func (o Options) square(dimensions int) bool { return !o.Dependent && o.Sources <= dimensions }

// Rows checks, screens and whitens the rows. Once ctx is cancelled it settles for a rough answer.
func Rows(ctx context.Context, rows block.Rows, o Options) (Result, error) {
	frame, err := whiten.Data(rows, o.Sources)
	// An overload can be what made the whitening fail.
	if o.KeepAll || ctx.Err() != nil || !enough(rows) || err != nil && (whiten.Check(rows) != nil || check.Finite(rows) != nil) {
		return Result{Rows: rows, Frame: frame}, err
	}
	if aside := (&screening{o, ctx, frame, rows.Weights}).find(rows); len(aside) > 0 {
		if kept, err := whiten.Data(omit(rows, aside), o.Sources); err == nil {
			return Result{Without(rows, aside, kept.Mean), kept, aside}, nil
		}
	}
	return Result{Rows: rows, Frame: frame}, err
}

// Without returns a copy of the rows in which the listed ones have weight 0 and
// the value blank, so that not even their rounding errors reach a sum.
func Without(rows block.Rows, list []int, blank []float64) block.Rows {
	if len(list) == 0 {
		return rows
	}
	out := omit(rows, list)
	out.Data, out.Stride = make([]float64, 0, rows.N*rows.M), rows.M
	for t := range rows.N {
		out.Data = append(out.Data, rows.Row(t)...)
	}
	for _, t := range list {
		copy(out.Row(t), blank)
	}
	return out
}

// omit returns the rows with the listed ones at weight 0.
func omit(rows block.Rows, lists ...[]int) block.Rows {
	if list := slices.Concat(lists...); len(list) > 0 {
		return rows.Only(vec.Complement(rows.N, list))
	}
	return rows
}

func count(rows block.Rows) float64 { return block.View(rows, nil, nil).Count() }

// screening is one call of Rows.
type screening struct {
	Options
	ctx     context.Context
	last    *whiten.Frame // the latest frame, which may be nil
	weights []float64     // of its rows
}

// frame returns the frame of some of the rows, or nil if they have none.
func (s *screening) frame(rows block.Rows) *whiten.Frame {
	if s.last == nil || !slices.Equal(rows.Weights, s.weights) {
		if s.last, s.weights = nil, rows.Weights; count(rows) > 0 {
			s.last, _ = whiten.Complete(rows)
		}
	}
	return s.last
}

// find returns the rows to set aside.
func (s *screening) find(rows block.Rows) []int {
	var padding []int
	varied, copies := rows, repeated(rows)
	// If most rows rest at one point, the others set the scale, and any second point is padding.
	if copies != nil && 2*count(rows.Only(copies)) > count(rows) {
		padding = repeated(omit(rows, copies))
		rows, varied, s.last = omit(rows, padding), omit(rows, copies, padding), nil
	}
	// Far rows would distort the quiet component's pilot, and quiet rows the background's.
	far := s.far(varied)
	if far != nil {
		copies = repeated(omit(rows, far))
	}
	quiet := s.quiet(omit(rows, far), copies)
	faults := s.background(omit(varied, quiet), far)
	if len(faults) < len(far) { // a pause may show only beside the rows that were kept
		quiet = s.quiet(omit(rows, faults), repeated(omit(rows, faults)))
	}
	return slices.Sorted(slices.Values(slices.Concat(padding, quiet, s.withNeighbours(omit(varied, quiet), faults, far))))
}

// enough reports whether there are enough rows to judge others by.
func enough(rows block.Rows) bool { return count(rows) >= float64(30+3*rows.M) }

// pilotRows is the number of rows from which a pilot can separate m channels.
func pilotRows(m int) float64 { return float64(max(8192, m*m/3)) }

// pilot fits a square model, roughly, to up to n of the rows. It returns the
// filters, from the channels to the sources, or nil if it fails.
func (s *screening) pilot(rows block.Rows, n float64) (*mat.Dense, []scalar.Mixture) {
	// Picking by weight treats a heavy row and its copies alike.
	some := block.Rows{M: rows.M, Stride: rows.M, N: int(min(n, count(rows)))}
	for _, t := range block.View(rows, nil, nil).Pick(some.N) {
		some.Data = append(some.Data, rows.Row(t)...)
	}
	frame, err := whiten.Data(some, 0)
	if err != nil || s.ctx.Err() != nil {
		return nil, nil
	}
	rough := fit.Control{MaxIter: 100, Tol: 0.02 * float64(frame.Rank*frame.Rank) / float64(some.N)}
	result, err := squarefit.Search(s.ctx, fit.Problem{Control: rough, Data: frame.View(some), Sources: frame.Rank}, square.EBM{})
	if err != nil {
		return nil, nil
	}
	return linalg.Product(result.Directions.T(), frame.Map), result.Priors
}
