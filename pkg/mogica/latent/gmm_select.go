package latent

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/pkg/mogica/internal/check"
	"github.com/mogica/mogica/pkg/mogica/internal/opt"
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
// collapsed component come last. Whole row weights count as repeats, so N is their sum.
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
	for o.partitions = new(partitionCache); ctx.Err() == nil || candidates == nil; {
		round := nextRound(t, sizes, families, candidates)
		if round == nil {
			break
		}
		found, err := fitRound(ctx, t, round, o)
		if err != nil {
			return nil, nil, err
		}
		candidates = append(candidates, found...)
		if points := found[len(found)-1].Model.notes.points; points != nil {
			if t, err = t.without(points); err != nil {
				return nil, nil, err
			}
			aside, candidates = append(aside, points...), nil
			o.keepAll, o.partitions = len(aside) >= mostSetAside, new(partitionCache)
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

// nextRound lists the families and sizes that must be fitted, whatever each other's
// results, after those that are done.
func nextRound(t *table, sizes []int, families []Family, done []Candidate) (round []Candidate) {
	const patience, most = 3, 32
	if len(sizes) > 0 && done != nil {
		return nil
	}
	for _, family := range families {
		for _, k := range sizes {
			round = append(round, Candidate{Family: family, Components: k})
		}
		if len(sizes) > 0 {
			continue
		}
		tried, best := 0, Candidate{Components: 1}
		for _, c := range done {
			if c.Family == family && (tried == 0 || compareCandidates(c, best) < 0) {
				best = c
			}
			if c.Family == family {
				tried = c.Components
			}
		}
		for k := tried + 1; k <= min(best.Components+patience, most) && (k == 1 || check.Distinct(t.Rows, k) == nil); k++ {
			round = append(round, Candidate{Family: family, Components: k})
		}
	}
	return round
}

// fitRound fits the candidates in parallel, or in turn if they report progress. It
// returns at least one, and none after the first that sets points aside.
func fitRound(ctx context.Context, t *table, round []Candidate, o GMMOptions) ([]Candidate, error) {
	errs, ended := make([]error, len(round)), make([]atomic.Bool, len(round))
	fitOne := func(i int) {
		for j := range i {
			if ended[j].Load() || ctx.Err() != nil {
				return
			}
		}
		errs[i] = round[i].fit(ctx, t, o)
		ended[i].Store(errs[i] != nil || round[i].Model.notes.points != nil)
	}
	if o.Progress == nil {
		opt.Each(len(round), fitOne)
	} else {
		for i := range round {
			fitOne(i)
		}
	}
	for i, c := range round {
		switch {
		case c.Model == nil:
			return round[:i], errs[i]
		case ended[i].Load():
			return round[:i+1], nil
		}
	}
	return round, nil
}

// fit fills in a candidate that has its family and size. Stopping early is no error.
func (c *Candidate) fit(ctx context.Context, t *table, o GMMOptions) error {
	o.Family, o.Components = c.Family, c.Components
	model, err := fitGMM(ctx, t, o)
	if model == nil {
		return err
	}
	score, parameters := model.status.Score, model.Parameters()
	*c = Candidate{
		o.Family, o.Components, parameters, score * t.total, bic(score, t.count(), parameters),
		model.status.Converged, model.notes.Collapsed != nil, model,
	}
	return nil
}
