package exactfit

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mogica/mogica/pkg/mogica/internal/fit"
	"github.com/mogica/mogica/pkg/mogica/internal/opt"
	"github.com/mogica/mogica/pkg/mogica/internal/pairing"
)

const (
	// halvings is the most times that the rows are divided in two.
	halvings = 4
	// unsteady is the mean turn past which a column is in doubt. For a Gaussian error, it is a root mean square of 8°.
	unsteady = 6.4 * math.Pi / 180
	// smoothing is the variance added to each learned component before a refit, as a part of its source's.
	smoothing = 0.15
)

// unstable lists the columns of an overcomplete fit that turn far when it is refitted to random halves
// of the rows. This is the delete-half jackknife: a half's estimate differs from the whole's
// about as much as the whole's does from the truth.
//
// The curvature at the optimum cannot show that. A learned prior's narrow components fit chance detail,
// which makes a sharp optimum in a flat likelihood. For the same reason, the refits start from smoothed priors.
func (t *task) unstable(ctx context.Context, c candidate) (columns []int) {
	t.stage = "checking"
	c.priors = slices.Clone(c.priors)
	for i, prior := range c.priors {
		c.priors[i] = prior.Smoothed(smoothing).Affine(1/math.Sqrt(1+smoothing), 0)
	}
	count, rng := t.Data.Count(), fit.Rand(t.Seed, -3)
	picks := t.Data.Pick(int(min(count, selectSamples)))
	n, turns := len(picks), make([]float64, t.Sources)
	scale := math.Sqrt(float64(n) / (2*count - float64(n))) // under 1 if the halves are those of a subsample
	for round := 0; round < halvings && n > 1 && ctx.Err() == nil; round++ {
		rng.Shuffle(n, func(i, j int) { picks[i], picks[j] = picks[j], picks[i] })
		var halves []runner
		for _, half := range [][]int{picks[:n/2], picks[n/2:]} {
			halves = append(halves, t.runners(ctx, []candidate{c}, t.Data.Select(half, nil).Pack())...)
		}
		opt.AdvanceAll(ctx, halves, 50)
		for _, half := range halves {
			pairs, err := pairing.Best(c.directions, half.reached().directions, false, func(angle float64) float64 { return angle * angle })
			if err != nil {
				continue // a column of zeros has no direction
			}
			for i, square := range pairs.Costs {
				turns[i] += scale * math.Sqrt(square) / 2
			}
		}
		if round == 0 && floats.Max(turns) < unsteady/3 {
			return nil // more halves would hardly change the answer
		}
	}
	for i, sum := range turns {
		if sum > halvings*unsteady {
			columns = append(columns, i)
		}
	}
	return columns
}
