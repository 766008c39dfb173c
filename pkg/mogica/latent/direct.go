package latent

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/mogica/mogica/pkg/mogica/internal/kernel"
)

// posterior is the direct evaluation of one block.
type posterior struct {
	logProb []float64
	resp    []float64 // K rows
	// residuals has M rows for each component: x − μ, where a missing cell takes
	// its expectation under that component.
	residuals []float64
	spare     []float64 // M rows of scratch
	gaps      *gaps
}

// eachDirect calls body with the posterior of every block. The body may add to
// its sum, and the total is left in sums. Rows may have NaN only if missing is true.
func (d *density) eachDirect(rows kernel.Rows, missing bool, sums []float64, body func(sum []float64, b kernel.Block, p *posterior)) {
	k, m := len(d.weights), d.m
	job := kernel.Job{Cost: k * (2*d.size() + 16*m + 60), Scratch: (2 + 2*k + (k+1)*m) * width, Sum: sums}
	ones := filled(m, 1)
	each(kernel.View(rows, nil, nil), job, func(w *kernel.Worker, b kernel.Block) {
		scratch := w.Scratch
		p := posterior{kernel.Carve(&scratch, 1), kernel.Carve(&scratch, k), kernel.Carve(&scratch, k*m), kernel.Carve(&scratch, m), findGaps(rows, b, missing)}
		defer gapsPool.Put(p.gaps)
		distances := kernel.Carve(&scratch, k)
		d.logWeights(p.resp, p.gaps)
		for c := range k {
			residual := part(p.residuals, c, m*width)
			for j, mu := range d.mean(c) {
				kernel.Affine(kernel.Row(residual, j), kernel.Row(b.X, j), 1, -mu)
			}
			p.gaps.fill(d, c, residual, p.spare)
			d.apply(p.spare, d.of(d.whiteners, c), residual)
			kernel.Times(p.spare, p.spare, p.spare)
			kernel.Mul(kernel.Row(distances, c), ones, p.spare)
		}
		d.normalise(&p, distances, kernel.Carve(&scratch, 1))
		body(w.Sum, b, &p)
	})
}

// apply sets the block y = a·x.
func (s shape) apply(y, a, x []float64) {
	if s.family.dense() {
		kernel.Mul(y, a, x)
		return
	}
	for j, v := range a {
		kernel.Affine(kernel.Row(y, j), kernel.Row(x, j), v, 0)
	}
}

// logWeights sets each component's row to the log of its weight times its
// peak density in the columns that are present.
func (d *density) logWeights(dst []float64, g *gaps) {
	for c, weight := range d.weights {
		kernel.Fill(kernel.Row(dst, c), math.Log(weight)+d.logNorms[c])
	}
	g.condition(d, dst)
}

// normalise turns the log weights in p.resp and the squared distances into
// responsibilities and log-densities. The least distance is taken out before
// the weights go in, so that they still settle a tie when variances are tiny.
func (d *density) normalise(p *posterior, distances, nearest []float64) {
	barred := make([]float64, len(d.weights))
	for _, c := range zeros(d.weights) {
		barred[c] = math.Inf(1)
	}
	index, top, scale := kernel.Row(p.spare, 0), p.logProb, 0.5/d.unit
	kernel.Least(nearest, index, distances, barred)
	for c, weight := range d.weights {
		costs, distance := kernel.Row(p.resp, c), kernel.Row(distances, c)
		for t, logWeight := range costs {
			if costs[t] = -logWeight; weight > 0 {
				costs[t] += (distance[t] - nearest[t]) * scale / d.unit
			}
		}
	}
	kernel.Least(top, index, p.resp, barred)
	for c := range d.weights {
		floats.SubTo(kernel.Row(p.resp, c), top, kernel.Row(p.resp, c))
	}
	kernel.Exp(p.resp, p.resp)
	sum, logSum := kernel.Row(distances, 0), index
	kernel.Mul(sum, filled(len(d.weights), 1), p.resp)
	kernel.Log(logSum, sum)
	for t := range sum {
		p.logProb[t] = logSum[t] - top[t] - nearest[t]*scale/d.unit
		sum[t] = 1 / sum[t]
	}
	kernel.Weigh(p.resp, p.resp, sum)
}
