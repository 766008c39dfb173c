package meanfieldfit

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/mogica/mogica/pkg/mogica/internal/fit"
	"github.com/mogica/mogica/pkg/mogica/internal/ica/meanfield"
	"github.com/mogica/mogica/pkg/mogica/internal/ica/start"
	"github.com/mogica/mogica/pkg/mogica/internal/ica/stochastic"
	"github.com/mogica/mogica/pkg/mogica/internal/opt"
	"github.com/mogica/mogica/pkg/mogica/internal/simd"
	"github.com/mogica/mogica/pkg/mogica/internal/source/catalogue"
	"github.com/mogica/mogica/pkg/mogica/internal/source/scalar"
)

const (
	roundSteps   = 25 // the steps in one iteration
	searchRounds = 80 // the most that each half of the search takes
	refineRounds = 4
	fitRate      = 0.1

	// The most work, M²D, at which a fit affords particles in the moves, particles
	// in the refinement, and Propagation at all.
	repairWork   = 12 * 12 * 32
	particleWork = 16 * 16 * 48
	separateWork = 64 * 64 * 160
)

// Fit fits p_A in three stages. The search takes quick, noisy steps under softened
// priors until the score stops rising. Moves then try to leave that local maximum.
// The refinement takes ever smaller steps on large batches, with the most
// accurate posterior that it can afford.
func Fit(ctx context.Context, p fit.Problem) (fit.Result, error) {
	f := newFitter(p)
	best, err := f.begin(ctx)
	if err != nil {
		return fit.Result{}, err
	}
	f.search(ctx, best)
	best = opt.Improve(ctx, best, f.flatMove(ctx))
	f.prepareComparisons(ctx, best)
	best = opt.Improve(ctx, best, f.evenMove(ctx), f.splitMove(ctx))
	f.refine(ctx, best)
	return fit.Result{Directions: best.Directions, Priors: best.TidyPriors(p), Noise: best.noise, Status: f.log.Status()}, nil
}

type move = opt.Move[*learner]

type fitter struct {
	fit.Problem
	log    *stochastic.Log
	rng    *rand.Rand
	quick  stepping
	evened bool // evenMove was accepted
}

func newFitter(p fit.Problem) *fitter {
	return &fitter{Problem: p, log: stochastic.NewLog(p.Control), rng: fit.Rand(p.Seed, 0), quick: stepping{
		scheme: meanfield.Scheme{Method: meanfield.Pooled, Sweeps: 3, Part: 0.7, MaxSite: 1},
		batch:  2 * simd.Width * max(1, (p.Data.Dim()+3)/7), rate: fitRate, softness: 0.03, shortest: 0.3,
		tied: p.Priors == nil && len(p.Held) == 0, keepPriors: true,
	}}
}

// work is M²D, the cost of a sweep of Propagation.
func (f *fitter) work() int { return f.Data.Dim() * f.Data.Dim() * f.Sources }

// begin picks the most promising start.
func (f *fitter) begin(ctx context.Context) (*learner, error) {
	r, priors := f.Data.Dim(), f.Priors
	if priors == nil {
		priors = slices.Repeat([]scalar.Mixture{catalogue.PeakedOfThree()}, f.Sources)
	}
	lengths := make([]float64, f.Sources)
	for i, prior := range priors {
		lengths[i] = math.Sqrt(float64(r) / float64(f.Sources) / prior.Variance())
	}
	pool := stochastic.NewPool(f.Data)
	cloud := start.NewCloud(pool.Batch(2048, 0), f.Sources)
	var starts []*learner
	for range stochastic.Starts(f.Problem) {
		lines, _ := cloud.Lines(f.Sources, 64/r, f.rng) // clusters show only in few dimensions
		stochastic.ScaleColumns(lines, lengths)
		c := &learner{Point: stochastic.NewPoint(f.Problem, lines, priors), problem: &f.Problem, pool: pool, noise: f.Noise, stepping: f.quick}
		if _, err := c.engine(); err != nil {
			return nil, err
		}
		starts = append(starts, c)
	}
	return opt.SuccessiveHalving(ctx, starts, 4, f.log.Left()), nil
}

