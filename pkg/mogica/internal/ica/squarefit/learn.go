package squarefit

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/pkg/mogica/internal/fit"
	"github.com/mogica/mogica/pkg/mogica/internal/ica/square"
	"github.com/mogica/mogica/pkg/mogica/internal/opt"
	"github.com/mogica/mogica/pkg/mogica/internal/parallel"
	"github.com/mogica/mogica/pkg/mogica/internal/simd"
	"github.com/mogica/mogica/pkg/mogica/internal/source/catalogue"
	"github.com/mogica/mogica/pkg/mogica/internal/source/scalar"
)

// model is a fit in progress.
type model struct {
	w      *mat.Dense
	priors []scalar.Mixture
	tables []*square.Table // of learned priors; nil until they have been fitted
	// information has the Fisher information of each source at unit variance, once learned priors have converged.
	information []float64
	// smoothed marks the sources whose priors began to resolve the rounding.
	smoothed []bool
}

func (m *model) clone() *model {
	return &model{w: mat.DenseCopyOf(m.w), priors: slices.Clone(m.priors), tables: slices.Clone(m.tables), smoothed: slices.Clone(m.smoothed)}
}

// bins returns the histogram of source i that its prior is fitted to.
func (m *model) bins(room []float64, p *pass, i int, count float64) scalar.Bins {
	if m.smoothed[i] {
		return p.bins(room, i, count, 0)
	}
	return square.BinsIn(room, p.sums[i], count)
}

// stage is the work on one sample.
type stage struct {
	*sample
	constraints
	fit.Control // with MaxIter and Tol filled in

	rough bool // it only prepares for another, so nobody keeps its trace
	// trace has the likelihood after each step.
	trace []float64
}

// defaultTol is a gain that moves the directions by about a thirtieth of their
// standard errors.
func defaultTol(s *sample) float64 {
	return 5e-4 * float64(s.dim()*s.dim()) / s.count
}

// maxComponents bounds a learned mixture.
const maxComponents = 12

// learner returns the settings for the priors of sources of unit variance.
func (s *stage) learner() scalar.Learner {
	price := 0.6*math.Log(s.count+1) + 5e-5*s.count
	// A filter of d entries can put d rows at one value. With few rows for so many
	// sources, a narrow component would form there and draw the filter away.
	crowding := float64(s.dim()*s.dim()) / s.count
	return scalar.Learner{
		Scatter: max(0.2, 1e-6*s.count, crowding*crowding/4),
		Price:   price,
		// A Gaussian prior discards all that a source says of its direction, so less evidence will do.
		SecondPrice: price / 4,
		Tol:         max(0.01*s.Tol/defaultTol(s.sample), 1e-12*s.count),
	}
}

// cells is the size of a histogram, which grows with the detail that the sample can show.
func (s *stage) cells() int {
	return int(min(max(4*math.Cbrt(s.count), min(2*math.Sqrt(s.count), 112), 40), 230))
}

// ascend takes up to the given number of steps with fixed densities. Of the positions, only the last keeps its sums.
func (s *stage) ascend(ctx context.Context, m *model, densities []square.Scorer, steps int) (from, to *position, done bool) {
	return s.ascendAndLeap(ctx, m, densities, steps, 0)
}

// Near the maximum a quasi-Newton step leaves a small part of the gain that it promises, so a pass to check it is wasted.
// These are promises, in tolerances, below which a step is taken unchecked.
const (
	lastLeap  = 10     // it leaves about one tolerance, so the ascent is done
	roughLeap = 300    // the priors are about to change anyway
	earlyLeap = 1000   // it is within the standard errors, and a later round checks it
	firstLeap = 20_000 // it is within those of the subsample before
)

