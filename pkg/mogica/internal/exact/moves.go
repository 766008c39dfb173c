package exact

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/pkg/mogica/internal/fit"
	"github.com/mogica/mogica/pkg/mogica/internal/kernel"
	"github.com/mogica/mogica/pkg/mogica/internal/opt"
)

// moves returns the most promising jumps from the optimum c that no gradient
// makes: a source with the wrong sign, two sources under each other's prior,
// and two columns on one source while a third covers two.
func (t *task) moves(ctx context.Context, c candidate, data *kernel.Data) []candidate {
	return append(t.promising(ctx, t.relabellings(c), data, 2), t.promising(ctx, t.splits(c), data, t.Sources/2)...)
}

// promising returns the n candidates that score best as they stand.
func (t *task) promising(ctx context.Context, field []candidate, data *kernel.Data, n int) []candidate {
	opt.Each(len(field), func(i int) { field[i].score = t.score(ctx, field[i], data) })
	slices.SortStableFunc(field, func(a, b candidate) int { return cmp.Compare(b.score, a.score) })
	return field[:min(n, len(field))]
}

// withColumns returns a copy of c with column i replaced by u, and column j by v.
func (c candidate) withColumns(i int, u []float64, j int, v []float64) candidate {
	c.directions = mat.DenseCopyOf(c.directions)
	c.directions.SetCol(i, u)
	c.directions.SetCol(j, v)
	return c
}

func (c candidate) column(i int, scale float64) []float64 {
	column := mat.Col(nil, i, c.directions)
	floats.Scale(scale, column)
	return column
}

// relabellings flips each source that is not symmetric, and swaps each pair whose given priors differ.
func (t *task) relabellings(c candidate) []candidate {
	var field []candidate
	prior, scales := t.prior(c), t.deviations(c)
	for i := range t.Sources {
		if t.Priors == nil && t.given != nil || t.given != nil && !prior[i:i+1].centred() || c.shifted {
			field = append(field, c.withColumns(i, c.column(i, -1), i, c.column(i, -1)))
		}
		for j := range i {
			if t.given != nil && (t.Priors == nil || !t.Priors[i].Equal(t.Priors[j])) {
				ratio := scales[j] / scales[i]
				field = append(field, c.withColumns(i, c.column(j, ratio), j, c.column(i, 1/ratio)))
			}
		}
	}
	return field
}

// splits takes the column that is missed least, the shortest after its nearest
// neighbour's share, and pairs it with each other column in turn.
func (t *task) splits(c candidate) []candidate {
	r, d := c.directions.Dims()
	if d <= r || r == 1 {
		return nil
	}
	scales := t.deviations(c)
	spare, least := 0, math.Inf(1)
	for i := range d {
		for j := range d {
			u, v := c.column(i, scales[i]), c.column(j, 1)
			if own := dot(u, u) - dot(u, v)*dot(u, v)/dot(v, v); j != i && own < least {
				spare, least = i, own
			}
		}
	}
	var field []candidate
	rng := fit.Rand(t.Seed^math.Float64bits(math.Round(c.score*1e3)), 0)
	for j := range d {
		if j == spare {
			continue
		}
		u := c.column(j, scales[j]/math.Sqrt2)
		v, size := slices.Clone(u), 0.3*floats.Norm(u, 2)/math.Sqrt(float64(r))
		for e := range u {
			nudge := size * rng.NormFloat64()
			u[e], v[e] = (u[e]+nudge)/scales[j], (v[e]-nudge)/scales[spare]
		}
		split := c.withColumns(j, u, spare, v)
		if c.priors != nil {
			split.priors = slices.Clone(c.priors)
			split.priors[spare] = c.priors[j].Affine(math.Sqrt(c.priors[spare].Variance()/c.priors[j].Variance()), 0)
		}
		field = append(field, split)
	}
	return field
}
