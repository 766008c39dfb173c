package temporal

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mogica/mogica/pkg/mogica/internal/block"
)

// A baseline that drifts or steps is one source too many. A fit gives up a real source for it, and it hides
// dependence by adding to every variance. Subtracting it leaves the mixing as it was, since each channel is treated alike.

// Detrended returns the whitened data, with one row for each reading, less their baseline. That is the cubic
// B-spline of the means of up to 2√n stretches. A broken line would leave its corners as spikes in the innovations of smooth sources.
func Detrended(ctx context.Context, data *block.Data) block.Rows {
	rows := filtered(ctx, decimated(data), []float64{1})
	count := max(2, min(int(2*math.Sqrt(float64(rows.N))), rows.N/runRows))
	var parts []block.Rows
	var means [][]float64
	for k := range count {
		if part := rows.Slice(k*rows.N/count, (k+1)*rows.N/count); floats.Sum(part.Weights) > 0 {
			parts, means = append(parts, part), append(means, mean(part))
		}
	}
	if len(parts) < 2 {
		return rows
	}
	beyond := func(last, before []float64) []float64 {
		return floats.AddScaledTo(make([]float64, rows.M), last, 1, floats.SubTo(make([]float64, rows.M), last, before))
	}
	for range 2 {
		means = slices.Concat([][]float64{beyond(means[0], means[1])}, means, [][]float64{beyond(means[len(means)-1], means[len(means)-2])})
	}
	for k, part := range parts {
		for t := range part.N {
			first, u := math.Modf(float64(k) + (float64(t)+0.5)/float64(part.N) + 0.5)
			v := 1 - u
			for i, weight := range [...]float64{v * v * v, 4 - 3*u*u*(1+v), 4 - 3*v*v*(1+u), u * u * u} {
				floats.AddScaled(part.Row(t), -weight/6, means[int(first)+i])
			}
		}
	}
	return rows
}

// mean returns the weighted mean of the rows, or zero if they have no weight.
func mean(rows block.Rows) []float64 {
	sum, total := make([]float64, rows.M), math.SmallestNonzeroFloat64
	for t := range rows.N {
		floats.AddScaled(sum, rows.Weight(t), rows.Row(t))
		total += rows.Weight(t)
	}
	for j := range sum {
		sum[j] /= total
	}
	return sum
}
