package meanfield

import (
	"math"

	"github.com/mogica/mogica/pkg/mogica/internal/blur"
	"github.com/mogica/mogica/pkg/mogica/internal/fit"
	"github.com/mogica/mogica/pkg/mogica/internal/kernel"
)

// state is the working memory for one block of samples.
type state struct {
	// M rows each: the samples in the engine's basis, x − Ar, and R⁻¹(x − Ar).
	x, residual, u []float64
	// D rows each: the sites' means and variances, the cavities', and the posterior's.
	r, c, mu, tau, mean, variance []float64
	blurred                       blur.Result
	pool                          []float64 // two rows
	temp, logProb                 []float64 // one row each
	start                         int       // the index of the first sample
	resumed                       bool      // the sites come from an earlier pass
	particles, solver             []float64
}

// scratch returns the length of a state's memory.
func (e *Engine) scratch() int {
	return (3*e.m + 6*e.d + e.blurRows + 4 + e.gaussian.rows() + e.particleRows()) * kernel.Width
}

// cost estimates the multiply-adds for one sample, as kernel.Job counts them.
func (e *Engine) cost() int {
	sweep := e.d * (2*e.m + 25*e.blurRows)
	return e.Lead*sweep + (e.Sweeps+2*e.Particles+2)*(sweep+e.gaussian.cost())
}

// newState lays out memory for a block. The sites start at the priors' moments.
func (e *Engine) newState(memory []float64, b kernel.Block) state {
	take := func(rows int) []float64 { return kernel.Carve(&memory, rows) }
	s := state{
		x: take(e.m), residual: take(e.m), u: take(e.m),
		r: take(e.d), c: take(e.d), mu: take(e.d), tau: take(e.d), mean: take(e.d), variance: take(e.d),
		blurred: take(e.blurRows), pool: take(2), temp: take(1), logProb: take(1), solver: take(e.gaussian.rows()),
		particles: take(e.particleRows()), start: b.Start,
	}
	kernel.Mul(s.x, e.toBasis.RawMatrix().Data, b.X)
	for i := range e.d {
		kernel.Fill(kernel.Row(s.r, i), e.mean[i])
		kernel.Fill(kernel.Row(s.c, i), e.site[i])
	}
	return s
}

// infer leaves the posterior in s.mean, s.variance and s.logProb. Unless sums is
// empty it adds each source's blur.Sums to it, with the given weights.
func (e *Engine) infer(s *state, sums, weights []float64) {
	for range e.Lead {
		e.condition(s, e.leader)
		e.moveTogether(s)
	}
	if e.factorial != nil {
		if e.Lead > 0 {
			e.condition(s, e.leader)
			kernel.AddTimes(s.r, s.c, s.mu)
		}
		e.factorial.infer(s, sums, weights)
		return
	}
	for sweep := range e.Sweeps {
		by := e.gaussian
		if sweep == 0 && !s.resumed {
			by = e.leader // which is exact until the sites have moved apart
		}
		if e.condition(s, by); e.Method == Pooled {
			e.moveTogether(s)
		} else {
			e.moveEach(s)
		}
	}
	e.condition(s, e.gaussian)
	if e.Particles == 0 {
		e.conclude(s, sums, weights)
		return
	}
	logProb := e.sample(s, fit.Rand(e.Seed, s.start))
	e.condition(s, e.gaussian)
	e.conclude(s, sums, weights)
	s.logProb = logProb
}

// condition solves the Gaussian model of the sites, leaving Aᵀu in s.mu and
// diag(AᵀR⁻¹A) in s.tau.
func (e *Engine) condition(s *state, by solver) {
	copy(s.residual, s.x)
	kernel.MulAdd(s.residual, e.minusB, s.r)
	by.solve(s)
	kernel.Mul(s.mu, e.bT, s.u)
}

// cavity turns source i's rows of s.mu and s.tau into its cavity's mean and variance.
func (e *Engine) cavity(s *state, i int) (mu, tau []float64) {
	mu, tau = kernel.Row(s.mu, i), kernel.Row(s.tau, i)
	kernel.Cavity(mu, tau, kernel.Row(s.r, i), kernel.Row(s.c, i))
	return mu, tau
}