// ascendAndLeap is ascend, but ends with an unchecked step as soon as one promises less than leap
// tolerances. The filters of m are then a little beyond the last position.
func (s *stage) ascendAndLeap(ctx context.Context, m *model, densities []square.Scorer, steps int, leap float64) (from, to *position, done bool) {
	l := objective{sample: s.sample, constraints: s.constraints, densities: densities}
	from, err := l.at(ctx, m.w)
	if err != nil {
		return nil, nil, false
	}
	// The densities' own value is off by an amount that changes little in a round.
	offset, unread := math.NaN(), s.rough && s.Progress == nil
	l.step = func(here *position) {
		if math.IsNaN(offset) && !unread {
			offset = here.likelihood(m.priors, densities) - here.value
		}
		s.trace = append(s.trace, here.value+offset)
		s.Report(s.name(), len(s.trace), here.value+offset)
	}
	// Under a very sharp prior the curvature holds only close by, and the promised gain is far too small.
	sharpness := 1.0
	for _, source := range from.summaries {
		sharpness = min(max(sharpness, source.Slope*source.Power/100), 100)
	}
	tol, patience := s.Tol/sharpness, 1
	// Where short rounds were not enough, the Hessian is a poor guide to what is left.
	if steps > roundLength(2) {
		patience = 3
	}
	if sharpness > 1 || patience > 1 {
		leap = 0
	}
	settings := opt.Settings{Tol: max(leap, 1) * tol, Patience: patience}
	c := l.ascend(ctx, from, min(steps, s.MaxIter-len(s.trace)), settings)
	m.w, done = c.best.w, c.done
	if leap > 0 && c.next != nil && (c.done || s.running(ctx) && c.promise < earlyLeap*tol) {
		m.w, done = c.next, c.promise < lastLeap*tol
		if c.best == from {
			l.step(from)
		}
	}
	if c.best != from {
		from.release()
	}
	return from, c.best, done
}

func (s *stage) name() string {
	if s.rough {
		return "searching"
	}
	return "refining"
}

// roundLength returns the most steps in a round of ascent. The first rounds
// are short, as the priors and the Hessian still change fast.
func roundLength(round int) int { return []int{1, 4, 8, 16, 24}[min(round, 4)] }

func (s *stage) running(ctx context.Context) bool {
	return len(s.trace) < s.MaxIter && ctx.Err() == nil
}

// fitFilters fits the filters to fixed priors, and reports whether they converged.
func (s *stage) fitFilters(ctx context.Context, m *model) bool {
	densities := square.Scorers(m.priors)
	for round := 2; s.running(ctx); round++ {
		if _, _, done := s.ascend(ctx, m, densities, roundLength(round)); done {
			return true
		}
	}
	return false
}

// learn fits the priors and the filters in turn, and reports whether both converged.
func (s *stage) learn(ctx context.Context, m *model) bool {
	const (
		regrids  = 20   // the rounds in which the cells may change
		settling = 4    // the rounds in which most fits converge
		still    = 1e-7 // sources that rest at exact values go on gaining from smaller steps than this
	)
	// changes has, for each source, the gain since its number of components was chosen.
	changes := make([]float64, s.dim())
	floats.AddConst(math.Inf(1), changes)
	if !s.begin(ctx, m, changes) {
		return false
	}
	var best record
	var previous *mat.Dense // the filters after the last round's ascent
	for round, idle := 0, 0; s.running(ctx); round++ {
		from, to, done := s.ascendAndLeap(ctx, m, s.densities(m), roundLength(round), lastLeap)
		if to == nil {
			break
		}
		for i := range changes {
			changes[i] += math.Abs(to.summaries[i].LogProb - from.summaries[i].LogProb)
		}
		if idle++; !mat.EqualApprox(from.w, to.w, still) {
			idle = 0
		}
		// Priors that change twice without moving the filters will not move them.
		finished := s.refit(m, to.pass, changes, round < regrids) && done || idle > 2
		if !finished && round >= regrids && best.stalled(s, m, to) {
			*m, to, finished = *best.model, best.position, true
		}
		if finished {
			s.resolveBulk(m, to.pass)
			m.information = make([]float64, s.dim())
			for i, source := range to.summaries {
				m.information[i] = source.Slope / source.ScoreTimesY
			}
			to.release()
			return true
		}
		if round >= settling && !slices.Contains(s.held, true) {
			s.extrapolate(ctx, m, to, previous)
		}
		if previous = to.w; to != best.position {
			to.release()
		}
	}
	return false
}

