package hmc

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/pkg/mogica/internal/fit"
	"github.com/mogica/mogica/pkg/mogica/internal/kernel"
)

// Contrast describes contrastive divergence, which lets chains that have run
// briefly from the data stand for the model's own samples.
type Contrast struct {
	Moves int     // transitions of each chain
	Leaps int     // leapfrog steps in a transition
	Step  float64 // their length
}

// Gradient returns the estimate of the likelihood's gradient in W from one chain
// for each sample, and the share of moves accepted. The only error is that of ctx.
func (c Contrast) Gradient(ctx context.Context, t *Target, data *kernel.Data, seed uint64) (*mat.Dense, float64, error) {
	job := t.Job(c.Moves*(c.Leaps+2) + 4)
	job.Scratch += (t.m + 1) * kernel.Width
	job.Sum = make([]float64, t.SumsLen()+2)
	err := data.Each(ctx, job, func(w *kernel.Worker, b kernel.Block) {
		scratch, sums, moves := w.Scratch, w.Sum[:t.SumsLen()], w.Sum[t.SumsLen():]
		chains := Chains{X: kernel.Carve(&scratch, t.m), Step: c.Step, logProb: kernel.Carve(&scratch, 1), rng: fit.Rand(seed, b.Start)}
		copy(chains.X, b.X)
		chains.enter(t, scratch)
		for range c.Moves {
			moves[0] += chains.Move(t, c.Leaps, scratch)
			moves[1]++
		}
		against := chains.logProb
		kernel.Affine(against, b.Weights, -1, 0)
		t.Add(sums, b.X, b.Weights, scratch)
		t.Add(sums, chains.X, against, scratch)
	})
	moves := job.Sum[t.SumsLen():]
	return t.Averages(job.Sum[:t.SumsLen()], data.TotalWeight()).W, moves[0] / moves[1], err
}
