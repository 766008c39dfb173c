package temporal

import (
	"context"
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/pkg/mogica/internal/assign"
	"github.com/mogica/mogica/pkg/mogica/internal/block"
	"github.com/mogica/mogica/pkg/mogica/internal/fit"
	"github.com/mogica/mogica/pkg/mogica/internal/ica/square"
	"github.com/mogica/mogica/pkg/mogica/internal/ica/squarefit"
	"github.com/mogica/mogica/pkg/mogica/internal/linalg"
	"github.com/mogica/mogica/pkg/mogica/internal/parallel"
	"github.com/mogica/mogica/pkg/mogica/internal/simd"
)

// Model names the model from which a fit's directions came. Its values are saved.
type Model string

// The models, which the package comment describes.
const (
	Rows     Model = ""
	Shared   Model = "shared autoregression"
	Separate Model = "separate autoregressions"
	Lagged   Model = "lagged covariances"
)

// sampleRows returns the number of rows on which the models of d sources are first compared.
func sampleRows(d int) int { return max(10_000, 300*d) }

// Refine returns the converged fit r of p, with other directions if the order of the
// rows gives better ones, and with its Time filled in. With force their Model is Separate.
// The data of p are centred and in order, and its priors are learned.
//
// If ctx is cancelled it returns r, marked as not converged.
func Refine(ctx context.Context, p fit.Problem, form square.Form, r fit.Result, force bool) (fit.Result, error) {
	w := squarefit.Unmixing(r, form)
	data, first, levelled := p.Data, rowsFit{w: w, priors: r.Priors}, false
	if rows, ok := Levelled(ctx, data, w); ok {
		// Sources can be loud together by chance, and undoing that would not make them less dependent.
		again, ok := fitRows(ctx, rows, p.Seed)
		if ok && 1.5*squarefit.Dispersion(ctx, again.frame.View(rows), again.w, nil) < squarefit.Dispersion(ctx, data, w, nil) {
			data, first, levelled = again.frame.View(rows), again, true
		}
	}
	found, err := candidates(ctx, decimated(data), first, p.Seed, force)
	if levelled {
		first.restore(found)
	}
	moved, ok := r, true
	if err == nil && (levelled || found[0].detrended || found[0].model != Rows) {
		if p.Start != nil {
			w = squarefit.Unmixing(fit.Result{Directions: p.Start}, form)
		}
		moved, ok = squarefit.Moved(ctx, p, form, r, matched(found[0].w, w))
	}
	switch {
	case ctx.Err() != nil:
		r.Status.Converged = false
		return r, nil
	case err != nil:
		return r, err
	case !ok:
		return r, errors.New("the directions that the order of the rows gives are not linearly independent")
	}
	moved.Status.Converged, moved.Time = found[0].converged, fit.Time{Model: string(found[0].model), Levelled: levelled, Detrended: found[0].detrended}
	for _, rival := range found[1:] {
		moved.Time.Rivals = append(moved.Time.Rivals, linalg.Flat(rival.w))
	}
	return moved, nil
}

// candidates returns the best filters for the data, given a fit of their rows, and then any that are nearly as good.
func candidates(ctx context.Context, data *block.Data, first rowsFit, seed uint64, force bool) ([]candidate, error) {
	d, w, unchanged := data.Dim(), first.w, []candidate{{model: Rows, w: first.w, converged: true}}
	if d < 2 || !force && (data.N() <= maxOrder || !autocorrelated(ctx, data, w)) {
		return unchanged, nil
	}
	sample, needed := windows(data, sampleRows(d)), leastRows(d)
	if sample.TotalWeight() == 0 || sample.Count() < needed {
		if force {
			return nil, fmt.Errorf("a fit that uses time needs %g rows that each follow %d others of positive weight", needed, maxOrder)
		}
		return unchanged, nil
	}
	slow := slowShares(ctx, sample, w)
	drifting, done := !force && slow[0] > 0.15, !force && settled(ctx, sample, w, first.priors, data.Count())
	// Two sources that drift in time look dependent, if only by chance. If two that are far from Gaussian do not, the rows were drawn independently and then sorted.
	if done && !drifting || drifting && slow[1] > 0.05 && negentropy(first.priors) > 0.05 && squarefit.Dispersion(ctx, data, w, nil) < 2 {
		return unchanged, nil
	}
	s, err := newSeries(ctx, sample, w, seed)
	if err != nil || !force && !s.instantaneous(ctx, w) {
		return unchanged, err
	}
	var detrended, whole []candidate
	parallel.Both(func() {
		if drifting {
			detrended = detrendedCandidates(ctx, data, seed)
		}
	}, func() {
		if whole = []candidate{s.ofRows(ctx, w)}; !done {
			whole = s.best(ctx, data, whole[0], force)
		}
	})
	return contenders(append(detrended, whole...)), nil
}

// leastRows returns the number of rows, each with its past, that the models of d sources need.
func leastRows(d int) float64 { return float64(max(100, 10*d)) }

// detrendedCandidates returns the candidates for the data less their baseline, or nil if too little is left to fit.
func detrendedCandidates(ctx context.Context, data *block.Data, seed uint64) []candidate {
	rows := Detrended(ctx, data)
	first, ok := fitRows(ctx, rows, seed)
	if !ok {
		return nil
	}
	data = first.frame.View(rows)
	sample := windows(data, sampleRows(data.Dim()))
	if sample.TotalWeight() == 0 || sample.Count() < leastRows(data.Dim()) {
		return nil
	}
	s, err := newSeries(ctx, sample, first.w, seed)
	if err != nil {
		return nil
	}
	s.detrended = true
	found := s.best(ctx, data, s.ofRows(ctx, first.w), false)
	// Where almost nothing is left in some direction, the baseline was most likely a source.
	penalty := detrendedPenalty + 2*math.Log(max(mat.Norm(first.frame.Map, 2)/50, 1))
	for k := range found {
		found[k].detrended = true
		found[k].cost += penalty
	}
	first.restore(found)
	return found
}

// best is choose, with the winner extended from the windows of s to all the data.
func (s *series) best(ctx context.Context, data *block.Data, ofRows candidate, force bool) []candidate {
	found := s.choose(ctx, ofRows, data.Count(), force)
	if found[0].model != Rows && s.Data().N() < windowCount(data)*simd.Width {
		found[0].w = s.extend(ctx, windows(data, data.N()), found[0])
	}
	return found
}

// matched returns the filters w in the order, and with the signs, of the nearest ones in reference.
func matched(w, reference *mat.Dense) *mat.Dense {
	d, _ := w.Dims()
	cosines := linalg.Product(w, reference.T())
	var costs mat.Dense
	costs.Apply(func(_, _ int, v float64) float64 { return -math.Abs(v) }, cosines)
	out := mat.NewDense(d, d, nil)
	for i, j := range assign.Cheapest(&costs) {
		floats.ScaleTo(out.RawRowView(j), math.Copysign(1, cosines.At(i, j)), w.RawRowView(i))
	}
	return out
}
