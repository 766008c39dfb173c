package latent

import (
	"context"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/mogica/mogica/pkg/mogica/internal/check"
	"github.com/mogica/mogica/pkg/mogica/internal/kernel"
)

// density is a mixture made ready to evaluate. There are two ways to do so.
//
// The fused loop expands each quadratic form about one origin. That is fastest,
// but cancels when a component is narrow for its distance from the origin, and
// cannot skip a missing cell. The direct way subtracts each mean from the rows.
type density struct {
	*gaussians
	whiteners []float64 // the inverses of the roots, times unit
	// unit is a power of two near the least pivot. It keeps distances finite
	// however small the variances are.
	unit       float64
	precisions func() []float64 // the inverses of the covariances, times unit², made when first needed
	logNorms   []float64        // for each component, ln of its density at its mean
}

func newDensity(g *gaussians) *density {
	d := &density{gaussians: g, whiteners: make([]float64, len(g.roots))}
	d.precisions = sync.OnceValue(d.squareWhiteners)
	d.logNorms = make([]float64, len(g.weights))
	least := math.Inf(1)
	for k := range g.weights {
		logNorm, pivot := g.logNorm(k)
		d.logNorms[k], least = logNorm, min(least, pivot)
	}
	d.unit = math.Ldexp(1, math.Ilogb(least))
	g.eachMatrix(len(g.roots)/g.size(), func(k int) { d.invert(g.of(d.whiteners, k), g.root(k)) })
	return d
}

// invert fills in a whitener, with zeros for the pivots of 0.
func (d *density) invert(whitener, root []float64) {
	for i := range d.m {
		row, from := d.lower(whitener, i), d.lower(root, i)
		last := len(row) - 1
		if from[last] == 0 {
			continue
		}
		for j, l := range from[:last] {
			floats.AddScaled(row[:j+1], -l/from[last], d.lower(whitener, j))
		}
		row[last] = d.unit / from[last]
	}
}

// squareWhiteners returns the precisions.
func (d *density) squareWhiteners() []float64 {
	m, precisions := d.m, make([]float64, len(d.whiteners))
	if !d.family.dense() {
		return floats.MulTo(precisions, d.whiteners, d.whiteners)
	}
	for k := range len(precisions) / d.size() {
		precision := d.of(precisions, k)
		for i := range m {
			row := d.lower(d.of(d.whiteners, k), i)
			for j, u := range row {
				floats.AddScaled(precision[j*m+j:j*m+i+1], u, row[j:])
			}
		}
		kernel.Mirror(precision, m)
	}
	return precisions
}

// fused returns the mixture for the fused loop on rows centred at origin, or
// false if that would lose more than about six digits.
func (d *density) fused(origin []float64) (kernel.Mixture, bool) {
	mixture := kernel.Mixture{Features: kernel.Diagonal}
	if d.family.dense() {
		mixture.Features = kernel.Full
	}
	if d.cancels(origin) {
		return mixture, false
	}
	f := mixture.Features.Len(d.m)
	mixture.Coef = make([]float64, len(d.weights)*f)
	offset, precision := make([]float64, d.m), make([]float64, d.size())
	for k, weight := range d.weights {
		floats.SubTo(offset, d.mean(k), origin)
		floats.ScaleTo(precision, 1/d.unit/d.unit, d.of(d.precisions(), k))
		mixture.Features.SetGaussian(part(mixture.Coef, k, f), math.Log(weight), offset, precision, -2*d.logNorms[k]-float64(d.m)*log2Pi)
	}
	return mixture, true
}

// cancels reports whether the terms of some component's quadratic form about origin
// would be a million times their sum, or overflow, at that component's own rows.
func (d *density) cancels(origin []float64) bool {
	moments := make([]float64, d.m)
	for k := range d.weights {
		terms := 0.0
		for j, mu := range d.mean(k) {
			root := d.lower(d.root(k), j)
			moments[j] = (mu-origin[j])*(mu-origin[j]) + floats.Dot(root, root)
			row := d.lower(d.of(d.whiteners, k), j)
			for i, moment := range moments[j+1-len(row) : j+1] {
				terms += row[i] * row[i] * moment
			}
		}
		if !(terms*(1/d.unit/d.unit) < 1e6) {
			return true
		}
	}
	return false
}

// fusedIfFaster is fused, but also reports false if the components are too few
// to repay forming the products of the columns.
func (d *density) fusedIfFaster(origin []float64) (kernel.Mixture, bool) {
	if d.family.dense() && d.m >= 16 && len(d.weights) <= d.m/7 {
		return kernel.Mixture{}, false
	}
	return d.fused(origin)
}

// eachPosterior calls body, which may be nil, with the log-densities and the
// responsibilities of every block, and returns the total log-density. It may
// start again, so the body must not accumulate.
func (d *density) eachPosterior(rows kernel.Rows, body func(b kernel.Block, logProb, resp []float64)) (float64, error) {
	job := kernel.Job{Sum: make([]float64, 1)}
	origin := d.centre()
	if mixture, ok := d.fusedIfFaster(origin); ok {
		data := kernel.View(rows, origin, nil)
		if body == nil {
			job.Sum[0], _ = mixture.LogLikelihood(context.Background(), data, nil) // fails only if cancelled
		} else {
			_ = mixture.Each(context.Background(), data, job, func(w *kernel.Worker, b kernel.Block, p *kernel.Posterior) {
				w.Sum[0] += floats.Dot(p.LogProb, b.Weights)
				body(b, p.LogProb, p.Resp(0, len(d.weights)))
			})
		}
		if finite(job.Sum[0]) {
			return job.Sum[0], nil
		}
	}
	return d.eachChecked(rows, func(b kernel.Block, p *posterior) {
		if body != nil {
			body(b, p.logProb, p.resp)
		}
	})
}

// eachChecked is eachDirect for rows that have not been checked. It returns the
// total log-density, which can be −Inf when the variances are tiny. It may start again.
func (d *density) eachChecked(rows kernel.Rows, body func(b kernel.Block, p *posterior)) (float64, error) {
	total := make([]float64, 1)
	for _, missing := range []bool{false, true} {
		d.eachDirect(rows, missing, total, func(sum []float64, b kernel.Block, p *posterior) {
			sum[0] += floats.Dot(p.logProb[:b.N], b.Weights[:b.N])
			body(b, p)
		})
		if finite(total[0]) {
			return total[0], nil
		}
		if err := check.FiniteOrMissing(rows); err != nil {
			return 0, err
		}
	}
	if math.IsNaN(total[0]) {
		return 0, errOverflow
	}
	return total[0], nil
}

// logProb returns the log-density of one point without the cost of a block.
func (d *density) logProb(x []float64) float64 {
	if floats.HasNaN(x) {
		total, err := d.eachChecked(kernel.Rows{Data: x, N: 1, M: d.m, Stride: d.m}, func(kernel.Block, *posterior) {})
		if err != nil {
			return math.Inf(-1)
		}
		return total
	}
	terms, residual := slices.Clone(d.logNorms), make([]float64, d.m)
	for k, weight := range d.weights {
		terms[k] += math.Log(weight) - d.squaredLength(k, floats.SubTo(residual, x, d.mean(k)))/2
	}
	return floats.LogSumExp(terms)
}

// squaredLength returns the squared Mahalanobis length of a residual under component k.
func (d *density) squaredLength(k int, residual []float64) (sum float64) {
	for j := range residual {
		row := d.lower(d.of(d.whiteners, k), j)
		y := floats.Dot(row, residual[j+1-len(row):j+1]) / d.unit
		sum += y * y
	}
	return sum
}
