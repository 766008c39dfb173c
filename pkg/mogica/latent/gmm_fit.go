package latent

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/pkg/mogica/internal/check"
	"github.com/mogica/mogica/pkg/mogica/internal/em"
	"github.com/mogica/mogica/pkg/mogica/internal/fit"
)

// GMMOptions are the settings of FitGMM.
type GMMOptions struct {
	// Components is the number of components. Zero takes it from Start, or else
	// chooses it by BIC, as SelectGMM does.
	Components int
	Family     Family      // Full by default, or that of Start
	Weights    []float64   // one for each row; nil means that all are 1
	Start      *GMM        // the model to begin from, in place of a search
	Hold       MixtureHold // the parameters of Start that stay fixed
	Starts     int         // the number of starts to search; 0 means 8, or fewer on large data in clear-cut groups
	Seed       uint64
	MaxIter    int     // 0 means 5000
	Tol        float64 // what Score may still have to gain when the fit stops; 0 means 1e-7
	// MinVariance is the least variance of a component, as a share of each
	// column's variance. Zero means 1e-14, which only keeps densities finite.
	// Where most components would agree exactly in a discrete column, the search
	// sets a floor by that column's step. About 1e-3 scores new rows better there.
	MinVariance float64
	// Plain turns acceleration off, so that the iterates are those of Step.
	Plain    bool
	Progress func(Progress)

	keepAll    bool            // set no more points aside
	partitions *partitionCache // of the table that the fit is given
}

// MixtureHold names the parameters of a mixture that EM leaves as they are.
type MixtureHold struct{ Weights, Means, Covariances bool }

func (o GMMOptions) control() fit.Control {
	return fit.Control{Seed: o.Seed, MaxIter: o.MaxIter, Tol: cmp.Or(o.Tol, 1e-7), Starts: o.Starts, Progress: o.Progress}
}

// checked returns the options with what Start implies filled in.
func (o GMMOptions) checked() (GMMOptions, error) {
	err := cmp.Or(o.control().Check(), o.Family.check(), checkComponents(o.Components, 0))
	switch {
	case err != nil:
	case !(o.MinVariance >= 0 && o.MinVariance < 1):
		err = fmt.Errorf("option MinVariance is %g; it is a share of the data's variance, from 0 up to 1", o.MinVariance)
	case o.Start == nil && o.Hold != MixtureHold{}:
		err = errHoldNeedsStart
	case o.Start == nil:
	case o.Start.Dim() == 0:
		err = errEmptyStart
	case o.Family != Full && o.Family != o.Start.Family():
		err = fmt.Errorf("option Family is %v but option Start is %v", o.Family, o.Start.Family())
	default:
		err = checkComponents(o.Components, o.Start.Components())
		o.Components, o.Family = o.Start.Components(), o.Start.Family()
	}
	return o, err
}

// FitGMM fits a mixture of Gaussians by maximum likelihood.
//
// It races several starts, on a sample if the data are large, and refines the
// best on all the rows by accelerated EM. The components of a searched fit come
// in order of falling weight.
//
// The likelihood has no upper bound, since a component can shrink onto a point
// or a plane. The search prefers any optimum without such a component; see
// [GMM.Collapsed]. A gross outlier that would take or stretch a component is left
// out of the fit, and so is a row repeated far more often than any other, such as
// padding, or one that a component shrinks onto; see [GMM.SetAside].
func FitGMM(ctx context.Context, x mat.Matrix, o GMMOptions) (*GMM, error) {
	o, err := o.checked()
	if err != nil {
		return nil, err
	}
	t, err := readTable(x, o.Weights, needs{tall: true, covariance: o.Family.dense()})
	if err != nil {
		return nil, err
	}
	var model *GMM
	if o.Components == 0 {
		model, _, err = chooseGMM(ctx, t, nil, []Family{o.Family}, o)
	} else {
		model, err = fitGMM(ctx, t, o)
	}
	if model != nil {
		model.notes.SetAside = rowsAt(x, model.notes.points)
	}
	return model, err
}

// mostSetAside bounds the number of points that a fit leaves out.
const mostSetAside = 10

// fitGMM is FitGMM for checked options with a number of components.
func fitGMM(ctx context.Context, t *table, o GMMOptions) (*GMM, error) {
	if o.Start != nil {
		if err := checkColumns(t.M, o.Start.Dim()); err != nil {
			return nil, err
		}
	}
	var aside [][]float64
	for {
		f, err := newMixtureFitter(t, o.Family, o.MinVariance)
		if err = cmp.Or(check.Distinct(t.Rows, o.Components), err); err != nil {
			return nil, err
		}
		if aside == nil {
			f.partitions = o.partitions
		}
		all := newSample(t, t.Rows, o.Family, o.Components)
		if o.Start != nil {
			return f.finish(ctx, all, f.adopt(o.Start.density.gaussians, o.Hold), o, nil)
		}
		mayTrap := !o.keepAll && len(aside) < mostSetAside
		start, trap := f.search(ctx, all, o.Components, o.control(), mayTrap)
		if trap == nil {
			model, err := f.finish(ctx, all, start, o, aside)
			if err == nil && mayTrap {
				trap = f.repeatUnder(model.density)
			}
			if trap == nil {
				return model, err
			}
		}
		aside = append(aside, trap)
		if t, err = t.without([][]float64{trap}); err != nil {
			return nil, err
		}
	}
}

// finish refines a start on all the rows, and makes the model.
func (f *mixtureFitter) finish(ctx context.Context, all *sample, start *gaussians, o GMMOptions, aside [][]float64) (*GMM, error) {
	s := f.stepper(all, o.Components)
	params, status, err := refine(ctx, s.step, f.pack(nil, start), o.control(), em.Options{Plain: o.Plain || f.jumps, Score: s.score}, unchanged)
	if err != nil {
		return nil, err
	}
	g := f.unpack(params, o.Components)
	if o.Start == nil {
		g = g.sorted()
	}
	notes := mixtureNotes{Constant: f.table.constant(), Collapsed: f.collapsed(g), points: aside}
	return &GMM{newDensity(g), notes, status}, status.Err(ctx)
}

// sorted returns the mixture with its components in order of falling weight.
// Weights that differ only by rounding go by their means.
func (g *gaussians) sorted() *gaussians {
	order := make([]int, len(g.weights))
	for k := range order {
		order[k] = k
	}
	slices.SortFunc(order, func(a, b int) int {
		return cmp.Or(cmp.Compare(float32(g.weights[b]), float32(g.weights[a])), slices.Compare(g.mean(a), g.mean(b)))
	})
	out := g.clone()
	for k, from := range order {
		out.weights[k] = g.weights[from]
		copy(out.mean(k), g.mean(from))
		copy(out.root(k), g.root(from))
	}
	return out
}
