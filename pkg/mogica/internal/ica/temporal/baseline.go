package temporal

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/mogica/mogica/pkg/mogica/internal/block"
)

// A baseline that drifts or steps is one source too many. A fit gives up a real source for it, and it hides
// dependence by adding to every variance. Subtracting it leaves the mixing as it was, since each channel is treated alike.

// Detrended returns the whitened data, with one row for each reading, less their
// baseline. That is the broken line through the means of up to 2√n stretches.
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
	for k := 0; k < len(parts) && len(parts) > 1; k++ {
		for t, n := 0, parts[k].N; t < n; t++ {
			lo := min(max(k-1+2*t/n, 0), len(parts)-2)
			along := float64(k-lo) + (float64(t)+0.5)/float64(n) - 0.5
			row := parts[k].Row(t)
			for j := range row {
				row[j] -= (1-along)*means[lo][j] + along*means[lo+1][j]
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
