package latent

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mogica/mogica/pkg/mogica/internal/kernel"
)

// finder finds the nearest of some centres. Since |z − c|² = |z|² − 2c·z + |c|²,
// that takes one matrix product.
type finder struct {
	slopes  []float64 // K×M: −2c
	offsets []float64 // |c|²
}

func newFinder(centres []float64, m int) finder {
	f := finder{make([]float64, len(centres)), make([]float64, len(centres)/m)}
	floats.ScaleTo(f.slopes, -2, centres)
	for k := range f.offsets {
		f.offsets[k] = floats.Dot(part(centres, k, m), part(centres, k, m))
	}
	return f
}

// job returns the cost and the scratch memory of nearest.
func (f finder) job() kernel.Job {
	return kernel.Job{Cost: len(f.slopes) + 4*len(f.offsets) + 20, Scratch: (len(f.offsets) + 2) * width}
}

// nearest returns for each lane of the block z the index of the nearest centre,
// and the squared distance from it less |z|². Both lie in scratch.
func (f finder) nearest(scratch, z []float64) (index, excess []float64) {
	index, excess = kernel.Carve(&scratch, 1), kernel.Carve(&scratch, 1)
	products := kernel.Carve(&scratch, len(f.offsets))
	kernel.Mul(products, f.slopes, z)
	kernel.Least(excess, index, products, f.offsets)
	return index, excess
}

// lloyd is Lloyd's iteration on centred data. It keeps each cluster's sums from
// step to step, and corrects them for the rows that change cluster.
type lloyd struct {
	data   *kernel.Data
	m      int
	spread float64 // the mean of |z|²
	held   []int

	labels []int32   // one more than each row's cluster, or 0 before the first step
	sums   []float64 // for each cluster Σw·z, Σw and the number of rows
}

func newLloyd(data *kernel.Data, k int, spread float64) *lloyd {
	m := data.Dim()
	return &lloyd{data: data, m: m, spread: spread, labels: make([]int32, data.N()), sums: make([]float64, k*(m+2))}
}

// step is an em.Step on the centres. Its score is −ln of the mean squared
// distance, which makes tolerances relative.
func (l *lloyd) step(next, centres []float64) (float64, error) {
	m, f := l.m, newFinder(centres, l.m)
	job := f.job()
	job.Sum = make([]float64, len(l.sums)+1)
	each(l.data, job, func(w *kernel.Worker, b kernel.Block) {
		index, excess := f.nearest(w.Scratch, b.X)
		w.Sum[len(l.sums)] += floats.Dot(excess, b.Weights)
		labels := l.labels[b.Start:][:b.N]
		for t, was := range labels {
			if now := int32(index[t]) + 1; now != was {
				labels[t] = now
				moveRow(part(w.Sum, int(now-1), m+2), b, t, 1)
				if was > 0 {
					moveRow(part(w.Sum, int(was-1), m+2), b, t, -1)
				}
			}
		}
	})
	floats.Add(l.sums, job.Sum[:len(l.sums)])
	l.recentre(next, centres)
	distance := l.spread + job.Sum[len(l.sums)]/l.data.TotalWeight()
	return -math.Log(max(distance, 1e-15*l.spread, 0x1p-1000)), nil
}

// moveRow adds lane t of b to a cluster's sums, or takes it out if sign is −1.
func moveRow(sums []float64, b kernel.Block, t int, sign float64) {
	m, w, lane := len(sums)-2, sign*b.Weights[t], b.X[t:]
	for j := range sums[:m] {
		sums[j] += w * lane[j*width]
	}
	sums[m] += w
	sums[m+1] += sign
}

// weight returns the total weight of cluster k's rows.
func (l *lloyd) weight(k int) float64 { return part(l.sums, k, l.m+2)[l.m] }

// shares returns each cluster's share of the total weight.
func (l *lloyd) shares() []float64 {
	shares := make([]float64, len(l.sums)/(l.m+2))
	for k := range shares {
		shares[k] = max(l.weight(k), 0)
	}
	floats.Scale(1/floats.Sum(shares), shares)
	return shares
}

// recentre sets next to the clusters' means. An empty cluster takes the row
// that is served worst.
func (l *lloyd) recentre(next, centres []float64) {
	copy(next, centres)
	var empty []int
	for k := range len(centres) / l.m {
		sums := part(l.sums, k, l.m+2)
		switch {
		case slices.Contains(l.held, k):
		case sums[l.m+1] == 0:
			clear(sums)
			empty = append(empty, k)
		case sums[l.m] > 0:
			for j, s := range sums[:l.m] {
				next[k*l.m+j] = s / sums[l.m]
			}
		}
	}
	if empty == nil {
		return
	}
	s := newSeeder(l.data, squaredNorms(l.data))
	s.reset(next)
	for _, k := range empty {
		l.data.At(part(next, k, l.m), floats.MaxIdx(s.nearest[:l.data.N()]))
		s.add(part(next, k, l.m))
	}
}
