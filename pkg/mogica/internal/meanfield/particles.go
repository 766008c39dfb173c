package meanfield

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/mogica/mogica/pkg/mogica/internal/blur"
	"github.com/mogica/mogica/pkg/mogica/internal/kernel"
)

// Propagation overrates a model whose columns lie close together, because each
// of them takes the credit for the same sparseness. A fit in few dimensions would
// exploit that, so there it corrects the posterior by importance sampling.
//
// A particle goes through the sources in turn. For each it draws a component of
// the prior, given the cavity, and puts it in the site's place. Its weight is
// the likelihood of the sites times each step's ratio of prior to site, and is an
// unbiased estimate of p(x). One particle is kept, in proportion to the weights.

// particle is a Gaussian model on its way from the sites to one term of the exact sum.
type particle struct {
	inverse   []float64 // a triangle: R⁻¹, before gain·w·wᵀ is taken off
	gain      []float64
	u, w      []float64 // M rows each: R⁻¹(x − Ar), and R⁻¹ times the last column
	spare     []float64 // for the next w
	sites     []float64 // 2D rows: the means, then the variances
	logWeight []float64
}

// particleRows returns the memory that sample needs.
func (e *Engine) particleRows() int {
	if e.Particles == 0 {
		return 0
	}
	return triangle(e.m) + 3*e.m + 4*e.d + e.Particles + 6
}

// sample replaces the sites by those of a particle, and returns the estimate of
// ln p(x). The Gaussian model must have been solved, and the priors be mixtures.
func (e *Engine) sample(s *state, rng *rand.Rand) []float64 {
	memory := s.particles
	take := func(rows int) []float64 { return kernel.Carve(&memory, rows) }
	// A row of keys comes before each set of sites.
	drawn, kept, logWeights, total := take(1+2*e.d), take(1+2*e.d), take(e.Particles), take(1)
	p := particle{inverse: take(triangle(e.m)), gain: take(1), u: take(e.m), w: take(e.m), spare: take(e.m), sites: drawn[kernel.Width:]}
	// The lanes need not be independent of each other, so all read one stream of
	// uniform numbers, each from its own place.
	stream := slices.Grow(take(2)[:0], kernel.Width+e.d)[:kernel.Width+e.d]
	e.gaussianLogProb(s)
	for n := range e.Particles {
		for i := range stream {
			stream[i] = rng.Float64()
		}
		p.logWeight = kernel.Row(logWeights, n)
		p.reset(s)
		for i := range e.d {
			e.choose(s, &p, i, stream[i:])
		}
		// The least of Exp(1)/weight falls to each particle in proportion to its weight.
		key := kernel.Row(drawn, 0)
		kernel.Log(key, stream[e.d:])
		kernel.Affine(key, key, -1, 0)
		kernel.Log(key, key)
		if kernel.Minus(key, key, p.logWeight); n == 0 {
			copy(kept, drawn)
		}
		kernel.KeepLeast(kept, drawn)
	}
	copy(s.r, kernel.Span(kept, 1, 1+e.d))
	copy(s.c, kernel.Span(kept, 1+e.d, 1+2*e.d))
	kernel.Softmax(logWeights, total)
	kernel.Affine(total, total, 1, -math.Log(float64(e.Particles)))
	return total
}

// reset puts the particle back at the Gaussian model of the sites.
func (p *particle) reset(s *state) {
	copy(p.inverse, s.solver)
	copy(p.u, s.u)
	copy(p.logWeight, s.logProb)
	clear(p.gain)
	clear(p.w)
}

// choose draws source i's component, and updates the particle's Gaussian model by rank one.
func (e *Engine) choose(s *state, p *particle, i int, uniform []float64) {
	column := e.bT[i*e.m:][:e.m]
	kernel.Downdate(p.spare, p.inverse, p.w, p.gain, column)
	p.w, p.spare = p.spare, p.w
	mu, tau, r, c := kernel.Row(s.mu, i), kernel.Row(s.tau, i), kernel.Row(s.r, i), kernel.Row(s.c, i)
	kernel.Mul(mu, column, p.u)
	kernel.Mul(tau, column, p.w)
	e.weigh(s, i)
	mean, variance := kernel.Row(p.sites, i), kernel.Row(p.sites, e.d+i)
	e.priors[i].(*blur.Mixture).Draw(mean, variance, s.blurred, uniform)
	e.addRatio(p.logWeight, s, i)

	// With Δc the change in the variance, and ν the new one,
	//   u falls by w·(Δr + Δc·(μ − r′)/(τ + ν)),   R⁻¹ by w·wᵀ·Δc·(τ + c)/(τ + ν).
	gain, shift := p.gain, kernel.Row(s.pool, 1)
	kernel.Minus(gain, variance, c)
	kernel.Plus(s.temp, tau, variance)
	kernel.Over(gain, gain, s.temp)
	kernel.Minus(shift, mean, r)
	kernel.Minus(s.temp, mu, mean)
	kernel.AddTimes(shift, gain, s.temp)
	kernel.SubTimes(p.u, p.w, shift)
	kernel.Plus(s.temp, tau, c)
	kernel.Times(gain, gain, s.temp)
}
