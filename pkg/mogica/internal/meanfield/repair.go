package meanfield

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/mogica/mogica/pkg/mogica/internal/kernel"
	"github.com/mogica/mogica/pkg/mogica/internal/opt"
)

// repair races the model against copies in which the least useful column has
// been moved, until several in a row have lost.
func (f *fitter) repair(ctx context.Context) {
	if !f.HoldPriors && f.log.Open(ctx) && f.best.freeMeans(ctx) {
		// Skewed sources point either way, so they cannot share a prior. Others go on
		// sharing one for now, which keeps a rare loud sample from upsetting any of them.
		f.best.tied, f.best.keepPriors = false, false
		f.best.Advance(ctx, 2)
	}
	patience, rate := 1+48/max(f.Sources, 24), fitRate/2
	if f.work() <= repairWork {
		patience, rate = min(8, 4*repairWork/f.work()), fitRate
		f.best.scheme, f.best.softness = Scheme{Method: Propagation, Sweeps: 4, Part: 0.6, Reach: 1, Particles: 4}, 0.01
	}
	for tries, losses := 0, 0; tries < 2*(f.Sources-f.Data.Dim()) && losses < patience && f.log.Open(ctx); tries++ {
		trial := f.best.clone()
		if !trial.moveWeakest(losses, f.rng) {
			return
		}
		f.best.rate, trial.rate = rate, rate
		pair := []*climber{f.best, trial}
		opt.AdvanceAll(ctx, pair, 2)
		f.best.rate, trial.rate = fitRate/3, fitRate/3
		opt.AdvanceAll(ctx, pair, 1)
		if losses++; trial.Value() > f.best.Value()+0.005 {
			f.best, losses = trial, 0
		}
		f.log.Record(ctx, "repairing", f.best.Value())
	}
}

// moveWeakest splits one of the strongest columns, since a column that stands for
// two sources grows long. The second half takes the place of one that adds least
// to the others. Each attempt picks another pair. It reports whether there was one.
func (c *climber) moveWeakest(attempt int, rng *rand.Rand) bool {
	a := c.Directions
	gram := kernel.Product(a.T(), a)
	var free []int
	strength, use := make([]float64, len(c.Held)), make([]float64, len(c.Held))
	for i, prior := range c.Priors {
		strength[i] = gram.At(i, i) * prior.Variance()
		var nearest float64
		for j, dot := range gram.RawRowView(i) {
			if j != i {
				nearest = max(nearest, dot*dot/(gram.At(i, i)*gram.At(j, j)))
			}
		}
		if use[i] = strength[i] * (1 - nearest); !c.Held[i] {
			free = append(free, i)
		}
	}
	if len(free) < 2 {
		return false
	}
	slices.SortStableFunc(free, func(i, j int) int { return cmp.Compare(use[i], use[j]) })
	weakest := free[attempt%3/2]
	free = slices.DeleteFunc(free, func(i int) bool { return i == weakest })
	slices.SortStableFunc(free, func(i, j int) int { return cmp.Compare(strength[j], strength[i]) })
	strong, r := free[attempt*2/3%len(free)], a.RawMatrix().Rows
	if !c.problem.HoldPriors {
		c.SharePrior(weakest, strong)
	}
	ratio := math.Sqrt(c.Priors[strong].Variance() / c.Priors[weakest].Variance())
	for j := range r {
		half, apart := a.At(j, strong)/math.Sqrt2, 0.2*rng.NormFloat64()*math.Sqrt(gram.At(strong, strong)/float64(r))
		a.Set(j, strong, half+apart)
		a.Set(j, weakest, ratio*(half-apart))
	}
	return true
}
