package meanfield

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/mogica/mogica/pkg/mogica/internal/linalg"
	"github.com/mogica/mogica/pkg/mogica/internal/simd"
	"github.com/mogica/mogica/pkg/mogica/internal/source/blur"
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
	return linalg.Triangle(e.m) + 3*e.m + 4*e.d + e.Particles + 6
}

// sample replaces the sites by those of a particle, and returns the estimate of
// ln p(x). The Gaussian model must have been solved, and the priors be mixtures.
func (e *Engine) sample(s *state, rng *rand.Rand) []float64 {
	memory := s.particles
	take := func(rows int) []float64 { return simd.Carve(&memory, rows) }
	// A row of keys comes before each set of sites.
	drawn, kept, logWeights, total := take(1+2*e.d), take(1+2*e.d), take(e.Particles), take(1)
	p := particle{inverse: take(linalg.Triangle(e.m)), gain: take(1), u: take(e.m), w: take(e.m), spare: take(e.m), sites: drawn[simd.Width:]}
	// The lanes need not be independent of each other, so all read one stream of
	// uniform numbers, each from its own place.
	stream := slices.Grow(take(2)[:0], simd.Width+e.d)[:simd.Width+e.d]
	e.gaussianLogProb(s)
	for n := range e.Particles {
		for i := range stream {
			stream[i] = rng.Float64()
		}
		p.logWeight = simd.Row(logWeights, n)
		p.reset(s)
		for i := range e.d {
			e.choose(s, &p, i, stream[i:])
		}
		// The least of Exp(1)/weight falls to each particle in proportion to its weight.
		key := simd.Row(drawn, 0)
		simd.Log(key, stream[e.d:])
		simd.Affine(key, key, -1, 0)
		simd.Log(key, key)
		if simd.Minus(key, key, p.logWeight); n == 0 {
			copy(kept, drawn)
		}
		simd.KeepLeast(kept, drawn)
	}
	copy(s.r, simd.Span(kept, 1, 1+e.d))
	copy(s.c, simd.Span(kept, 1+e.d, 1+2*e.d))
	simd.Softmax(logWeights, total)
	simd.Affine(total, total, 1, -math.Log(float64(e.Particles)))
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
	column := e.bT[i*e.m:][:e.height(i)] // no later column needs more of the model
	simd.Downdate(p.spare, p.inverse, p.w, p.gain, column)
	p.w, p.spare = p.spare, p.w
	mu, tau, r, c := simd.Row(s.mu, i), simd.Row(s.tau, i), simd.Row(s.r, i), simd.Row(s.c, i)
	u, w := simd.Span(p.u, 0, len(column)), simd.Span(p.w, 0, len(column))
	simd.Mul(mu, column, u)
	simd.Mul(tau, column, w)
	e.weigh(s, i)
	mean, variance := simd.Row(p.sites, i), simd.Row(p.sites, e.d+i)
	e.priors[i].(*blur.Mixture).Draw(mean, variance, s.blurred, uniform)
	e.addRatio(p.logWeight, s, i)

	// With Δc the change in the variance, and ν the new one,
	//   u falls by w·(Δr + Δc·(μ − r′)/(τ + ν)),   R⁻¹ by w·wᵀ·Δc·(τ + c)/(τ + ν).
	gain, shift := p.gain, simd.Row(s.pool, 1)
	simd.Minus(gain, variance, c)
	simd.Plus(s.temp, tau, variance)
	simd.Over(gain, gain, s.temp)
	simd.Minus(shift, mean, r)
	simd.Minus(s.temp, mu, mean)
	simd.AddTimes(shift, gain, s.temp)
	simd.SubTimes(u, w, shift)
	simd.Plus(s.temp, tau, c)
	simd.Times(gain, gain, s.temp)
}
