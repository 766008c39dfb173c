package mogica

import (
	"cmp"
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/pkg/mogica/internal/fit"
	"github.com/mogica/mogica/pkg/mogica/internal/kernel"
	"github.com/mogica/mogica/pkg/mogica/internal/scalar"
	"github.com/mogica/mogica/pkg/mogica/internal/screen"
	"github.com/mogica/mogica/pkg/mogica/internal/square"
	"github.com/mogica/mogica/pkg/mogica/internal/whiten"
)

// plain reports whether this is ordinary ICA: learned priors, no noise and no loss of dimensions.
func (f *fitting) plain() bool {
	complete := cmp.Or(f.Sources, f.frame.Rank) == f.frame.Rank
	return complete && f.Prior == nil && f.NoiseVariance == 0 && !f.LearnNoise && f.Method != ExactSum
}

// runPlain fits each screening of the rows that is worth it, which is nearly
// always one. It fits again if the best model shows some rows to be hiss.
func (f *fitting) runPlain(ctx context.Context) (*model, error) {
	var best *model
	var screening screen.Result
	for _, kept := range screen.Candidates(f.rows, f.frame) {
		m, err := f.keeping(kept).run(ctx)
		if err != nil {
			return nil, err
		}
		// A later screening keeps more rows, so it wins unless it fits clearly worse.
		if best == nil || m.history.Status.Score > best.history.Status.Score-0.02 {
			best, screening = m, kept
		}
	}
	if e, ok := best.engine.(squareEngine); ok && best.history.Status.Converged {
		if kept, found := screening.WithoutHiss(kernel.Product(best.frame.Back, e.a), kernel.Product(e.w, best.frame.Map)); found {
			return f.keeping(kept).runAfter(ctx, best)
		}
	}
	return best, nil
}

// runAfter fits the rows that are left once the hiss is gone. It returns the first
// fit, of all the rows, if what seemed hiss was a level at which the sources rest.
// Without that level they are not independent, and other directions can be more
// likely; but unlike hiss it was not what held the first fit in its place.
func (f *fitting) runAfter(ctx context.Context, first *model) (*model, error) {
	const near = 0.03
	warm := *f
	warm.Start = &ML{*first}
	if first.filter {
		warm.Start = &EBM{*first}
	}
	moved := func(m *model) float64 {
		mixing := kernel.Product(first.frame.Map, kernel.Product(m.frame.Back, m.engine.(squareEngine).a))
		index, _ := Amari(first.engine.(squareEngine).a, mixing) // both are finite and of one shape
		return index
	}
	second, err := f.run(ctx)
	if err != nil || moved(second) < near {
		return second, err
	}
	if len(second.history.Unidentified) > len(first.history.Unidentified) {
		return first, nil // the quiet stretches were all that told Gaussian sources apart
	}
	if m, err := warm.run(ctx); err == nil && m.history.Status.Converged && moved(m) < min(near, moved(second)/4) {
		return first, nil
	}
	return second, nil
}

// solveSquare fits by the factorised method.
func (f *fitting) solveSquare(ctx context.Context, p fit.Problem) (fit.Result, error) {
	result, err := square.Fit(ctx, p)
	if err != nil {
		return result, err
	}
	return result, f.readmit(&result)
}

// unscreened is the data as they came, and the groups of rows that were set aside.
type unscreened struct {
	rows   kernel.Rows
	frame  *whiten.Frame
	groups [][]int
}

// readmit extends a square fit with learned priors to the rows that were set
// aside. The directions stay, and every prior gains a component for each group.
// The sources then have mean zero and unit variance over all the rows, and an
// outlier does not swamp the score.
func (f *fitting) readmit(result *fit.Result) error {
	kept, whole := f.frame, f.whole.frame
	if _, r := whole.Dims(); f.whole.groups == nil || f.Prior != nil || r != whole.Rank || r != f.Sources {
		return nil
	}
	if f.Hold.Mean {
		whole = whole.At(kept.Mean)
	}
	_, out := maps(kept, f.filter)
	in, _ := maps(whole, f.filter)
	result.Directions = kernel.Product(in, kernel.Product(out, result.Directions))
	e, err := newSquareEngine(result.Directions, f.filter, nil)
	if err != nil {
		return err
	}
	data, filters := whole.View(f.whole.rows), kernel.Product(e.w, whole.Map)
	shift := floats.SubTo(make([]float64, len(kept.Mean)), kept.Mean, whole.Mean)
	for i, prior := range result.Priors {
		result.Priors[i] = prior.Affine(1, floats.Dot(filters.RawRowView(i), shift))
		floats.Scale(kept.View(f.rows).TotalWeight()/data.TotalWeight(), result.Priors[i].Weights)
	}
	for _, group := range f.whole.groups {
		if err := f.whole.describe(group, result.Priors, filters, whole.Mean); err != nil {
			return err
		}
	}
	for i, prior := range result.Priors {
		result.Priors[i] = square.WithMoments(prior, prior.Mean(), mat.Dot(e.w.RowView(i), e.w.RowView(i)))
	}
	score, err := square.Evaluate(context.Background(), data, e.w, result.Priors, nil)
	result.Status = square.EndingAt(result.Status, score+e.logDet)
	f.rows, f.frame, f.readmitted = f.whole.rows, whole, len(f.whole.groups)
	return err
}

// describe adds to each source's prior a component for a group of rows, where
// the sources are filters·(x − origin).
func (u unscreened) describe(group []int, priors []scalar.Mixture, filters *mat.Dense, origin []float64) error {
	only := u.rows.Only(group)
	mean, cov, err := whiten.Moments(only)
	if err != nil {
		return err
	}
	floats.Sub(mean, origin)
	all := kernel.View(u.rows, nil, nil)
	share := floats.Sum(only.Weights) / all.TotalWeight()
	for i, p := range priors {
		filter := filters.RowView(i)
		// Like a learned component, it is the narrower the more rows it holds.
		least := slices.Max(p.Variances) / (1 + share*all.Count())
		priors[i] = scalar.Mixture{
			Weights:   append(p.Weights, share),
			Means:     append(p.Means, floats.Dot(filters.RawRowView(i), mean)),
			Variances: append(p.Variances, least+max(mat.Inner(filter, cov, filter), 0)),
		}
	}
	return nil
}

// withoutReadmitted returns the priors of the rows that were not set aside.
func (m *model) withoutReadmitted(priors []scalar.Mixture) []scalar.Mixture {
	kept := make([]scalar.Mixture, len(priors))
	for i, p := range priors {
		k := min(max(p.Len()-m.history.Readmitted, 1), p.Len())
		kept[i] = scalar.Mixture{Weights: slices.Clone(p.Weights[:k]), Means: p.Means[:k], Variances: p.Variances[:k]}
		floats.Scale(1/floats.Sum(kept[i].Weights), kept[i].Weights)
	}
	return kept
}