// begin fits the priors to the sample for the first time. It reports false if ctx is cancelled.
func (s *stage) begin(ctx context.Context, m *model, changes []float64) bool {
	if m.tables[0] == nil {
		p, err := s.measure(ctx, m.w, s.densities(m), false)
		if err != nil {
			return false
		}
		s.refit(m, p, changes, true)
		p.release()
		return true
	}
	// The priors of a subsample are nearly right, so each of the first passes serves both a step and a refit.
	for _, leap := range []float64{firstLeap, earlyLeap} {
		if len(s.trace) == s.MaxIter {
			break
		}
		_, to, _ := s.ascendAndLeap(ctx, m, s.densities(m), 1, leap*defaultTol(s.sample)/s.Tol)
		if to == nil {
			return false
		}
		s.refit(m, to.pass, changes, true)
		to.release()
	}
	return true
}

// extrapolate moves m on along its last round's path, with priors fitted there, if that is more likely.
// Priors and filters that gain in turn follow a ridge in short steps. This is adaptive overrelaxation
// (Salakhutdinov and Roweis, 2003): the path includes the last move, so one that is kept lengthens the next.
func (s *stage) extrapolate(ctx context.Context, m *model, here *position, previous *mat.Dense) {
	const reach = 2 // in lengths of that path
	ahead := m.clone()
	ahead.w.Apply(func(i, j int, v float64) float64 { return v + reach*(v-previous.At(i, j)) }, ahead.w)
	normalise(ahead.w)
	densities := s.densities(m)
	there, err := objective{sample: s.sample, constraints: s.constraints, densities: densities}.at(ctx, ahead.w)
	if err != nil {
		return
	}
	defer there.release()
	if math.IsNaN(there.value) {
		return
	}
	s.refit(ahead, there.pass, make([]float64, s.dim()), false)
	if there.likelihood(ahead.priors, densities) > here.likelihood(m.priors, densities)+s.Tol {
		*m = *ahead
	}
}

// record is the most likely model of the rounds so far. Where the sources are dependent, or
// the cells too wide for a prior, the rounds can creep along a ridge or go round in a cycle.
type record struct {
	model    *model
	position *position
	values   []float64 // the record after each round
}

// stalled takes in a round, and reports whether the last few together have gained less than a thousand
// tolerances. By default that is what moving the directions by their standard errors would lose.
func (r *record) stalled(s *stage, m *model, here *position) bool {
	const rounds = 10
	value, n := here.likelihood(m.priors, s.densities(m)), len(r.values)
	if n == 0 || value > r.values[n-1] {
		r.model, r.position = m.clone(), here
	} else {
		value = r.values[n-1]
	}
	r.values = append(r.values, value)
	return n >= rounds && value-r.values[n-rounds] < 1000*s.Tol
}

// learnPriors fits the priors to fixed filters. It returns the last pass, or nil if ctx was cancelled.
func (s *stage) learnPriors(ctx context.Context, m *model) (p *pass) {
	// Each round places the cells of the next histogram.
	for range 3 {
		var err error
		if p, err = s.measure(ctx, m.w, s.densities(m), false); err != nil {
			return nil
		}
		if s.refit(m, p, slices.Repeat([]float64{math.Inf(1)}, s.dim()), true) {
			break
		}
	}
	return p
}

// coarse is the grid on which sources are seen before their priors are known.
var (
	coarse          = simd.Grid{Scale: 1, Density: 8, Below: 22, Above: 22}
	coarseHistogram = square.NewTable(coarse, catalogue.Gaussian())
)

