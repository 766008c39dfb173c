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

// eachDirect calls body with the posterior of every block, and returns the total
// log-density. Rows may have NaN only if missing is true. The job counts only the
// body's own cost and scratch memory, and has one more sum, at the end, than it needs.
func (d *density) eachDirect(rows kernel.Rows, missing bool, job kernel.Job, body func(w *kernel.Worker, b kernel.Block, p *posterior)) float64 {
	k, m, last := len(d.weights), d.m, len(job.Sum)-1
	kept := 1
	if missing {
		kept = k
		job.Cost += k * d.size()
	}
	own := job.Scratch
	job.Cost += k * (d.size()/2 + 4*m + 40)
	job.Scratch += (2 + 2*k + (kept+1)*m) * width
	whiteners, origin := d.leanWhiteners(), make([]float64, m)
	each(kernel.View(rows, nil, nil), job, func(w *kernel.Worker, b kernel.Block) {
		scratch := w.Scratch[own:]
		p := posterior{kernel.Carve(&scratch, 1), kernel.Carve(&scratch, k), kernel.Carve(&scratch, kept*m), kernel.Carve(&scratch, m), findGaps(rows, b, missing)}
		defer gapsPool.Put(p.gaps)
		distances := kernel.Carve(&scratch, k)
		d.logWeights(p.resp, p.gaps)
		for c := range k {
			x, mean := b.X, d.mean(c)
			if missing {
				x, mean = d.subtract(part(p.residuals, c, m*width), x, c), origin
				p.gaps.fill(d, c, x, p.spare)
			}
			rows.Prefetch(b.Start+width+c*width/k, b.Start+width+(c+1)*width/k)
			kernel.Distance(kernel.Row(distances, c), x, mean, whiteners[c%len(whiteners)], p.spare)
		}
		d.normalise(&p, distances, kernel.Carve(&scratch, 1))
		w.Sum[last] += floats.Dot(p.logProb[:b.N], b.Weights[:b.N])
		body(w, b, &p)
	})
	return job.Sum[last]
}

// leanWhiteners returns each whitener, or only its diagonal if it has no more, as
// at the start of a fit.
func (d *density) leanWhiteners() [][]float64 {
	whiteners := slices.Collect(slices.Chunk(d.whiteners, d.size()))
	for c, whitener := range whiteners {
		lean := d.family.dense()
		for j := 1; j < d.m && lean; j++ {
			lean = floats.Norm(whitener[j*d.m:][:j], 1) == 0
		}
		if lean {
			whiteners[c] = d.diagonal(whitener)
		}
	}
	return whiteners
}

// subtract sets the block dst to x less component c's mean, and returns it.
func (d *density) subtract(dst, x []float64, c int) []float64 {
	for j, mu := range d.mean(c) {
		kernel.Affine(kernel.Row(dst, j), kernel.Row(x, j), 1, -mu)
	}
	return dst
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
	copy(nearest, kernel.Row(distances, floats.MaxIdx(d.weights)))
	for c, weight := range d.weights {
		if weight > 0 {
			kernel.KeepLeast(nearest, kernel.Row(distances, c))
		}
	}
	kernel.Minus(distances, distances, nearest)
	for _, c := range zeros(d.weights) {
		clear(kernel.Row(distances, c))
	}
	// Two steps, since unit squared may underflow.
	for _, squares := range [][]float64{distances, nearest} {
		kernel.Affine(squares, squares, 0.5/d.unit, 0)
		kernel.Affine(squares, squares, 1/d.unit, 0)
	}
	kernel.Minus(p.resp, p.resp, distances)
	kernel.Softmax(p.resp, p.logProb)
	kernel.Minus(p.logProb, p.logProb, nearest)
}
