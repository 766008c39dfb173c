package exactfit

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/pkg/mogica/internal/block"
	"github.com/mogica/mogica/pkg/mogica/internal/fit"
	"github.com/mogica/mogica/pkg/mogica/internal/ica/exact"
	"github.com/mogica/mogica/pkg/mogica/internal/opt"
	"github.com/mogica/mogica/pkg/mogica/internal/source/catalogue"
	"github.com/mogica/mogica/pkg/mogica/internal/source/scalar"
)

// FitML maximises the likelihood of p_A. The prior is given and held or, if given is
// nil, learned from p.Priors or from scratch. With many sparse sources, the initialiser's
// fit takes the place of the search.
func FitML(ctx context.Context, p fit.Problem, given exact.Prior, initialise Initialiser) (fit.Result, error) {
	t := newTask(p, generative{}, given)
	// The channels' noise is freed last. A variance that shrank to nothing under poor directions would not grow again.
	t.NoiseMap = nil
	small, medium := t.searchData(), t.Data.Subsample(selectSamples)
	starts := t.initialised(ctx, initialise, small)
	if t.fewPasses = starts != nil; !t.fewPasses {
		starts = t.starts(small, 1)
	}
	optima, err := t.search(ctx, starts, small, medium, t.relabellings, t.splits)
	if err != nil {
		return fit.Result{}, err
	}
	best := t.grow(ctx, medium, append(optima[:1], t.sharplyPeaked(optima[0])...)...)
	var contested []int
	best = opt.Improve(ctx, best, t.mergeMove(ctx, medium, &contested))
	t.NoiseMap = p.NoiseMap
	result, err := t.finish(ctx, best, small)
	if result.Status.Converged && t.needsCheck() {
		best.directions, best.noise, best.factors = result.Directions, result.Noise, result.NoiseFactors
		if given == nil {
			best.priors = result.Priors
		}
		contested = append(contested, t.unstable(ctx, best)...)
	}
	result.Contested = contested
	return result, err
}

// needsCheck reports whether the fit is of independent sources that overlap, and not known to be sparse.
func (t *task) needsCheck() bool {
	r := t.Data.Dim()
	return t.Sources > r && r > 1 && !t.fewPasses && (t.given == nil || t.Priors != nil)
}

// InfluencesML is the [Influences] of p_A.
func InfluencesML(ctx context.Context, p fit.Problem, given exact.Prior, batches []*block.Data) (*mat.Dense, error) {
	return newTask(p, generative{}, given).influences(ctx, batches)
}

// generative is the family of p_A, in which a source's deviation multiplies its column.
type generative struct{}

func (generative) density(t *task, c candidate) (exact.Model, error) {
	var noise *mat.SymDense
	if c.factors != nil {
		noise = mat.NewSymDense(t.Data.Dim(), nil)
		for j, factor := range c.factors {
			noise.SymRankOne(noise, c.noise*factor, t.NoiseMap.ColView(j))
		}
	} else if c.noise > 0 {
		noise = new(mat.SymDense)
		noise.ScaleSym(c.noise, t.NoiseShape)
	}
	return exact.NewML(c.directions, t.prior(c), noise)
}

func (generative) unit(deviation float64) float64 { return deviation }

// scales ends where the narrowest component has been widened to cover the data.
func (generative) scales(contrast float64, _ int) (lo, hi int) {
	return -2, 2 + int(math.Log2(contrast))
}

// sharplyPeaked returns, for data with a sharp peak, c under priors whose components
// span every size from that peak to the loudest samples. Growing one source at a
// time would let the others explain its loudest samples, and never win them back.
func (t *task) sharplyPeaked(c candidate) []candidate {
	k := min(maxComponents, int(math.Pow(maxLearnedTerms, 1/float64(t.Sources))))
	if t.given != nil || t.narrowest == usualNarrowest || t.Start != nil || k < 3 {
		return nil
	}
	c.priors, c.shifted = slices.Repeat([]scalar.Mixture{catalogue.SharplyPeaked(k, 10*t.narrowest)}, t.Sources), false
	c.directions = mat.DenseCopyOf(c.directions)
	for i := range t.Sources {
		c.directions.SetCol(i, c.column(i, 1/floats.Norm(c.column(i, 1), 2)))
	}
	return []candidate{c}
}