// smoothedSteps takes a few steps with priors that see the sources blurred. A start
// leaves a little of each source in the others, which splits the peaks of
// discrete ones; sharp priors would fit those splinters and so preserve them.
func (s *stage) smoothedSteps(ctx context.Context, m *model) {
	p, err := s.measure(ctx, m.w, slices.Repeat([]square.Scorer{coarseHistogram}, s.dim()), false)
	if err != nil {
		return
	}
	learner := s.learner()
	learner.MaxComponents, learner.Price, learner.Tol = maxComponents, learner.Price+0.01*s.count, 0.001*s.count
	learner.SecondPrice = 0
	each(s.dim(), parallel.Job{Cost: 1 << 18, Scratch: p.binsRoom()}, func(w *parallel.Worker, i int) {
		bins := p.bins(w.Scratch, i, s.count, coarseSmoothing)
		m.priors[i], _ = learner.Learn(bins, bins.Gaussian())
		m.tables[i] = square.NewTable(coarse, m.priors[i])
	})
	p.release()
	leap := float64(roughLeap)
	// Where the blur hides a sharper peak, as that between rare events, these steps decide among many optima.
	if slices.ContainsFunc(m.priors, func(p scalar.Mixture) bool { return slices.Min(p.Variances) < 1.5*coarseSmoothing }) {
		leap = 0
	}
	if _, to, _ := s.ascendAndLeap(ctx, m, s.densities(m), roundLength(1), leap); to != nil {
		to.release()
	}
	clear(m.tables)
}

// densities returns the tables of m's priors.
func (s *stage) densities(m *model) []square.Scorer {
	if m.tables[0] == nil {
		each(s.dim(), parallel.Job{Cost: 1 << 17}, func(_ *parallel.Worker, i int) {
			m.tables[i] = square.NewTable(square.NewGrid(m.priors[i], -6, 6, s.cells()), m.priors[i])
		})
	}
	densities := make([]square.Scorer, s.dim())
	for i, table := range m.tables {
		densities[i] = table
	}
	return densities
}

// refit fits the priors to the histograms of a pass, and reports whether they
// changed too little to move the filters.
func (s *stage) refit(m *model, p *pass, changes []float64, regrid bool) bool {
	const reconsider = 0.005
	gains := make([]float64, s.dim())
	each(s.dim(), parallel.Job{Cost: 1 << 20, Scratch: p.binsRoom()}, func(w *parallel.Worker, i int) {
		bins, learner := m.bins(w.Scratch, p, i, s.count), s.learner()
		if changes[i] > reconsider {
			learner.MaxComponents, changes[i] = maxComponents, 0
		}
		prior, gain := learner.Learn(bins, m.priors[i])
		if !m.smoothed[i] && slices.Min(prior.Variances) < p.rounding[i] {
			m.smoothed[i] = true
			prior, gain = learner.Learn(m.bins(nil, p, i, s.count), m.priors[i])
		}
		if gain == 0 && prior.Equal(m.priors[i]) {
			return // no step was taken, so the table stands
		}
		m.priors[i], gains[i] = prior, gain
		g := m.tables[i].Grid
		// New cells change the best fit a little, so they must stop changing first.
		if regrid && gains[i] > learner.Price {
			lo, hi := square.Extent(bins)
			g = square.NewGrid(m.priors[i], lo, hi, s.cells())
			changes[i] += gains[i] / s.count / 10
		}
		m.tables[i] = square.NewTable(g, m.priors[i])
	})
	gain := floats.Sum(gains)
	// A sample that crosses into another cell moves the best prior by a hair, so
	// no tolerance can ask for less than this.
	return gain < 0.2*float64(s.dim())*max(s.Tol/defaultTol(s.sample), 1)
}

// resolveBulk refits the priors of sources whose variance lies in a few huge values,
// on the scale of their ordinary ones. Until the filters are found, that would
// only let components cling to single samples.
func (s *stage) resolveBulk(m *model, p *pass) {
	room := make([]float64, p.binsRoom())
	for i := range p.sums {
		bins, learner := p.bins(room, i, s.count, 0), s.learner()
		if width := square.Bulk(bins, s.count); width < 1 {
			learner.Scatter *= max(width*width, 1e-3) // any narrower, and what the filters leak would lie outside it
			m.priors[i], _ = learner.Learn(bins, m.priors[i])
		}
	}
}
