package exactfit

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mogica/mogica/pkg/mogica/internal/block"
	"github.com/mogica/mogica/pkg/mogica/internal/fit"
	"github.com/mogica/mogica/pkg/mogica/internal/source/catalogue"
	"github.com/mogica/mogica/pkg/mogica/internal/source/scalar"
)

// Initialiser is a fitter of p_A whose cost is polynomial in the number of sources.
type Initialiser func(context.Context, fit.Problem) (fit.Result, error)

const (
	// fewSources is the most at which a search by the exact sum is quick.
	fewSources = 8
	// mostCrowded is the most sources for each channel at which an Initialiser is as sure as that search.
	mostCrowded = 2.4
	// sparseContrast is the least ratio of a sparse source's two variances.
	sparseContrast = 25
)

// initialised returns the initialiser's model as a start that needs no search. It returns
// nil unless every source came out sparse: it is less sure than the search with
// other sources, and a column that has found none of its own is not sparse either.
func (t *task) initialised(ctx context.Context, initialise Initialiser, data *block.Data) []candidate {
	if t.Sources <= fewSources || float64(t.Sources) > mostCrowded*float64(data.Dim()) {
		return nil
	}
	if t.Start != nil || t.given != nil && !exchangeable(t.Priors) {
		return nil
	}
	p := t.Problem
	p.Control, p.Priors, p.HoldPriors = fit.Control{Seed: t.Seed, Starts: t.Starts}, nil, false
	p.Progress = func(at fit.Progress) { t.Report("starting", at.Iteration, at.Score) }
	found, err := initialise(ctx, p)
	if err != nil {
		return nil // the search reports what is wrong
	}
	c := t.candidate(found.Directions, catalogue.Peaked())
	c.noise = max(c.noise, found.Noise) // one near 0 would hardly move again
	scales := t.deviations(c)
	for i, prior := range found.Priors {
		pair := twoScales(prior)
		// The pair leaves out the components' means, which must account for little.
		if !slightMeans(prior) || pair.Variances[1] < sparseContrast*pair.Variances[0] {
			return nil
		}
		ratio := math.Sqrt(pair.Variance()) / scales[i]
		c.directions.SetCol(i, c.column(i, ratio))
		if t.given == nil {
			c.priors[i] = pair.Affine(1/ratio, 0)
		}
	}
	return []candidate{t.rescaled(c, 0, data)}
}

// exchangeable reports whether the priors suit the sources in any order and with any signs.
func exchangeable(priors []scalar.Mixture) bool {
	return priors != nil && !slices.ContainsFunc(priors, func(m scalar.Mixture) bool { return !m.IsCentred() || !m.Equal(priors[0]) })
}

// twoScales merges a mixture's components, less their means, into a narrow and a
// wide one, dividing them where that loses the least likelihood.
func twoScales(m scalar.Mixture) scalar.Mixture {
	within := floats.Dot(m.Weights, m.Variances)
	best, least := scalar.Centred([]float64{0.5, 0.5}, []float64{within, within}), math.Log(within)
	for _, cut := range m.Variances {
		pair := scalar.Centred(make([]float64, 2), make([]float64, 2))
		for k, v := range m.Variances {
			side := 0
			if v > cut {
				side = 1
			}
			pair.Weights[side] += m.Weights[k]
			pair.Variances[side] += m.Weights[k] * v
		}
		floats.Div(pair.Variances, pair.Weights) // NaN, which never wins, if a side is empty
		if loss := pair.Weights[0]*math.Log(pair.Variances[0]) + pair.Weights[1]*math.Log(pair.Variances[1]); loss < least {
			best, least = pair, loss
		}
	}
	return best
}
