package square

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/pkg/mogica/internal/fit"
	"github.com/mogica/mogica/pkg/mogica/internal/kernel"
	"github.com/mogica/mogica/pkg/mogica/internal/opt"
	"github.com/mogica/mogica/pkg/mogica/internal/scalar"
)

// model is a fit in progress.
type model struct {
	w      *mat.Dense
	priors []scalar.Mixture
	tables []*table // of learned priors; nil until they have been fitted
	value  float64  // the likelihood on the last sample that was used
}

// stage is the work on one sample.
type stage struct {
	*sample
	freedom
	fit.Control // with MaxIter and Tol filled in

	name string
	// trace has the likelihood after each step, less an unknown constant: it
	// adds up the gains, each measured with the tables of its time.
	trace []float64
	level float64
}

// defaultTol is a gain that moves the directions by about a hundredth of their
// standard errors.
func defaultTol(s *sample) float64 {
	return 5e-5 * float64(s.dim()*s.dim()) / s.count
}

// maxComponents bounds a learned mixture.
const maxComponents = 12

// learner returns the settings for the priors of sources of unit variance.
func (s *stage) learner() scalar.Learner {
	return scalar.Learner{
		Scatter: max(0.2, 1e-6*s.count),
		Price:   0.6*math.Log(s.count+1) + 5e-5*s.count,
		Tol:     max(0.01*s.Tol/defaultTol(s.sample), 1e-12*s.count),
	}
}

// cells is the size of a histogram, which grows with the detail that the sample can show.
func (s *stage) cells() int {
	return int(min(max(4*math.Cbrt(s.count), min(2*math.Sqrt(s.count), 112), 40), 230))
}

// climb takes up to the given number of steps with fixed densities.
func (s *stage) climb(ctx context.Context, m *model, densities []density, steps int) (from, to *position, done bool) {
	l := landscape{s.sample, s.freedom, densities}
	from, err := l.at(ctx, m.w)
	if err != nil {
		return nil, nil, false
	}
	previous := from.value
	settings := opt.Settings{Tol: s.Tol, Patience: 1, Step: func(value float64) {
		s.level, previous = s.level+value-previous, value
		s.trace = append(s.trace, s.level)
		s.Report(s.name, len(s.trace), value)
	}}
	// Where short rounds were not enough, the Hessian is a poor guide to what is left.
	if steps > roundLength(2) {
		settings.Patience = 3
	}
	to, done = l.climb(ctx, from, min(steps, s.MaxIter-len(s.trace)), settings)
	m.w, m.value = to.w, to.value
	return from, to, done
}

// roundLength returns the most steps in a round of climbing. The first rounds
// are short, as the priors and the Hessian still change fast.
func roundLength(round int) int { return []int{1, 4, 8, 16, 24}[min(round, 4)] }

func (s *stage) running(ctx context.Context) bool {
	return len(s.trace) < s.MaxIter && ctx.Err() == nil
}

// follow fits the filters to fixed priors, and reports whether they converged.
func (s *stage) follow(ctx context.Context, m *model) bool {
	densities := exactDensities(m.priors)
	for round := 2; s.running(ctx); round++ {
		if _, _, done := s.climb(ctx, m, densities, roundLength(round)); done {
			return true
		}
	}
	return false
}

// learn fits the priors and the filters in turn, and reports whether both converged.
func (s *stage) learn(ctx context.Context, m *model) bool {
	const regrids = 20 // the rounds in which the cells may change
	p, err := s.measure(ctx, m.w, s.densities(m), false)
	if err != nil {
		return false
	}
	// changes has, for each source, the gain since its number of components was chosen.
	changes := make([]float64, s.dim())
	floats.AddConst(math.Inf(1), changes)
	s.refit(m, p, changes, true)
	for round, idle := 0, 0; s.running(ctx); round++ {
		from, to, done := s.climb(ctx, m, s.densities(m), roundLength(round))
		if to == nil {
			break
		}
		for i := range changes {
			changes[i] += math.Abs(to.summaries[i].logProb - from.summaries[i].logProb)
		}
		if idle++; to != from {
			idle = 0
		}
		// Priors that change twice without moving the filters will not move them.
		if settled := s.refit(m, to.pass, changes, round < regrids); done && (settled || idle > 2) {
			s.sharpen(m, to.pass)
			return true
		}
	}
	return false
}

// sketch takes a few steps with priors that see the sources blurred. A start
// leaves a little of each source in the others, which splits the peaks of
// discrete ones; sharp priors would fit those splinters and so preserve them.
func (s *stage) sketch(ctx context.Context, m *model) {
	p, err := s.measure(ctx, m.w, slices.Repeat([]density{odd.table}, s.dim()), false)
	if err != nil {
		return
	}
	learner := s.learner()
	learner.MaxComponents, learner.Price, learner.Tol = maxComponents, learner.Price+0.01*s.count, 0.001*s.count
	each(s.dim(), kernel.Job{Cost: 1 << 18}, func(_ *kernel.Worker, i int) {
		bins := blurred(p.sums[i], s.count)
		m.priors[i], _ = learner.Learn(bins, bins.Gaussian())
		m.tables[i] = newTable(coarse, m.priors[i])
	})
	s.climb(ctx, m, s.densities(m), roundLength(1))
	clear(m.tables)
}

// densities returns the tables of m's priors.
func (s *stage) densities(m *model) []density {
	densities := make([]density, s.dim())
	for i := range densities {
		if m.tables[i] == nil {
			m.tables[i] = newTable(newGrid(m.priors[i], -6, 6, s.cells()), m.priors[i])
		}
		densities[i] = m.tables[i]
	}
	return densities
}

// refit fits the priors to the histograms of a pass, and reports whether they
// changed too little to move the filters.
func (s *stage) refit(m *model, p *pass, changes []float64, regrid bool) bool {
	const reconsider = 0.005
	gains := make([]float64, s.dim())
	each(s.dim(), kernel.Job{Cost: 1 << 20}, func(_ *kernel.Worker, i int) {
		bins, learner := binsOf(p.sums[i], s.count), s.learner()
		if changes[i] > reconsider {
			learner.MaxComponents, changes[i] = maxComponents, 0
		}
		m.priors[i], gains[i] = learner.Learn(bins, m.priors[i])
		g := m.tables[i].Grid
		// New cells change the best fit a little, so they must stop changing first.
		if regrid && gains[i] > learner.Price {
			lo, hi := extent(bins)
			g = newGrid(m.priors[i], lo, hi, s.cells())
			changes[i] += gains[i] / s.count / 10
		}
		m.tables[i] = newTable(g, m.priors[i])
	})
	gain := floats.Sum(gains)
	s.level += gain / s.count
	// A sample that crosses into another cell moves the best prior by a hair, so
	// no tolerance can ask for less than this.
	return gain < 0.2*float64(s.dim())*max(s.Tol/defaultTol(s.sample), 1)
}

// sharpen refits the priors of sources whose variance lies in a few huge values,
// on the scale of their ordinary ones. Until the filters are found, that would
// only let components cling to single samples.
func (s *stage) sharpen(m *model, p *pass) {
	for i, sums := range p.sums {
		bins, learner := binsOf(sums, s.count), s.learner()
		if width := bulk(bins, s.count); width < 1 {
			learner.Scatter *= max(width*width, 1e-6)
			prior, gain := learner.Learn(bins, m.priors[i])
			m.priors[i], s.level = prior, s.level+gain/s.count
		}
	}
}
