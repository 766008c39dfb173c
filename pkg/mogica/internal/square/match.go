package square

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/pkg/mogica/internal/kernel"
	"github.com/mogica/mogica/pkg/mogica/internal/scalar"
)

// match returns the filters w in the order, and with the signs and scales, that
// best suit the given priors. No climb could find those: each choice is a
// separate optimum.
func match(ctx context.Context, s *sample, w *mat.Dense, priors []scalar.Mixture) *mat.Dense {
	d := len(priors)
	histogram := newTable(grid{scale: 0.5, density: 12, below: kernel.Width / 2, above: kernel.Width / 2}, standardNormal())
	p, err := s.measure(ctx, w, slices.Repeat([]density{histogram}, d), false)
	if err != nil {
		return w
	}
	values, scales := mat.NewDense(d, d, nil), mat.NewDense(d, d, nil)
	each(d, kernel.Job{Cost: d << 18}, func(_ *kernel.Worker, i int) {
		bins := binsOf(p.sums[i], 1)
		for j, prior := range priors {
			value, scale := 0.0, 0.0
			if twin := slices.IndexFunc(priors[:j], prior.Equal); twin >= 0 {
				value, scale = values.At(i, twin), scales.At(i, twin)
			} else if ctx.Err() == nil {
				value, scale = bestScale(bins, prior)
			}
			values.Set(i, j, value)
			scales.Set(i, j, scale)
		}
	})
	if ctx.Err() != nil {
		return w
	}
	out := mat.NewDense(d, d, nil)
	for j, i := range assign(values) {
		floats.ScaleTo(out.RawRowView(j), scales.At(i, j), w.RawRowView(i))
	}
	return out
}

// bestScale returns the greatest mean of ln[|c|·p(c·y)] over the bins, and that c.
func bestScale(bins scalar.Bins, prior scalar.Mixture) (value, scale float64) {
	density, rows := newExact(prior), kernel.NewBlock(exactRows+1)
	y := kernel.Row(rows, exactRows)
	value = math.Inf(-1)
	try := func(c float64) {
		floats.ScaleTo(y[:len(bins.Means)], c, bins.Means)
		density.at(rows, y)
		if v := math.Log(math.Abs(c)) + floats.Dot(bins.Counts, rows[:len(bins.Means)]); v > value {
			value, scale = v, c
		}
	}
	// Any optimum lies between the scales that suit the components one by one.
	lo := math.Sqrt(slices.Min(prior.Variances))
	hi := math.Sqrt(slices.Max(prior.Variances) + math.Pow(floats.Norm(prior.Means, math.Inf(1)), 2))
	matched, step := math.Sqrt(prior.Variance()+prior.Mean()*prior.Mean()), max(1.25, math.Pow(hi/lo, 0.02))
	for _, sign := range []float64{1, -1} {
		try(sign * matched)
		for c := lo; c < step*hi; c *= step {
			try(sign * c)
		}
	}
	for range 4 {
		step = math.Sqrt(step)
		centre := scale
		try(centre * step)
		try(centre / step)
	}
	return value, scale
}

// assign returns for each column the row that the pairing of greatest sum gives
// it, by the Hungarian method.
func assign(values *mat.Dense) []int {
	d, _ := values.Dims()
	rowPrice, columnPrice := make([]float64, d), make([]float64, d+1)
	owner, via := slices.Repeat([]int{-1}, d+1), make([]int, d+1)
	for row := range d {
		slack, reached := slices.Repeat([]float64{math.Inf(1)}, d), make([]bool, d+1)
		column := d // a spare one, where the path starts
		for owner[d] = row; owner[column] >= 0; {
			reached[column] = true
			i, next := owner[column], -1
			for j := range d {
				if reached[j] {
					continue
				}
				if gap := rowPrice[i] + columnPrice[j] - values.At(i, j); gap < slack[j] {
					slack[j], via[j] = gap, column
				}
				if next < 0 || slack[j] < slack[next] {
					next = j
				}
			}
			least := slack[next]
			for j := range d + 1 {
				if reached[j] {
					rowPrice[owner[j]] -= least
					columnPrice[j] += least
				} else {
					slack[j] -= least
				}
			}
			column = next
		}
		for ; column != d; column = via[column] {
			owner[column] = owner[via[column]]
		}
	}
	return owner[:d]
}

func standardNormal() scalar.Mixture { return scalar.Centred([]float64{1}, []float64{1}) }
