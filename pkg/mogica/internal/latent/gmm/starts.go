package gmm

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/pkg/mogica/internal/block"
	"github.com/mogica/mogica/pkg/mogica/internal/fit"
	"github.com/mogica/mogica/pkg/mogica/internal/latent/gaussian"
	"github.com/mogica/mogica/pkg/mogica/internal/latent/kmeans"
	"github.com/mogica/mogica/pkg/mogica/internal/latent/table"
	"github.com/mogica/mogica/pkg/mogica/internal/linalg"
	"github.com/mogica/mogica/pkg/mogica/internal/parallel"
	"github.com/mogica/mogica/pkg/mogica/internal/simd"
	"github.com/mogica/mogica/pkg/mogica/internal/vec"
)

// partition is a clustering of standardised rows, from which a mixture starts.
type partition struct {
	kmeans.Partition
	metric []float64 // the M×M Cholesky factor of the covariance by which distance is measured; nil for I
}

// starts returns distinct partitions of the rows, from the
// given number of seedings, or from 8 if that is 0. The best comes first.
func (s searcher) starts(ctx context.Context, seedings int) []partition {
	return s.partitions.once(partitionKey{s.k, s.size, seedings, s.scale}, func() []partition {
		return partitions(ctx, s.table.Standardised(s.rows, s.scale), s.k, cmp.Or(seedings, 8), s.seed)
	})
}

func partitions(ctx context.Context, rows block.Rows, k, seedings int, seed uint64) (found []partition) {
	for _, p := range kmeans.Partitions(ctx, rows, k, seedings, seed) {
		found = append(found, partition{Partition: p})
	}
	return found
}

// withinStarts returns partitions in the metric of the covariance within the
// groups, or none if that is nearly round. It finds long, parallel groups, which k-means cuts across.
func (s searcher) withinStarts(ctx context.Context) []partition {
	return s.partitions.once(partitionKey{s.k, s.size, -1, s.scale}, func() []partition { return s.findWithinStarts(ctx) })
}

func (s searcher) findWithinStarts(ctx context.Context) []partition {
	f, k, seed := s.Fitter, s.k, s.seed
	z := f.table.Standardised(s.rows, f.scale)
	floors := make([]float64, f.M)
	for j, unit := range f.scale {
		floors[j] = max(4*f.least[j]/unit/unit, 1e-6) // a whole step, if the column has ties
	}
	root, inverse := withinCovariance(z, floors, k, fit.Rand(seed, -4))
	if floats.Norm(root, 2)*floats.Norm(inverse, 2) < 1.5*float64(f.M) {
		return nil
	}
	// Close pairs understate how long the groups are, so the covariance is squared.
	cov := mat.NewDense(f.M, f.M, f.Square(root))
	linalg.Cholesky(root, linalg.Product(cov, cov).RawMatrix().Data, f.M, func(j int, left float64) float64 { return max(left, floors[j]*floors[j]) })
	linalg.InvertLower(inverse, root, f.M, 1)
	for i := range z.N {
		linalg.MulLower(z.Row(i), inverse)
	}
	found := partitions(ctx, z, k, 2, seed)
	for i, p := range found {
		found[i].metric, found[i].Centres = root, slices.Clone(p.Centres)
		for centre := range slices.Chunk(found[i].Centres, f.M) {
			linalg.MulLower(centre, root)
		}
	}
	return found
}

