package exactfit

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mogica/mogica/pkg/mogica/internal/block"
	"github.com/mogica/mogica/pkg/mogica/internal/opt"
	"github.com/mogica/mogica/pkg/mogica/internal/source/scalar"
)

const (
	// maxComponents bounds a learned source's components.
	maxComponents = 6
	// maxLearnedTerms stops the learned priors from growing until every step is slow.
	maxLearnedTerms = Affordable / 4
)

// grow converges from the best of the candidates. It then gives the sources more components, for as
// long as the BIC improves and the sum stays affordable, and frees their means if the BIC favours that.
// Components that were centred off a peak can be narrower once they are on it, so the priors then grow again.
func (t *task) grow(ctx context.Context, data *block.Data, from ...candidate) candidate {
	if t.given != nil {
		return from[0]
	}
	t.stage = "learning the prior"
	c := t.ascend(ctx, from, data, 300)[0]
	grown := opt.Improve(ctx, c, t.priorMove(ctx, data), t.meansMove(ctx, data))
	if grown.shifted && !c.shifted {
		return opt.Improve(ctx, grown, t.priorMove(ctx, data))
	}
	return grown
}

// meansMove frees the means of centred priors. It comes late, because free means
// slow every later step, and lead the growth of peaked priors to poorer optima.
func (t *task) meansMove(ctx context.Context, data *block.Data) opt.Move[candidate] {
	return opt.Move[candidate]{Tries: 1, Try: func(c candidate, _ opt.Attempt) (candidate, opt.Outcome) {
		if c.shifted {
			return c, opt.Exhausted
		}
		trials := t.screened(ctx, c, []candidate{c.withFreeMeans()}, data)
		if len(trials) == 0 {
			return c, opt.Exhausted
		}
		trial := t.ascend(ctx, trials, data, 300)[0]
		return opt.Keep(trial.merit(data.Count()) > c.merit(data.Count()), trial, c)
	}}
}

// screened returns the trials that may repay their parameters, as a few steps show, best first.
func (t *task) screened(ctx context.Context, c candidate, trials []candidate, data *block.Data) []candidate {
	n := data.Count()
	return slices.DeleteFunc(t.ascend(ctx, trials, data, 8), func(trial candidate) bool {
		return !(trial.score-c.score > (trial.penalty(n)-c.penalty(n))/4)
	})
}

// priorMove tries every enrichment that still looks promising, and keeps the best.
func (t *task) priorMove(ctx context.Context, data *block.Data) opt.Move[candidate] {
	n, open := data.Count(), make([]int, t.Sources) // the sources that may still grow
	for i := range open {
		open[i] = i
	}
	return opt.Move[candidate]{Tries: maxComponents * t.Sources, Try: func(c candidate, _ opt.Attempt) (candidate, opt.Outcome) {
		trials := t.screened(ctx, c, t.enrichments(ctx, c, open, data), data)
		if len(trials) == 0 {
			return c, opt.Exhausted
		}
		best := t.ascend(ctx, trials[:min(2, len(trials))], data, 300)[0]
		if !(best.merit(n) > c.merit(n)) {
			return c, opt.Rejected
		}
		if !t.fewPasses {
			open = slices.DeleteFunc(open, func(i int) bool {
				return !slices.ContainsFunc(trials, func(h candidate) bool { return h.priors[i].Len() > c.priors[i].Len() })
			})
		}
		return best, opt.Accepted
	}}
}

// enrichments returns c with one more component in each of the open sources.
// A task with fewPasses tries only the few that score best as they stand.
func (t *task) enrichments(ctx context.Context, c candidate, open []int, data *block.Data) []candidate {
	var divisions []candidate
	for _, i := range open {
		if k := c.priors[i].Len(); k < maxComponents && t.prior(c).Terms()*float64(k+1)/float64(k) <= maxLearnedTerms {
			divisions = append(divisions, c.divided(i)...)
		}
	}
	if t.fewPasses {
		divisions = t.promising(ctx, divisions, data, 2)
	}
	return divisions
}

