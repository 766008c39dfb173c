package gmm

import (
	"context"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/mogica/mogica/pkg/mogica/internal/fit"
	"github.com/mogica/mogica/pkg/mogica/internal/latent/gaussian"
	"github.com/mogica/mogica/pkg/mogica/internal/latent/table"
	"github.com/mogica/mogica/pkg/mogica/internal/opt"
	"github.com/mogica/mogica/pkg/mogica/internal/vec"
)

// moves lists the changes that lead out of optima which EM cannot leave.
func (s searcher) moves(ctx context.Context) []opt.Move[run] {
	restart := s.restarts()
	var moves []opt.Move[run]
	if s.k > 1 && s.table.Winsorised() != s.table {
		moves = append(moves, s.winsorisedRestart(ctx))
	}
	if restart && s.Family.Dense() {
		moves = append(moves, s.restart(ctx, func() []run { return s.fromEach(s.withinStarts(ctx)) }))
	}
	if s.k > 1 && s.M > 1 {
		moves = append(moves, s.restart(ctx, func() []run { return s.stretchedRuns(ctx) }))
	}
	if s.k > 2 {
		moves = append(moves, s.splitAndMerge(ctx))
	}
	if restart && s.Family.Dense() && !s.Family.Shared() && s.rows.N < 8*s.k*s.M {
		moves = append(moves, s.bootstrapRestart(ctx))
	}
	return moves
}

// restarts reports whether they can help. With very few rows for each covariance, they find only spurious optima.
func (s searcher) restarts() bool { return s.k > 1 && s.M > 1 && !s.Wide() && s.rows.N >= 3*s.k*s.M }

// winsorisedRestart finds the groups in a column with fill values, beside which its other values
// all look equal to k-means. It searches the winsorised table, and gives each mean the fill values of its nearest row.
func (s searcher) winsorisedRestart(ctx context.Context) opt.Move[run] {
	return opt.Move[run]{Tries: 1, Try: func(best run, _ opt.Attempt) (run, opt.Outcome) {
		t := s.table.Winsorised()
		f, err := NewFitter(t, s.Family, 0)
		if err != nil {
			return best, opt.Exhausted
		}
		g := f.rounded(t.Resolutions()).searcher(gaussian.NewSample(t, t.Rows, s.Family, s.k), s.k, s.seed).search(ctx, 0)
		d, offset, distances := gaussian.NewDensity(g), make([]float64, t.M), make([]float64, t.N)
		for k := range s.k {
			for i := range distances {
				distances[i] = d.SquaredLength(k, floats.SubTo(offset, t.Row(i), g.Mean(k)))
			}
			nearest := floats.MinIdx(distances)
			for j, v := range s.table.Row(nearest) {
				if math.Abs(v-t.Row(nearest)[j]) > 0 {
					g.Mean(k)[j] = v
				}
			}
		}
		trial := s.from(g)
		return opt.Keep(trial.overtakes(ctx, best, 5), trial, best)
	}}
}

// restart races the best run against those that another metric gives to k-means.
func (s searcher) restart(ctx context.Context, others func() []run) opt.Move[run] {
	return opt.Move[run]{Tries: 1, Try: func(best run, _ opt.Attempt) (run, opt.Outcome) {
		if s.wellSeparated(best.borrowed()) {
			return best, opt.Exhausted
		}
		runs := others()
		opt.AdvanceAll(ctx, runs, 12) // to catch up with best, which has converged
		trial := bestRun(ctx, append([]run{best}, runs...), firstSteps)
		return opt.Keep(trial.Loop != best.Loop, trial, best)
	}}
}

// splitAndMerge leaves the optima in which two components share one group while another
// covers two. It merges a close pair and splits a broad component (Ueda, Nakano,
// Ghahramani and Hinton, 2000).
func (s searcher) splitAndMerge(ctx context.Context) opt.Move[run] {
	rng := fit.Rand(s.seed, -2)
	return opt.Move[run]{Tries: 3 * s.k, Patience: min(s.k-2, 6), Try: func(best run, at opt.Attempt) (run, opt.Outcome) {
		if at.Number == 0 && (best.collapsed() || s.wellSeparated(best.borrowed())) {
			return best, opt.Exhausted
		}
		g := best.mixture()
		a, b := closePair(g, at.Rejected/3)
		merge(g, a, b)
		s.split(g, broad(g, a, b, at.Rejected%3), b, rng)
		trial := s.from(g)
		return opt.Keep(trial.overtakes(ctx, best, 5), trial, best)
	}}
}

