package latent

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mogica/mogica/pkg/mogica/internal/kernel"
)

// posterior is the direct evaluation of one block.
type posterior struct {
	logProb []float64
	resp    []float64 // K rows
	// residuals has M rows for each component: x − μ, where a missing cell takes
	// its expectation under that component. It is kept only if cells may be missing.
	residuals []float64
	spare     []float64 // M rows of scratch
	gaps      *gaps
}

// eachDirect calls body with the posterior of every block. The body may add to
// its sum, and the total is left in sums. Rows may have NaN only if missing is true.
func (d *density) eachDirect(rows kernel.Rows, missing bool, sums []float64, body func(sum []float64, b kernel.Block, p *posterior)) {
	k, m := len(d.weights), d.m
	kept := 1
	if missing {
		kept = k
	}
	job := kernel.Job{Cost: k * (kept*d.size()/k + d.size()/2 + 16*m + 60), Scratch: (2 + 2*k + (kept+1)*m) * width, Sum: sums}
	panels := d.panels()
	each(kernel.View(rows, nil, nil), job, func(w *kernel.Worker, b kernel.Block) {
		scratch := w.Scratch
		p := posterior{kernel.Carve(&scratch, 1), kernel.Carve(&scratch, k), kernel.Carve(&scratch, kept*m), kernel.Carve(&scratch, m), findGaps(rows, b, missing)}
		defer gapsPool.Put(p.gaps)
		distances := kernel.Carve(&scratch, k)
		d.logWeights(p.resp, p.gaps)
		for c := range k {
			residual := d.subtract(part(p.residuals, c%kept, m*width), b.X, c)
			p.gaps.fill(d, c, residual, p.spare)
			d.distance(kernel.Row(distances, c), panels[c%len(panels)], residual, p.spare)
		}
		d.normalise(&p, distances, kernel.Carve(&scratch, 1))
		body(w.Sum, b, &p)
	})
}

// subtract sets the block dst to x less component c's mean, and returns it.
func (d *density) subtract(dst, x []float64, c int) []float64 {
	for j, mu := range d.mean(c) {
		kernel.Affine(kernel.Row(dst, j), kernel.Row(x, j), 1, -mu)
	}
	return dst
}

// panelRows is the height of the panels into which a whitener is cut, to skip
// the zeros above its diagonal.
const panelRows = 6

// panels returns each whitener's panels, one after another. For a diagonal family
// it returns the precisions.
func (d *density) panels() [][]float64 {
	if !d.family.dense() {
		return slices.Collect(slices.Chunk(d.precisions(), d.m))
	}
	var all [][]float64
	for whitener := range slices.Chunk(d.whiteners, d.size()) {
		panels := make([]float64, 0, d.m*(d.m+panelRows)/2)
		for i := range d.m {
			panels = append(panels, whitener[i*d.m:][:min(d.m, (i/panelRows+1)*panelRows)]...)
		}
		all = append(all, panels)
	}
	return all
}

// distance sets the row dst to the squared lengths of the whitened residuals.
func (d *density) distance(dst, panels, residuals, spare []float64) {
	if !d.family.dense() {
		kernel.Times(spare, residuals, residuals)
		kernel.Mul(dst, panels, spare)
		return
	}
	for lo := 0; lo < d.m; lo += panelRows {
		hi := min(lo+panelRows, d.m)
		kernel.Mul(kernel.Span(spare, lo, hi), panels[:(hi-lo)*hi], kernel.Span(residuals, 0, hi))
		panels = panels[(hi-lo)*hi:]
	}
	kernel.LaneDot(dst, spare, spare)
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
	kernel.Times(p.resp, p.resp, sum)
}
