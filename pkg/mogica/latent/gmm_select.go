package latent

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/pkg/mogica/internal/check"
)

// SelectOptions are the settings of SelectGMM. Those without a comment are as in
// [GMMOptions], and apply to each fit.
type SelectOptions struct {
	// Components lists the sizes to try. If it is nil, each family grows from one
	// component until three more in a row have not improved its BIC, up to 32.
	Components []int
	Families   []Family // nil means all five

	Weights     []float64
	Starts      int
	Seed        uint64
	MaxIter     int
	Tol         float64
	MinVariance float64
	Progress    func(Progress)
}

// Candidate is one row of the table that SelectGMM chooses from.
type Candidate struct {
	Family        Family
	Components    int
	Parameters    int
	LogLikelihood float64 // the total over the rows
	BIC           float64 // −2·LogLikelihood + Parameters·ln N; lower is better
	Converged     bool
	Collapsed     bool // a component has no width in some direction, so the BIC means little
	Model         *GMM
}

// SelectGMM fits mixtures of several sizes and families. It returns the one with
// the lowest BIC, and all the candidates from best to worst. Those with a
// collapsed component come last. Row weights count as repeats, so N is their sum.
//
// If some columns determine others, only the Full and Tied families can tell,
// and the others are not tried beside them.
func SelectGMM(ctx context.Context, x mat.Matrix, o SelectOptions) (*GMM, []Candidate, error) {
	families := o.Families
	if len(families) == 0 {
		families = []Family{Full, Tied, Diagonal, Spherical, SharedSpherical}
	}
	base, err := GMMOptions{Starts: o.Starts, Seed: o.Seed, MaxIter: o.MaxIter, Tol: o.Tol, MinVariance: o.MinVariance, Progress: o.Progress}.checked()
	for _, family := range families {
		err = cmp.Or(err, family.check())
	}
	if len(o.Components) > 0 && slices.Min(o.Components) < 1 {
		err = fmt.Errorf("option Components lists %d; each size must be positive", slices.Min(o.Components))
	}
	if err != nil {
		return nil, nil, err
	}
	t, err := readTable(x, o.Weights, needs{tall: true, covariance: slices.ContainsFunc(families, Family.dense)})
	if err != nil {
		return nil, nil, err
	}
	if f, err := newMixtureFitter(t, Full, 0); err == nil && len(zeros(f.floors)) > len(t.constant()) {
		families = slices.DeleteFunc(slices.Clone(families), func(f Family) bool { return !f.dense() })
	}
	best, candidates, err := chooseGMM(ctx, t, o.Components, families, base)
	if best != nil {
		aside := rowsAt(x, best.notes.points)
		for _, c := range candidates {
			c.Model.notes.SetAside = aside
		}
	}
	return best, candidates, err
}

// chooseGMM is SelectGMM for checked options. Likelihoods compare only on the
// same rows, so when one fit sets points aside, all begin again without them.
func chooseGMM(ctx context.Context, t *table, sizes []int, families []Family, o GMMOptions) (*GMM, []Candidate, error) {
	var aside [][]float64
	var candidates []Candidate
	for i := 0; i < len(families) && (ctx.Err() == nil || candidates == nil); i++ {
		o.Family = families[i]
		found, err := trySizes(ctx, t, sizes, o)
		if err != nil {
			return nil, nil, err
		}
		candidates = append(candidates, found...)
		if points := found[len(found)-1].Model.notes.points; points != nil {
			if t, err = t.without(points); err != nil {
				return nil, nil, err
			}
			aside, candidates, i = append(aside, points...), nil, -1
			o.keepAll = len(aside) >= mostSetAside
		}
	}
	for _, c := range candidates {
		c.Model.notes.points = aside
	}
	slices.SortStableFunc(candidates, compareCandidates)
	best := candidates[0].Model
	return best, candidates, cmp.Or(best.status.Err(ctx), ctx.Err())
}

func compareCandidates(a, b Candidate) int {
	switch {
	case a.Collapsed == b.Collapsed:
		return cmp.Compare(a.BIC, b.BIC)
	case a.Collapsed:
		return 1
	}
	return -1
}

// trySizes returns at least one candidate of one family. It stops after one that
// has set points aside.
func trySizes(ctx context.Context, t *table, sizes []int, o GMMOptions) ([]Candidate, error) {
	const patience, most = 3, 32
	var found []Candidate
	for i := range cmp.Or(len(sizes), most) {
		if o.Components = i + 1; len(sizes) > 0 {
			o.Components = sizes[i]
		} else if i > 0 && (i >= slices.MinFunc(found, compareCandidates).Components+patience || check.Distinct(t.Rows, i+1) != nil) {
			break
		}
		model, err := fitGMM(ctx, t, o)
		if model == nil {
			return nil, err
		}
		score, parameters := model.status.Score, model.Parameters()
		found = append(found, Candidate{
			o.Family, o.Components, parameters, score * t.total, bic(score, t.total, parameters),
			model.status.Converged, model.notes.Collapsed != nil, model,
		})
		if ctx.Err() != nil || model.notes.points != nil {
			break
		}
	}
	return found, nil
}
