package kernel

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
)

// Mixture is the density p(x) = Σ_k exp(c_k·features(x)).
type Mixture struct {
	Features Features
	// Coef is K×F, with the row c_k from [Features.SetGaussian].
	// A component of weight 0 has −Inf as its first coefficient.
	Coef []float64
}

// LogLikelihood returns Σ_t w_t ln p(x_t), which is not finite if a sample is not.
// Unless sums is nil, it is overwritten with the K×F sums Σ_t w_t r_tk features(x_t),
// where r are the responsibilities. The only error is that of ctx.
func (m Mixture) LogLikelihood(ctx context.Context, d *Data, sums []float64) (float64, error) {
	total := make([]float64, 1+len(sums))
	err := m.Each(ctx, d, Job{Sum: total}, func(w *Worker, b Block, p *Posterior) {
		w.Sum[0] += floats.Dot(p.LogProb, b.Weights)
		if sums != nil {
			Weigh(p.resp, p.resp, b.Weights)
			Outer(w.Sum[1:], p.resp, p.features)
		}
	})
	copy(sums, total[1:])
	return total[0], err
}

// Posterior describes the components' shares in the samples of one block.
type Posterior struct {
	LogProb []float64 // ln p(x) in each lane

	features, resp []float64
}

// Resp returns the responsibilities of components lo to hi−1 as a read-only
// block, valid until the next call. They ignore the samples' weights. Where K
// may be many thousands, ask for a few hundred at a time.
func (p *Posterior) Resp(lo, hi int) []float64 { return p.resp[lo*Width : hi*Width] }

// Average sets row i of the block dst to Σ_k table[i,k]·r_k, the posterior mean
// of a value that depends on the component. The table has K columns.
func (p *Posterior) Average(dst, table []float64) { Mul(dst, table, p.resp) }

// Each is [Data.Each] with the posterior of every block. The job counts only
// the body's own cost and scratch memory.
func (m Mixture) Each(ctx context.Context, d *Data, job Job, body func(w *Worker, b Block, p *Posterior)) error {
	f := m.Features.Len(d.dim)
	k := len(m.Coef) / f
	own := (1 + f + k) * Width
	job.Cost += k * (2*f + 20)
	job.Scratch += own
	return d.Each(ctx, job, func(w *Worker, b Block) {
		s := w.Scratch
		p := Posterior{LogProb: s[:Width], features: s[Width:][:f*Width], resp: s[(1+f)*Width : own]}
		m.Features.expand(p.features, b.X)
		Mul(p.resp, m.Coef, p.features)
		for t := range Width {
			top, sum := negInf, 0.0
			for i := t; i < len(p.resp); i += Width {
				top = max(top, p.resp[i])
			}
			for i := t; i < len(p.resp); i += Width {
				p.resp[i] = math.Exp(p.resp[i] - top)
				sum += p.resp[i]
			}
			for i := t; i < len(p.resp); i += Width {
				p.resp[i] /= sum
			}
			p.LogProb[t] = top + math.Log(sum)
		}
		w.Scratch = s[own:]
		body(w, b, &p)
		w.Scratch = s
	})
}