// withinCovariance estimates the shape that k groups share without knowing the
// groups, from the differences between close pairs of standardised rows (Art,
// Gnanadesikan and Kettenring, 1982). It returns the Cholesky factor and its inverse.
func withinCovariance(z block.Rows, floors []float64, k int, rng *rand.Rand) (root, inverse []float64) {
	const rounds, quantile = 8, 16
	m, kept := z.M, 256+8*z.M
	pairs := block.Rows{N: 2 * k * kept, M: m, Stride: m, Data: make([]float64, 2*k*kept*m)}
	for i := range pairs.N {
		floats.SubTo(pairs.Row(i), z.Row(rng.IntN(z.N)), z.Row(rng.IntN(z.N)))
	}
	data, lengths, ones := block.View(pairs, nil, nil).Pack(), make([]float64, pairs.N+simd.Width), vec.Filled(m, 1)
	root, inverse = make([]float64, m*m), make([]float64, m*m)
	limit, cov := math.Inf(1), make([]float64, m*m)
	for range rounds {
		table.Each(data, parallel.Job{Cost: m * m, Scratch: (m + 1) * simd.Width, Sum: cov}, func(w *parallel.Worker, b block.Block) {
			near, weighted := w.Scratch[:simd.Width], w.Scratch[simd.Width:][:m*simd.Width]
			for t, length := range lengths[b.Start:][:simd.Width] {
				if near[t] = 0; length <= limit {
					near[t] = b.Weights[t] / float64(kept)
				}
			}
			simd.Times(weighted, b.X, near)
			simd.Outer(w.Sum, weighted, b.X)
		})
		linalg.Cholesky(root, cov, m, func(j int, left float64) float64 { return max(left, floors[j]) })
		linalg.InvertLower(inverse, root, m, 1)
		table.Each(data, parallel.Job{Cost: m * m, Scratch: m * simd.Width}, func(w *parallel.Worker, b block.Block) {
			y := w.Scratch[:m*simd.Width]
			simd.Mul(y, inverse, b.X)
			simd.Times(y, y, y)
			simd.Mul(lengths[b.Start:][:simd.Width], ones, y)
		})
		limit = slices.Sorted(slices.Values(lengths[:2*k*quantile]))[quantile] // the pairs are in random order
	}
	return root, inverse
}

// fromPartition returns the mixture with a partition's centres and shares, and
// its mean squared distance spread evenly over the columns.
func (f *Fitter) fromPartition(p partition) *gaussian.Mixture {
	g := gaussian.NewMixture(f.Shape, len(p.Weights))
	for k, weight := range p.Weights {
		g.Weights[k] = max(weight, 1e-6*f.table.Total)
		floats.MulTo(g.Mean(k), vec.Part(p.Centres, k, f.M), f.scale)
		floats.Add(g.Mean(k), f.table.Mean)
	}
	cov := make([]float64, f.Size())
	for j, s := range f.scale {
		cov[f.Diag(j)] = s * s * p.Distance / float64(f.M)
	}
	if p.metric != nil {
		cov = f.Square(p.metric)
		for j, s := range f.scale {
			floats.Mul(vec.Part(cov, j, f.M), f.scale)
			floats.Scale(s*p.Distance/float64(f.M), vec.Part(cov, j, f.M))
		}
	}
	f.SetRoot(g.Root(0), cov)
	for root := range slices.Chunk(g.Roots, f.Size()) {
		copy(root, g.Roots)
	}
	return g
}

// partitionKey tells apart the clusterings of one table with one seed.
type partitionKey struct {
	k, rows, starts int // starts is −1 for withinStarts
	scale           []float64
}

// partitionCache lets the families of a selection share their clusterings.
type partitionCache struct {
	mu    sync.Mutex
	keys  []partitionKey
	found []func() []partition
}

// once returns what find gives, and calls it only for a new key. A nil cache keeps nothing.
func (c *partitionCache) once(key partitionKey, find func() []partition) []partition {
	if c == nil {
		return find()
	}
	c.mu.Lock()
	i := slices.IndexFunc(c.keys, func(old partitionKey) bool {
		return old.k == key.k && old.rows == key.rows && old.starts == key.starts && slices.Equal(old.scale, key.scale)
	})
	if i < 0 {
		i, c.keys, c.found = len(c.keys), append(c.keys, key), append(c.found, sync.OnceValue(find))
	}
	found := c.found[i]
	c.mu.Unlock()
	return found()
}