// bootstrapRestart leaves the optima of small samples, in which a covariance has
// stretched to hold a row that belongs elsewhere. It restarts EM from a step on a random
// part of the rows (Wood, 2001).
func (s searcher) bootstrapRestart(ctx context.Context) opt.Move[run] {
	rng := fit.Rand(s.seed, -5)
	return opt.Move[run]{Tries: 96, Patience: 24, Try: func(best run, at opt.Attempt) (run, opt.Outcome) {
		if best.collapsed() {
			return best, opt.Exhausted
		}
		share := 0.8 - 0.1*float64(at.Number%4)
		g, some := best.mixture(), table.Filter(s.rows, func(int) bool { return rng.Float64() < share })
		if some.N == 0 {
			return best, opt.Rejected
		}
		sample := gaussian.NewSample(s.table, some, s.Family, s.k)
		s.maximise(g, gaussian.NewExpectation(gaussian.NewDensity(g)).Expect(sample), sample.Total)
		trial := s.from(g)
		return opt.Keep(trial.overtakes(ctx, best, 2) && trial.Value() > best.Value()+1e-4 && floats.Min(trial.borrowed().Weights)*float64(s.rows.N) > float64(2*s.M+2), trial, best)
	}}
}

// overtakes advances a trial, some steps at a time, for as long as it would pass best at
// its present rate. It reports whether it has, and has then converged.
func (r run) overtakes(ctx context.Context, best run, steps int) bool {
	const rounds = 4
	if !r.valid() {
		return false
	}
	target := best.Value()
	for before, round := math.Inf(-1), 0; round < rounds && r.Value() < target && 4*r.Value()-3*before > target; round++ {
		before = r.Value()
		r.Advance(ctx, steps)
	}
	if r.Value() <= target+1e-5 {
		return false
	}
	r.Advance(ctx, mostSteps)
	return r.Value() > target
}

// closePair returns the two components, the heavier first, that lose least
// by merging, after passing over skip pairs.
func closePair(g *gaussian.Mixture, skip int) (heavy, light int) {
	k, d, offset := len(g.Weights), gaussian.NewDensity(g), make([]float64, g.M)
	costs := vec.Filled(k*k, math.Inf(1))
	for a, wa := range g.Weights {
		for b, wb := range g.Weights {
			if wa > wb || wa == wb && a < b {
				costs[a*k+b] = wb * math.Log1p(d.SquaredLength(a, floats.SubTo(offset, g.Mean(a), g.Mean(b))))
			}
		}
	}
	pair := vec.NthLeast(costs, skip)
	return pair / k, pair % k
}

// merge gives component b's rows to a.
func merge(g *gaussian.Mixture, a, b int) {
	g.Weights[a] += g.Weights[b]
	vec.MoveTowards(g.Mean(a), g.Mean(b), g.Weights[b]/g.Weights[a])
}

// broad returns the component other than a and b with the most weight times
// width, after passing over skip of them.
func broad(g *gaussian.Mixture, a, b, skip int) int {
	costs := vec.Filled(len(g.Weights), math.Inf(1))
	for c, weight := range g.Weights {
		if c == a || c == b {
			continue
		}
		costs[c] = -math.Log(weight + math.SmallestNonzeroFloat64)
		for _, pivot := range g.Diagonal(g.Root(c)) {
			if pivot > 0 {
				costs[c] -= 2 * math.Log(pivot) / float64(g.M)
			}
		}
	}
	return vec.NthLeast(costs, skip)
}

// split shares component c with the free component, along a direction near its
// longest in standardised units.
func (f *Fitter) split(g *gaussian.Mixture, c, free int, rng *rand.Rand) {
	root, u, offset := g.Root(c), make([]float64, g.M), make([]float64, g.M)
	for j := range u {
		u[j] = rng.NormFloat64()
	}
	for range 4 { // power iteration, with offset = root·u
		floats.Scale(1/floats.Norm(u, 2), u)
		next := make([]float64, g.M)
		for j, s := range f.scale {
			row := g.Lower(root, j)
			offset[j] = floats.Dot(row, u[j+1-len(row):j+1])
			floats.AddScaled(next[j+1-len(row):j+1], offset[j]/s/s, row)
		}
		u = next
	}
	floats.AddScaledTo(g.Mean(free), g.Mean(c), 0.9, offset)
	floats.AddScaled(g.Mean(c), -0.9, offset)
	if !g.Family.Shared() {
		floats.Scale(0.7, root)
		copy(g.Root(free), root)
	}
	g.Weights[c] /= 2
	g.Weights[free] = g.Weights[c]
}
