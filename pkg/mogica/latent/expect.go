package latent

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mogica/mogica/pkg/mogica/internal/kernel"
)

// statistics are the result of an E step: the total log-likelihood, and for each
// component the sums of r, r·(x − μ) and r·(x − μ)(x − μ)ᵀ over the weighted
// rows, where r is the responsibility. In a shared family only the total of the
// last is meaningful.
type statistics struct {
	shape
	sums []float64
}

func (s statistics) logLikelihood() float64 { return s.sums[0] }

// of returns component k's sums; count has one entry.
func (s statistics) of(k int) (count, first, second []float64) {
	own := part(s.sums[1:], k, 1+s.m+s.size())
	return own[:1], own[1 : 1+s.m], own[1+s.m:]
}

// sample is a set of rows made ready for E steps.
type sample struct {
	complete, incomplete kernel.Rows
	total                float64 // the weight of both
	origin               []float64
	centred              *kernel.Data // the complete rows less origin
	// scatter is Σw·zzᵀ over centred, if it is known. Components that share a
	// covariance then need no products of columns in the loop.
	scatter []float64
}

// newSample prepares rows, which are the table's or a sketch of them, for k components.
func newSample(t *table, rows kernel.Rows, family Family, k int) *sample {
	s := &sample{complete: rows, total: float64(rows.N), origin: t.mean}
	if rows.Weights != nil {
		s.total = floats.Sum(rows.Weights)
	}
	if t.missing {
		s.complete, s.incomplete = splitByGaps(rows)
	}
	if s.centred = kernel.View(s.complete, s.origin, nil); k > 1 && (family != Full || t.M < wideColumns) {
		s.centred = repeated(s.complete, s.origin)
	}
	if !family.shared() && k > 1 || t.missing || family.dense() && t.cov == nil {
		return s
	}
	if rows.N != t.N {
		// The sketch's rows are some of the table's, so they pass its checks.
		t, _ = newTable(rows, needs{covariance: family.dense()})
	}
	if s.scatter = slices.Clone(t.variance); family.dense() {
		s.scatter = slices.Clone(t.cov)
	}
	offset := floats.SubTo(make([]float64, t.M), t.mean, s.origin)
	shape{family, t.M}.addOuter(s.scatter, 1, offset, offset)
	floats.Scale(s.total, s.scatter)
	return s
}

// expect is the E step.
func (s *sample) expect(d *density) statistics {
	stats := statistics{d.shape, make([]float64, 1+len(d.weights)*(1+d.m+d.size()))}
	if s.complete.N > 0 {
		s.expectComplete(stats, d)
	}
	if s.incomplete.N > 0 {
		expectDirect(stats, d, s.incomplete, true)
	}
	return stats
}

func (s *sample) expectComplete(stats statistics, d *density) {
	wide, fused := d.family.dense() && d.m >= wideColumns, d.fusedIfFaster
	if s.scatter != nil {
		fused = d.fused
	}
	if s.scatter != nil || !wide {
		if mixture, ok := fused(s.origin); ok {
			s.expectFused(stats, d, mixture)
			return
		}
	}
	if wide {
		s.expectWide(stats, d)
	} else {
		expectDirect(stats, d, s.complete, false)
	}
}

func (s *sample) expectFused(stats statistics, d *density, mixture kernel.Mixture) {
	k, m := len(d.weights), d.m
	if s.scatter != nil {
		linear := kernel.Mixture{Features: kernel.Linear}
		for coef := range slices.Chunk(mixture.Coef, len(mixture.Coef)/k) {
			linear.Coef = append(linear.Coef, coef[:1+m]...)
		}
		mixture = linear
		_, _, second := stats.of(0)
		copy(second, s.scatter)
		stats.sums[0] = -floats.Dot(d.precisions(), s.scatter) / d.unit / d.unit / 2
	}
	sums := make([]float64, len(mixture.Coef))
	logLikelihood, _ := mixture.LogLikelihood(context.Background(), s.centred, sums) // fails only if cancelled
	stats.sums[0] += logLikelihood
	offset, midway := make([]float64, m), make([]float64, m)
	for c := range k {
		count, first, second := stats.of(c)
		count[0] = mixture.Features.Moments(part(sums, c, len(sums)/k), first, second)
		// Move the sums from the origin to the component's mean.
		floats.SubTo(offset, d.mean(c), s.origin)
		floats.AddScaledTo(midway, first, -count[0]/2, offset)
		d.addOuter(second, -2, midway, offset)
		floats.AddScaled(first, -count[0], offset)
	}
}

// expectDirect adds the sums of rows to stats.
func expectDirect(stats statistics, d *density, rows kernel.Rows, missing bool) {
	own := statistics{d.shape, make([]float64, len(stats.sums))}
	d.eachDirect(rows, missing, own.sums, func(sum []float64, b kernel.Block, p *posterior) {
		sum[0] += floats.Dot(p.logProb[:b.N], b.Weights[:b.N])
		for c := range d.weights {
			count, first, second := statistics{d.shape, sum}.of(c)
			weights, residuals := kernel.Row(p.resp, c), p.residuals
			if missing {
				residuals = part(residuals, c, d.m*width)
			} else {
				d.subtract(residuals, b.X, c)
			}
			floats.Mul(weights, b.Weights)
			clear(weights[b.N:])
			count[0] += floats.Sum(weights)
			kernel.Outer(first, weights, residuals)
			if d.family.dense() {
				kernel.Times(p.spare, residuals, weights)
				kernel.SymOuter(second, p.spare, residuals)
			} else {
				kernel.Outer(second, weights, floats.MulTo(p.spare, residuals, residuals))
			}
			p.gaps.addUncertainty(d, c, second, weights)
		}
	})
	for c := 0; c < len(d.weights) && d.family.dense(); c++ {
		_, _, second := own.of(c)
		kernel.Mirror(second, d.m)
	}
	floats.Add(stats.sums, own.sums)
}