// withFreeMeans returns c with its components' means free, and one of them just off zero.
// A sum of centred terms leaves out the linear features, and with them the gradient in the means.
func (c candidate) withFreeMeans() candidate {
	c.priors, c.shifted = slices.Clone(c.priors), true
	for i := range c.priors {
		c.priors[i].Means = slices.Clone(c.priors[i].Means)
		c.priors[i].Means[0] = 1e-9
	}
	return c
}

// withoutSlightMeans returns c with centred components if their means account for little of any source.
// Under two components, even those can win the search for a start with free means, which then grows badly.
func (c candidate) withoutSlightMeans() candidate {
	var centred []scalar.Mixture
	for _, prior := range c.priors {
		if !slightMeans(prior) {
			return c
		}
		centred = append(centred, scalar.Centred(prior.Weights, prior.Variances))
	}
	c.priors, c.shifted = centred, false
	return c
}

// slightMeans reports whether the components' means account for under 2% of the variance.
func slightMeans(m scalar.Mixture) bool {
	return floats.Dot(m.Weights, m.Variances) >= 0.98*m.Variance()
}

// withPrior returns c with another prior for source i.
func (c candidate) withPrior(i int, prior scalar.Mixture) candidate {
	c.priors = slices.Clone(c.priors)
	c.priors[i] = prior
	return c
}

// divided returns copies of c in which source i has its narrowest or its
// widest component divided in two, with the same mean and variance. With free means
// those divisions are mostly by position, which does nothing for a peaked source, so a bridge is tried too.
func (c candidate) divided(i int) []candidate {
	var candidates []candidate
	prior := c.priors[i]
	for _, k := range []int{floats.MinIdx(prior.Variances), floats.MaxIdx(prior.Variances)} {
		w, mu, v := prior.Weights[k]/2, prior.Means[k], prior.Variances[k]
		shift, contrast := 0.0, 0.6
		if c.shifted {
			shift, contrast, v = 0.5*math.Sqrt(v), 0.2, 0.75*v
		}
		m := scalar.Mixture{
			Weights:   append(slices.Clone(prior.Weights), w),
			Means:     append(slices.Clone(prior.Means), mu+math.Copysign(shift, mu)),
			Variances: append(slices.Clone(prior.Variances), v*(1+contrast)),
		}
		m.Weights[k], m.Means[k], m.Variances[k] = w, mu-math.Copysign(shift, mu), v*(1-contrast)
		candidates = append(candidates, c.withPrior(i, m))
	}
	if m, ok := bridged(prior); ok && c.shifted {
		candidates = append(candidates, c.withPrior(i, m))
	}
	return candidates
}

// bridged returns m with a new component in the widest gap between its variances, unless no gap is wide.
// That takes a third of the wider neighbour's weight, and the neighbour widens to keep about the same moments.
func bridged(m scalar.Mixture) (scalar.Mixture, bool) {
	order := make([]int, m.Len())
	floats.Argsort(slices.Clone(m.Variances), order)
	narrow, wide := 0, 0
	for k := range order[1:] {
		if i, j := order[k], order[k+1]; m.Variances[j]/m.Variances[i] > m.Variances[wide]/m.Variances[narrow] {
			narrow, wide = i, j
		}
	}
	if m.Variances[wide] < sparseContrast*m.Variances[narrow] {
		return m, false
	}
	m = m.Clone()
	m.Weights, m.Means = append(m.Weights, m.Weights[wide]/3), append(m.Means, m.Means[narrow])
	m.Variances = append(m.Variances, math.Sqrt(m.Variances[narrow]*m.Variances[wide]))
	m.Weights[wide] *= 2.0 / 3
	m.Means[wide] += (m.Means[wide] - m.Means[narrow]) / 2
	m.Variances[wide] *= 1.5
	return m, true
}
