package latent

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mogica/mogica/pkg/mogica/internal/em"
	"github.com/mogica/mogica/pkg/mogica/internal/fit"
	"github.com/mogica/mogica/pkg/mogica/internal/opt"
)

// mixtureRun is one start of the search.
type mixtureRun struct {
	*em.Loop
	stepper stepper
}

func (r mixtureRun) gaussians() *gaussians { return r.borrowed().clone() }

// borrowed returns the run's mixture in the stepper's memory, valid until the next call or step.
func (r mixtureRun) borrowed() *gaussians {
	res, _ := r.Result() // after a failed step it holds the last valid parameters
	r.stepper.unpackTo(r.stepper.density.gaussians, res.Params)
	return r.stepper.density.gaussians
}

func (r mixtureRun) collapsed() bool { return r.stepper.collapsed(r.borrowed()) != nil }

// Value ranks a run with a collapsed component below every run without one:
// its likelihood is as high as the floor on the variances happens to allow.
func (r mixtureRun) Value() float64 {
	const handicap = 1e6
	if r.collapsed() {
		return r.Loop.Value() - handicap
	}
	return r.Loop.Value()
}

// search returns a good start for a k-component mixture, or else, if mayTrap,
// a point to set aside first. It runs on all, the table's rows, if they are few.
func (f *mixtureFitter) search(ctx context.Context, all *sample, k int, c fit.Control, mayTrap bool) (best *gaussians, trap []float64) {
	const searchTol = 1e-4
	const costlyStep = 2_000_000 // multiply-adds; below this a full search takes no time to speak of
	t, s := f.table, all
	size := min(t.N, max(2048, k*(64+4*f.size()/f.m)))
	rows := t.sketch(size, f.scale, fit.Rand(c.Seed, 0))
	if mayTrap && k > 1 {
		if trap = f.evidentTrap(rows, k); trap != nil {
			return nil, trap
		}
	}
	if rows.N < t.N {
		s = newSample(t, rows, f.family, k)
	}
	run := func(start *gaussians) mixtureRun {
		own := f.stepper(s, k)
		return mixtureRun{em.NewLoop(own.step, f.pack(nil, start), em.Options{Tol: searchTol}), own}
	}
	// Where steps are costly, a glance from a few seedings may settle the matter.
	glance, costly := c, c.Starts == 0 && rows.N*k*f.size() > costlyStep
	if costly && !f.isBlurred() {
		glance.Starts = 2
	}
	starts := f.starts(ctx, rows, size, k, glance)
	first := run(f.fromPartition(starts[0]))
	if finite(first.Loop.Value()) {
		g := f.unpack(first.Next(), k)
		if costly && (f.isBlurred() || f.clearCut(g)) {
			return g, nil
		}
		if 2*len(f.collapsed(g)) > k && !f.isBlurred() {
			if blurred := f.blurred(rows); blurred.isBlurred() {
				f.keepShareOf(blurred)
				return blurred.search(ctx, all, k, c, mayTrap)
			}
		}
	}
	if glance.Starts != c.Starts {
		starts = f.starts(ctx, rows, size, k, c)
		first = run(f.fromPartition(starts[0]))
	}
	field := make([]mixtureRun, len(starts))
	field[0] = first
	opt.Each(len(field)-1, func(i int) { field[1+i] = run(f.fromPartition(starts[1+i])) })
	if field = slices.DeleteFunc(field, func(r mixtureRun) bool { return !finite(r.Loop.Value()) }); len(field) == 0 {
		return f.fromPartition(starts[0]), nil
	}
	best = f.champion(ctx, field, run, c.Seed)
	for i := 0; i < len(field) && trap == nil && mayTrap; i++ {
		trap = f.trap(field[i].borrowed())
	}
	return best, trap
}

// champion returns the winner of a race, or something better that moves from it reach.
func (f *mixtureFitter) champion(ctx context.Context, field []mixtureRun, run func(*gaussians) mixtureRun, seed uint64) *gaussians {
	winner := race(ctx, field)
	if !winner.collapsed() && !f.clearCut(winner.borrowed()) {
		winner = f.improve(ctx, winner, run, fit.Rand(seed, -2))
	}
	return winner.gaussians()
}

// race returns the best of the runs, converged.
func race(ctx context.Context, field []mixtureRun) mixtureRun {
	const firstSteps, mostSteps = 4, 200
	winner := opt.Race(ctx, field, firstSteps, mostSteps)
	if winner.Advance(ctx, mostSteps); !winner.collapsed() {
		return winner
	}
	// It may have collapsed after sound ones dropped out.
	if sound := slices.DeleteFunc(slices.Clone(field), mixtureRun.collapsed); len(sound) > 0 {
		if other := race(ctx, sound); other.Value() > winner.Value() {
			return other
		}
	}
	return winner
}

// clearCut reports whether each component is a group of its own, well apart from
// every other. No component is then wasted, and other starts have little to offer.
func (f *mixtureFitter) clearCut(g *gaussians) bool {
	const apart = 4.0 // Mahalanobis distance
	d, offset := newDensity(g), make([]float64, g.m)
	for a := range g.weights {
		for b := range g.weights {
			if a != b && d.squaredLength(a, floats.SubTo(offset, g.mean(b), g.mean(a))) < apart*apart {
				return false
			}
		}
	}
	return f.collapsed(g) == nil && floats.Min(g.weights)*float64(f.table.N) > float64(g.m+1)
}
