package latent

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mogica/mogica/pkg/mogica/internal/em"
	"github.com/mogica/mogica/pkg/mogica/internal/fit"
	"github.com/mogica/mogica/pkg/mogica/internal/kernel"
	"github.com/mogica/mogica/pkg/mogica/internal/opt"
)

// mixtureRun is one start of the search.
type mixtureRun struct {
	*em.Loop
	fitter *mixtureFitter
	k      int
}

func (r mixtureRun) gaussians() *gaussians {
	res, _ := r.Result() // after a failed step it holds the last valid parameters
	return r.fitter.unpack(res.Params, r.k)
}

func (r mixtureRun) collapsed() bool { return r.fitter.collapsed(r.gaussians()) != nil }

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
	rows := t.sketch(max(2048, k*(64+4*f.size()/f.m)), f.scale, fit.Rand(c.Seed, 0))
	if mayTrap && k > 1 {
		if trap = f.padding(rows, k); trap == nil {
			trap = f.stray(rows, k)
		}
		if trap != nil {
			return nil, trap
		}
	}
	if rows.N < t.N {
		s = newSample(t, rows, f.family, k)
	}
	starts := f.starts(ctx, rows, k, c)
	run := func(start *gaussians) mixtureRun {
		return mixtureRun{em.NewLoop(f.stepper(s, k).step, f.pack(nil, start), em.Options{Tol: searchTol}), f, k}
	}
	field := make([]mixtureRun, len(starts))
	field[0] = run(starts[0])
	if finite(field[0].Loop.Value()) {
		g := f.unpack(field[0].Next(), k)
		if c.Starts == 0 && rows.N*k*f.size() > costlyStep && (f.isBlurred() || f.clearCut(g)) {
			return g, nil
		}
		if 2*len(f.collapsed(g)) > k && !f.isBlurred() {
			if blurred := f.blurred(rows); blurred.isBlurred() {
				f.keepShareOf(blurred)
				return blurred.search(ctx, all, k, c, mayTrap)
			}
		}
	}
	opt.Each(len(field)-1, func(i int) { field[1+i] = run(starts[1+i]) })
	if field = slices.DeleteFunc(field, func(r mixtureRun) bool { return !finite(r.Loop.Value()) }); len(field) == 0 {
		return starts[0], nil
	}
	winner := race(ctx, field)
	if !winner.collapsed() && !f.clearCut(winner.gaussians()) {
		winner = f.improve(ctx, winner, run, fit.Rand(c.Seed, -2))
	}
	for i := 0; i < len(field) && trap == nil && mayTrap; i++ {
		trap = f.trap(field[i].gaussians())
	}
	return winner.gaussians(), trap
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

// starts returns distinct starts from k-means on the standardised rows, the best
// clustering first. Half stay near their seeds, which keeps them varied.
func (f *mixtureFitter) starts(ctx context.Context, rows kernel.Rows, k int, c fit.Control) []*gaussians {
	const lloydSteps = 8
	runs := make([]clustering, cmp.Or(c.Starts, 8))
	if k == 1 {
		runs = runs[:1]
	}
	clusterer := newClusterer(kernel.View(f.table.standardised(rows, f.scale), nil, nil).Pack(), k)
	opt.Each(len(runs), func(i int) {
		if runs[i] = clusterer.seeded(fit.Rand(c.Seed, 1+i)); i%2 == 0 {
			runs[i].Advance(ctx, lloydSteps)
		} else {
			runs[i].Advance(ctx, 1)
		}
	})
	sortClusterings(runs)
	runs[0] = clusterer.improve(ctx, runs[0], fit.Rand(c.Seed, 1+len(runs)))
	var starts []*gaussians
	for _, run := range slices.CompactFunc(runs, func(a, b clustering) bool { return math.Abs(a.Value()-b.Value()) < 1e-4 }) {
		starts = append(starts, f.fromClusters(run))
	}
	return starts
}

// fromClusters returns the mixture with a clustering's centres and shares, and
// its mean squared distance spread evenly over the columns.
func (f *mixtureFitter) fromClusters(c clustering) *gaussians {
	centres := c.centres()
	g := newGaussians(f.shape, len(centres)/f.m)
	for k := range g.weights {
		g.weights[k] = max(c.lloyd.weight(k), 1e-6*f.table.total)
		floats.MulTo(g.mean(k), part(centres, k, f.m), f.scale)
		floats.Add(g.mean(k), f.table.mean)
	}
	cov := make([]float64, f.size())
	for j, s := range f.scale {
		cov[f.diag(j)] = s * s * math.Exp(-c.Value()) / float64(f.m)
	}
	for root := range slices.Chunk(g.roots, f.size()) {
		f.setRoot(root, cov)
	}
	return g
}
