package latent

import (
	"cmp"
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/pkg/mogica/internal/block"
	"github.com/mogica/mogica/pkg/mogica/internal/check"
	"github.com/mogica/mogica/pkg/mogica/internal/latent/kmeans"
	"github.com/mogica/mogica/pkg/mogica/internal/latent/table"
	"github.com/mogica/mogica/pkg/mogica/internal/vec"
)

// KMeans is a set of centres. Each point belongs to the nearest.
type KMeans struct {
	channels
	m        int
	centres  []float64 // K×M
	shares   []float64 // of the training rows
	constant []int
	status   Status
}

// NewKMeans returns the model with the given centres, one to a row.
func NewKMeans(centres mat.Matrix) (*KMeans, error) {
	c, err := check.Matrix("the centres", centres)
	if err != nil {
		return nil, err
	}
	k, m := c.Dims()
	return &KMeans{m: m, centres: c.RawMatrix().Data, shares: vec.Filled(k, 1/float64(k))}, nil
}

// Components returns the number of clusters.
func (c *KMeans) Components() int { return len(c.shares) }

// Dim returns the number of columns that the model takes.
func (c *KMeans) Dim() int { return c.m }

// Centres returns the centres, one to a row.
func (c *KMeans) Centres() *mat.Dense { return vec.Matrix(c.centres, c.m) }

// Shares returns each cluster's share of the training rows.
func (c *KMeans) Shares() []float64 { return slices.Clone(c.shares) }

// ConstantChannels lists the columns that did not vary in the training data.
func (c *KMeans) ConstantChannels() []int { return slices.Clone(c.constant) }

// Status says how the fit ended.
func (c *KMeans) Status() Status { return c.status.Clone() }

// Predict returns the index of the centre nearest to each row of x.
func (c *KMeans) Predict(x mat.Matrix) ([]int, error) {
	rows, err := rowsFor(x, c.m, c.names)
	if err != nil {
		return nil, err
	}
	labels := make([]int, rows.N)
	total := kmeans.Assign(context.Background(), rows, c.centres, 0, func(b block.Block, index, excess []float64) float64 {
		for t, k := range index[:b.N] {
			labels[b.Start+t] = int(k)
		}
		return floats.Sum(excess)
	})
	if err := check.Result(total, rows); err != nil {
		return nil, err
	}
	return labels, nil
}

// Inertia returns the sum over the rows of x of the squared distance to the
// nearest centre.
func (c *KMeans) Inertia(x mat.Matrix) (float64, error) {
	rows, err := rowsFor(x, c.m, c.names)
	if err != nil {
		return 0, err
	}
	inertia := kmeans.Inertia(context.Background(), rows, c.centres)
	return inertia, check.Result(inertia, rows)
}

// Score returns minus the inertia per row, so that higher is better.
func (c *KMeans) Score(x mat.Matrix) (float64, error) {
	inertia, err := c.Inertia(x)
	if err != nil {
		return 0, err
	}
	n, _ := x.Dims()
	return -inertia / float64(n), nil
}

// Step returns the model after one iteration of Lloyd's algorithm: each centre
// moves to the mean of the rows nearest to it. A centre with no rows moves to
// the row that is farthest from any.
func (c *KMeans) Step(x mat.Matrix) (*KMeans, error) {
	_, errShape := rowsFor(x, c.m, c.names)
	t, err := table.Read(context.Background(), x, c, nil, table.Needs{Complete: true})
	if err = cmp.Or(errShape, err); err != nil {
		return nil, err
	}
	next := &KMeans{channels: c.channels, m: c.m, centres: make([]float64, len(c.centres)), shares: make([]float64, len(c.shares))}
	if err := check.Result(kmeans.Step(t.Ctx, t, next.centres, next.shares, c.centres, nil), t.Rows); err != nil {
		return nil, err
	}
	return next, nil
}