func (e *Engine) moveEach(s *state) {
	for i, prior := range e.priors {
		mu, tau := e.cavity(s, i)
		prior.Blur(s.blurred, mu, tau)
		kernel.MatchPrecision(s.temp, s.blurred.Curvature(), tau, e.floor[i])
		kernel.MoveSite(kernel.Row(s.r, i), kernel.Row(s.c, i), s.temp, mu, tau, s.blurred.Slope(), e.Part)
	}
}

func (e *Engine) moveTogether(s *state) {
	// The small start settles 0/0, which means that the data leave no doubt.
	kernel.Fill(s.pool, 1e-30)
	slopes, floor := s.mean, math.Inf(1)
	for i, prior := range e.priors {
		mu, tau := e.cavity(s, i)
		prior.Blur(s.blurred, mu, tau)
		kernel.PoolPrecision(s.pool, s.blurred.Curvature(), tau, 1/e.site[i])
		copy(kernel.Row(slopes, i), s.blurred.Slope())
		floor = min(floor, e.floor[i]*e.variance[i])
	}
	precision, doubt := kernel.Row(s.pool, 0), kernel.Row(s.pool, 1)
	kernel.Clamp(doubt, doubt, 1e-30, math.Inf(1))
	kernel.Over(precision, precision, doubt)
	kernel.Clamp(precision, precision, floor, 1e9)
	for i, variance := range e.site {
		kernel.Affine(s.temp, precision, 1/variance, 0)
		kernel.MoveSite(kernel.Row(s.r, i), kernel.Row(s.c, i), s.temp,
			kernel.Row(s.mu, i), kernel.Row(s.tau, i), kernel.Row(slopes, i), e.Part)
	}
}

// conclude turns the Gaussian model's solution into the posterior.
func (e *Engine) conclude(s *state, sums, weights []float64) {
	copy(s.mean, s.r)
	kernel.AddTimes(s.mean, s.c, s.mu)
	e.gaussianLogProb(s)
	for i, prior := range e.priors {
		e.weigh(s, i)
		s.blurred.Variance(kernel.Row(s.variance, i), kernel.Row(s.tau, i))
		e.priorSums(sums, i).Add(prior, s.blurred, kernel.Row(s.mu, i), weights)
		e.addRatio(s.logProb, s, i)
	}
}

// gaussianLogProb sets s.logProb to ln N(x; Ar, R).
func (e *Engine) gaussianLogProb(s *state) {
	e.gaussian.logDet(s.logProb, s)
	kernel.LaneDot(s.temp, s.u, s.residual)
	kernel.Plus(s.logProb, s.logProb, s.temp)
	kernel.Affine(s.logProb, s.logProb, -0.5, e.constant)
}

// weigh forms source i's cavity, and blurs its prior by it.
func (e *Engine) weigh(s *state, i int) {
	q := kernel.Row(s.tau, i)
	kernel.Clamp(q, q, 1e-9/e.variance[i], math.Inf(1)) // a wider cavity would round the variance away
	mu, tau := e.cavity(s, i)
	e.priors[i].Blur(s.blurred, mu, tau)
}

// addRatio follows weigh. It adds to the row dst the logarithm of the prior over
// the site, both seen through the cavity: Z/N(μ; r, c+τ).
func (e *Engine) addRatio(dst []float64, s *state, i int) {
	spread, miss := kernel.Row(s.pool, 0), kernel.Row(s.pool, 1)
	kernel.Plus(spread, kernel.Row(s.c, i), kernel.Row(s.tau, i))
	kernel.Minus(miss, kernel.Row(s.mu, i), kernel.Row(s.r, i))
	kernel.Sqrt(spread, spread)
	kernel.Over(miss, miss, spread)
	kernel.Affine(s.temp, miss, 0.5, 0)
	kernel.AddTimes(dst, miss, s.temp)
	kernel.Times(s.blurred.Total(), s.blurred.Total(), spread)
	s.blurred.AddLog(dst)
}

// priorSums returns the part of sums that belongs to source i.
func (e *Engine) priorSums(sums []float64, i int) blur.Sums {
	n := len(sums) / e.d
	return sums[i*n : (i+1)*n]
}