// search goes on with quieter steps once the score has stalled, since their noise
// may be all that hides the sources, and ends when that too gains little.
func (f *fitter) search(ctx context.Context, c *learner) {
	tol := cmp.Or(f.Tol, 5e-5*float64(f.Sources))
	var scores []float64
	for f.log.Open(ctx) {
		c.Advance(ctx, 1)
		scores = append(scores, c.fixedScore(ctx))
		f.log.Record(ctx, "searching", scores[len(scores)-1])
		if stochastic.Stalled(scores, tol) || len(scores) == searchRounds {
			if c.rate < fitRate {
				return
			}
			c.rate, c.keepPriors, scores = fitRate/2, false, nil
		}
	}
}

// fixedScore returns the score of a batch that never changes, or the last round's if it cannot.
func (c *learner) fixedScore(ctx context.Context) float64 {
	e, err := c.engine()
	if err != nil {
		return c.score
	}
	score, err := e.Score(ctx, c.pool.Batch(max(2*c.batch, 4096), 0))
	if err != nil {
		return c.score
	}
	return score
}

// prepareComparisons makes c's score accurate enough to judge moves by, as far as the fit can afford.
func (f *fitter) prepareComparisons(ctx context.Context, c *learner) {
	if !f.HoldPriors && f.log.Open(ctx) && c.freeMeans(ctx) {
		// Skewed sources point either way, so they cannot share a prior. Others go on
		// sharing one for now, which keeps a rare loud sample from upsetting any of them.
		c.tied, c.keepPriors = false, false
		c.Advance(ctx, 2)
	}
	if f.work() <= repairWork {
		c.scheme, c.softness = meanfield.Scheme{Method: meanfield.Propagation, Sweeps: 4, Part: 0.6, MaxSite: 1, Particles: 4}, 0.01
	}
}

// compare advances both learners by small steps on the same batches, and keeps the trial if it is clearly better.
func (f *fitter) compare(ctx context.Context, trial, best *learner, rounds int) (*learner, opt.Outcome) {
	best.rate, trial.rate = fitRate/3, fitRate/3
	opt.AdvanceAll(ctx, []*learner{best, trial}, rounds)
	kept, outcome := opt.Keep(ctx.Err() == nil && trial.Value() > best.Value()+max(0.005, f.Tol), trial, best)
	f.log.Record(ctx, "repairing", kept.Value())
	return kept, outcome
}

// refine lowers the rate linearly to zero, which averages out the noise of the steps.
func (f *fitter) refine(ctx context.Context, c *learner) {
	c.stepping = stepping{
		scheme: meanfield.Scheme{Method: meanfield.Pooled, Sweeps: 12, Part: 0.7, MaxSite: 1},
		batch:  max(c.pool.BatchSize(f.Sources), f.quick.batch), softness: 0.003, shortest: 0.01,
		slowing: fitRate / (refineRounds * roundSteps),
	}
	if f.work() <= particleWork {
		c.scheme = meanfield.Scheme{Method: meanfield.Propagation, Sweeps: 6, Part: 0.5, MaxSite: 1, Particles: 8}
	}
	for round := 0; round < refineRounds && f.log.Open(ctx); round++ {
		c.rate = fitRate * (1 - float64(round)/refineRounds)
		if round == 1 && !f.HoldPriors {
			c.freeMeans(ctx)
		}
		if round == refineRounds/2 && c.scheme.Method == meanfield.Pooled && f.work() <= separateWork {
			// One sweep with sites of their own takes a third off the error in the
			// directions. It is too few to judge lengths, priors or noise by.
			c.scheme, c.turnOnly = meanfield.Scheme{Method: meanfield.Propagation, WarmUp: 4, Sweeps: 1, Part: 0.7, MaxSite: 1}, true
		}
		c.Advance(ctx, 1)
		f.log.Record(ctx, "refining", c.Value())
	}
}

// freeMeans lets the means of the components move in those priors that need it,
// and reports whether over a quarter do.
func (c *learner) freeMeans(ctx context.Context) bool {
	// The test is of skew, which the errors of a rough posterior do not have.
	rough := *c
	if rough.scheme.Particles > 0 {
		rough.scheme.Particles, rough.scheme.WarmUp, rough.scheme.Sweeps = 0, 1, 2
	}
	e, err := rough.engine()
	if err != nil {
		return false
	}
	n := min(c.pool.Count(), 1<<14)
	g, err := e.Gradient(ctx, c.pool.Batch(int(n), 0))
	return err == nil && 4*c.FreeMeans(g.Priors, c.Expected(), n) > len(c.Priors)
}
