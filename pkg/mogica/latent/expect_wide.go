package latent

import (
	"context"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/mogica/mogica/pkg/mogica/internal/kernel"
	"github.com/mogica/mogica/pkg/mogica/internal/opt"
)

// wideColumns is the number of columns from which a row's sums cost enough to
// be worth skipping. With that many, most rows belong to one or two components.
const wideColumns = 40

// negligible is a responsibility too small to change the sums, as a share of the
// component's weight.
const negligible = 1e-13

var membersPool = sync.Pool{New: func() any { return new(kernel.Rows) }}

// expectWide adds the sums of the complete rows to stats. For a stretch of rows at
// a time it finds the responsibilities, then has each component sum over its own rows.
func (s *sample) expectWide(stats statistics, d *density) {
	const stretch = 64 * width
	k := len(d.weights)
	resp, total := make([]float64, k*min(stretch, s.complete.N)), make([]float64, 1)
	mixture, fused := d.fusedIfFaster(s.origin)
	for lo := 0; lo < s.complete.N; lo += stretch {
		rows := s.complete
		rows.Data, rows.N = rows.Data[lo*rows.Stride:], min(stretch, rows.N-lo)
		if rows.Weights != nil {
			rows.Weights = rows.Weights[lo : lo+rows.N]
		}
		keep := func(sum []float64, b kernel.Block, logProb, own []float64) {
			sum[0] += floats.Dot(logProb[:b.N], b.Weights[:b.N])
			for c := range k {
				copy(part(resp, c, rows.N)[b.Start:], kernel.Row(own, c))
			}
		}
		if fused {
			_ = mixture.Each(context.Background(), kernel.View(rows, s.origin, nil), kernel.Job{Sum: total}, // fails only if cancelled
				func(w *kernel.Worker, b kernel.Block, p *kernel.Posterior) { keep(w.Sum, b, p.LogProb, p.Resp(0, k)) })
		} else {
			d.eachDirect(rows, false, total, func(sum []float64, b kernel.Block, p *posterior) { keep(sum, b, p.logProb, p.resp) })
		}
		stats.sums[0] += total[0]
		opt.Each(k, func(c int) { addMembers(stats, d, c, rows, part(resp, c, rows.N)) })
	}
}

// addMembers adds to component c's sums the rows for which it is responsible.
func addMembers(stats statistics, d *density, c int, rows kernel.Rows, resp []float64) {
	m, members := d.m, membersPool.Get().(*kernel.Rows)
	defer membersPool.Put(members)
	*members = kernel.Rows{Data: members.Data[:0], M: m, Stride: m, Weights: members.Weights[:0]}
	for i, r := range resp {
		if r > negligible*d.weights[c] {
			members.Weights = append(members.Weights, r*rows.Weight(i))
			members.N++
		}
	}
	if 2*members.N > rows.N { // copying would cost more than it saves
		members.Weights = slices.Grow(members.Weights[:0], rows.N)[:rows.N]
		for i, r := range resp {
			members.Weights[i] = r * rows.Weight(i)
		}
		rows.Weights = members.Weights
	} else {
		for i, r := range resp {
			if r > negligible*d.weights[c] {
				members.Data = append(members.Data, rows.Row(i)...)
			}
		}
		rows = *members
	}
	sums := make([]float64, m+m*m)
	data := kernel.View(rows, d.mean(c), nil)
	each(data, kernel.Job{Cost: m * m / 2, Scratch: m * width, Sum: sums}, func(w *kernel.Worker, b kernel.Block) {
		kernel.Outer(w.Sum[:m], b.Weights, b.X)
		kernel.Times(w.Scratch, b.X, b.Weights)
		kernel.SymOuter(w.Sum[m:], w.Scratch, b.X)
	})
	kernel.Mirror(sums[m:], m)
	count, first, second := stats.of(c)
	count[0] += floats.Sum(members.Weights)
	floats.Add(first, sums[:m])
	floats.Add(second, sums[m:])
}
