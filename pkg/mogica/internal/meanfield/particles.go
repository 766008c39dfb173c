package meanfield

import (
	"math"
	"math/rand/v2"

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
	inverse   []float64 // R⁻¹: M² rows
	u, w      []float64 // M rows each: R⁻¹(x − Ar), and R⁻¹ times one column
	sites     []float64 // 2D rows: the means, then the variances
	logWeight []float64
}

// particleRows returns the memory that sample needs.
func (e *Engine) particleRows() int {
	if e.Particles == 0 {
		return 0
	}
	return e.m*(e.m+2) + 4*e.d + 2
}

// sample replaces the sites by those of a particle, and returns the estimate of
// ln p(x). The Gaussian model must have been solved, and the priors be mixtures.
func (e *Engine) sample(s *state, rng *rand.Rand) []float64 {
	memory := s.particles
	take := func(rows int) []float64 { return kernel.Carve(&memory, rows) }
	p := particle{take(e.m * e.m), take(e.m), take(e.m), take(2 * e.d), take(1)}
	kept, total := take(2*e.d), take(1)
	e.gaussianLogProb(s)
	kernel.Fill(total, -math.MaxFloat64)
	for range e.Particles {
		e.gaussian.(*separate).unpack(p.inverse, s)
		copy(p.u, s.u)
		copy(p.logWeight, s.logProb)
		for i := range e.d {
			e.choose(s, &p, i, rng)
		}
		for lane, logWeight := range p.logWeight {
			total[lane] = max(total[lane], logWeight) + math.Log1p(math.Exp(-math.Abs(total[lane]-logWeight)))
			if !(total[lane]-logWeight > rng.ExpFloat64()) {
				kernel.CopyLane(kept, lane, p.sites, lane)
			}
		}
	}
	copy(s.r, kept)
	copy(s.c, kept[len(s.r):])
	kernel.Affine(total, total, 1, -math.Log(float64(e.Particles)))
	return total
}

// choose draws source i's component, and updates the particle's Gaussian model by rank one.
func (e *Engine) choose(s *state, p *particle, i int, rng *rand.Rand) {
	column := e.bT[i*e.m:][:e.m]
	for j := range e.m {
		kernel.Mul(kernel.Row(p.w, j), column, kernel.Span(p.inverse, j*e.m, (j+1)*e.m))
	}
	mu, tau, r, c := kernel.Row(s.mu, i), kernel.Row(s.tau, i), kernel.Row(s.r, i), kernel.Row(s.c, i)
	kernel.Mul(mu, column, p.u)
	kernel.Mul(tau, column, p.w)
	e.weigh(s, i)
	mean, variance := kernel.Row(p.sites, i), kernel.Row(p.sites, e.d+i)
	e.priors[i].(*blur.Mixture).Draw(mean, variance, s.blurred, rng)
	e.addRatio(p.logWeight, s, i)

	// With Δc the change in the variance, and ν the new one,
	//   u falls by w·(Δr + Δc·(μ − r′)/(τ + ν)),   R⁻¹ by w·wᵀ·Δc·(τ + c)/(τ + ν).
	gain, shift := kernel.Row(s.pool, 0), kernel.Row(s.pool, 1)
	kernel.Minus(gain, variance, c)
	kernel.Plus(s.temp, tau, variance)
	kernel.Over(gain, gain, s.temp)
	kernel.Minus(shift, mean, r)
	kernel.Minus(s.temp, mu, mean)
	kernel.AddTimes(shift, gain, s.temp)
	kernel.SubTimes(p.u, p.w, shift)
	kernel.Plus(s.temp, tau, c)
	kernel.Times(gain, gain, s.temp)
	for j := range e.m {
		kernel.Times(s.temp, kernel.Row(p.w, j), gain)
		kernel.SubTimes(kernel.Span(p.inverse, j*e.m, (j+1)*e.m), p.w, s.temp)
	}
}
