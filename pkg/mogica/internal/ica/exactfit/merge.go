package exactfit

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mogica/mogica/pkg/mogica/internal/block"
	"github.com/mogica/mogica/pkg/mogica/internal/fit"
	"github.com/mogica/mogica/pkg/mogica/internal/opt"
	"github.com/mogica/mogica/pkg/mogica/internal/pairing"
	"github.com/mogica/mogica/pkg/mogica/internal/source/catalogue"
	"github.com/mogica/mogica/pkg/mogica/internal/source/scalar"
)

const (
	// nearlyParallel is the angle within which two whitened columns may share one source.
	nearlyParallel = 15 * math.Pi / 180
	// roughlyParallel is that angle for a source that two centred components do not describe, since it
	// gains far more from a second column.
	roughlyParallel = 35 * math.Pi / 180
	// sameColumn is the angle within which two optima agree about a column.
	sameColumn = 10 * math.Pi / 180
	// decisive is the lead in log-likelihood, over all the samples, that rules out a rival optimum.
	decisive = 5
)

// mergeMove is the merge of split-and-merge EM, for p_A with learned priors. Two parallel columns add
// their sources, so together they describe a flat or skewed source better than a prior of two components
// can. That outweighs a faint source, which is left with no column. The move gives the pair's sum one column
// and a richer prior, and tries the freed column beside each of the others.
//
// It compares by the AIC. The number of sources is given, and the BIC would rather leave one out than pay
// for the richer prior. It stores the columns that an optimum nearly as good puts elsewhere in contested.
func (t *task) mergeMove(ctx context.Context, data *block.Data, contested *[]int) opt.Move[candidate] {
	rng, n := fit.Rand(t.Seed, -2), data.Count()
	aic := func(c candidate) float64 { return n*c.score - float64(c.parameters()) }
	return opt.Move[candidate]{Tries: t.Sources, Try: func(c candidate, _ opt.Attempt) (candidate, opt.Outcome) {
		if t.given != nil || t.Start != nil || t.Sources <= data.Dim() || data.Dim() == 1 {
			return c, opt.Exhausted
		}
		kept, freed, angle := c.closestColumns()
		merged := c.merged(kept, freed)
		simple := func(i int) bool { return c.priors[i].Len() <= 2 && slightMeans(c.priors[i]) }
		if angle > roughlyParallel || angle > nearlyParallel && simple(kept) && simple(freed) || t.prior(merged).Terms() > maxLearnedTerms {
			return c, opt.Exhausted
		}
		trials := t.ascend(ctx, merged.placements(freed, randomVector(data.Dim(), 1, rng)), data, 20)
		optima := append(t.ascend(ctx, trials[:3], data, 150), c)
		best := slices.MaxFunc(optima, func(a, b candidate) int { return cmp.Compare(aic(a), aic(b)) })
		better := aic(best) > aic(c)+1 && ctx.Err() == nil
		if !better {
			best = c
		}
		rivals := slices.DeleteFunc(optima, func(rival candidate) bool { // idle components do not rule one out
			return !(min(aic(best)-aic(rival), n*(best.score-rival.score)) < decisive)
		})
		if *contested = best.movedIn(rivals); better {
			return t.grow(ctx, data, best), opt.Accepted
		}
		if len(rivals) > 1 && angle <= nearlyParallel { // one column does about as well as the pair, so either may be idle
			*contested = append(*contested, kept, freed)
		}
		return c, opt.Rejected
	}}
}

// closestColumns returns the two columns with the least angle between them, and that angle.
func (c candidate) closestColumns() (first, second int, angle float64) {
	greatest := -1.0
	for i := range c.priors {
		for j := range i {
			u, v := c.column(i, 1), c.column(j, 1)
			if cosine := math.Abs(floats.Dot(u, v)) / (floats.Norm(u, 2) * floats.Norm(v, 2)); cosine > greatest {
				first, second, greatest = j, i, cosine
			}
		}
	}
	return first, second, math.Acos(min(greatest, 1))
}

