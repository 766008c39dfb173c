package latent

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/mogica/mogica/pkg/mogica/internal/fit"
	"github.com/mogica/mogica/pkg/mogica/internal/kernel"
	"github.com/mogica/mogica/pkg/mogica/internal/opt"
)

// partition is what a mixture's start takes from a clustering of standardised rows.
type partition struct {
	centres, weights []float64
	distance         float64 // the mean squared distance to the nearest centre
}

// starts returns distinct partitions of the rows, which are a sketch of the given
// nominal size. The best comes first.
func (f *mixtureFitter) starts(ctx context.Context, rows kernel.Rows, sketch, k int, c fit.Control) []partition {
	return f.partitions.once(partitionKey{k, sketch, c.Starts, f.scale}, func() []partition {
		return f.table.partition(ctx, rows, f.scale, k, c)
	})
}

// partition runs k-means from several seedings. Half stay near their seeds, which keeps them varied.
func (t *table) partition(ctx context.Context, rows kernel.Rows, scale []float64, k int, c fit.Control) []partition {
	const lloydSteps = 8
	runs := make([]clustering, cmp.Or(c.Starts, 8))
	if k == 1 {
		runs = runs[:1]
	}
	clusterer := newClusterer(kernel.View(t.standardised(rows, scale), nil, nil).Pack(), k)
	opt.Each(len(runs), func(i int) {
		if runs[i] = clusterer.seeded(fit.Rand(c.Seed, 1+i)); i%2 == 0 {
			runs[i].Advance(ctx, lloydSteps)
		} else {
			runs[i].Advance(ctx, 1)
		}
	})
	opt.Rank(runs)
	runs[0] = clusterer.improve(ctx, runs[0], fit.Rand(c.Seed, 1+len(runs)))
	var found []partition
	for _, run := range slices.CompactFunc(runs, func(a, b clustering) bool { return math.Abs(a.Value()-b.Value()) < 1e-4 }) {
		p := partition{centres: run.centres(), distance: math.Exp(-run.Value())}
		for i := range k {
			p.weights = append(p.weights, run.lloyd.weight(i))
		}
		found = append(found, p)
	}
	return found
}

// fromPartition returns the mixture with a partition's centres and shares, and
// its mean squared distance spread evenly over the columns.
func (f *mixtureFitter) fromPartition(p partition) *gaussians {
	g := newGaussians(f.shape, len(p.weights))
	for k, weight := range p.weights {
		g.weights[k] = max(weight, 1e-6*f.table.total)
		floats.MulTo(g.mean(k), part(p.centres, k, f.m), f.scale)
		floats.Add(g.mean(k), f.table.mean)
	}
	cov := make([]float64, f.size())
	for j, s := range f.scale {
		cov[f.diag(j)] = s * s * p.distance / float64(f.m)
	}
	f.setRoot(g.root(0), cov)
	for root := range slices.Chunk(g.roots, f.size()) {
		copy(root, g.roots)
	}
	return g
}

// partitionKey tells apart the clusterings of one table with one seed.
type partitionKey struct {
	k, sketch, starts int
	scale             []float64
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
		return old.k == key.k && old.sketch == key.sketch && old.starts == key.starts && slices.Equal(old.scale, key.scale)
	})
	if i < 0 {
		i, c.keys, c.found = len(c.keys), append(c.keys, key), append(c.found, sync.OnceValue(find))
	}
	found := c.found[i]
	c.mu.Unlock()
	return found()
}