// merged returns c with the sum of two sources in the kept column, and a peaked prior for the freed one.
func (c candidate) merged(kept, freed int) candidate {
	p, q := c.priors[kept], c.priors[freed]
	u, v := c.column(kept, 1), c.column(freed, 1)
	line := floats.ScaleTo(make([]float64, len(u)), p.Variance()*floats.Norm(u, 2), u)
	floats.AddScaled(line, math.Copysign(q.Variance()*floats.Norm(v, 2), floats.Dot(u, v)), v)
	floats.Scale(1/floats.Norm(line, 2), line)
	sum := convolved(p.Affine(floats.Dot(u, line), 0), q.Affine(floats.Dot(v, line), 0))
	deviation := math.Sqrt(sum.Variance())
	floats.Scale(deviation, line)
	c = c.withColumns(kept, line, kept, line)
	c.priors = slices.Clone(c.priors)
	c.priors[kept] = reduced(sum, min(maxComponents, p.Len()+q.Len())).Affine(1/deviation, 0)
	c.priors[freed] = catalogue.Peaked()
	return c
}

// placements returns copies of c with the freed column, made faint, 35° to either
// side of each other column. The vector across chooses the plane of the turn.
func (c candidate) placements(freed int, across []float64) (candidates []candidate) {
	const length, turn = 0.4, 35 * math.Pi / 180
	for j := range c.priors {
		if j == freed {
			continue
		}
		u := c.column(j, 1/floats.Norm(c.column(j, 1), 2))
		normal := floats.AddScaledTo(make([]float64, len(u)), across, -floats.Dot(across, u), u)
		for _, side := range []float64{-1, 1} {
			v := floats.ScaleTo(make([]float64, len(u)), length*math.Cos(turn), u)
			floats.AddScaled(v, side*length*math.Sin(turn)/floats.Norm(normal, 2), normal)
			candidates = append(candidates, c.withColumns(freed, v, freed, v))
		}
	}
	return candidates
}

// movedIn lists the columns of c that have no counterpart in one of the rivals, some more than once.
func (c candidate) movedIn(rivals []candidate) (columns []int) {
	for _, rival := range rivals {
		// The square root leaves the columns that agree paired, where a plain sum of angles could shift them all.
		pairs, err := pairing.Best(c.directions, rival.directions, false, math.Sqrt)
		if err != nil {
			continue // a rival with a column of zeros has no directions to compare
		}
		for i, cost := range pairs.Costs {
			if cost*cost > sameColumn {
				columns = append(columns, i)
			}
		}
	}
	return columns
}

// convolved returns the density of the sum of two independent sources.
func convolved(p, q scalar.Mixture) (sum scalar.Mixture) {
	for i := range p.Len() {
		for j := range q.Len() {
			sum.Weights = append(sum.Weights, p.Weights[i]*q.Weights[j])
			sum.Means = append(sum.Means, p.Means[i]+q.Means[j])
			sum.Variances = append(sum.Variances, p.Variances[i]+q.Variances[j])
		}
	}
	return sum
}

// reduced returns m with k components and the same mean and variance. It merges
// the pairs that cost least by the bound on the divergence of Runnalls (2007).
func reduced(m scalar.Mixture, k int) scalar.Mixture {
	for m.Len() > k {
		var best scalar.Mixture
		least := math.Inf(1)
		for i := range m.Len() {
			for j := range i {
				w := m.Weights[i] + m.Weights[j]
				share, gap := m.Weights[i]/w, m.Means[i]-m.Means[j]
				v := share*m.Variances[i] + (1-share)*(m.Variances[j]+share*gap*gap)
				if cost := m.Weights[i]*math.Log(v/m.Variances[i]) + m.Weights[j]*math.Log(v/m.Variances[j]); cost < least || best.Len() == 0 {
					best, least = m.Clone(), cost
					best.Weights[j], best.Means[j], best.Variances[j] = w, m.Means[j]+share*gap, v
					best.Weights, best.Means, best.Variances = slices.Delete(best.Weights, i, i+1), slices.Delete(best.Means, i, i+1), slices.Delete(best.Variances, i, i+1)
				}
			}
		}
		m = best
	}
	return m
}
