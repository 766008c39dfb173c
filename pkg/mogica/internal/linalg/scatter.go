package linalg

import (
	"context"

	"gonum.org/v1/gonum/floats"

	"github.com/mogica/mogica/pkg/mogica/internal/block"
	"github.com/mogica/mogica/pkg/mogica/internal/parallel"
	"github.com/mogica/mogica/pkg/mogica/internal/simd"
	"github.com/mogica/mogica/pkg/mogica/internal/vec"
)

// AddScatter adds Σ w·z·zᵀ to the upper triangle of the M×M matrix second, and Σ w·z to first, where
// z is a row less the centre. It spoils the lower triangle. It suits many columns: the workers
// share out the result and not the rows, so that none needs an M×M sum of its own.
func AddScatter(ctx context.Context, second, first []float64, rows block.Rows, centre []float64) error {
	const width, depth, height = simd.StripWidth, productDepth, productRows
	const size, mostPanels = width * depth, 2
	m := rows.M
	strips, panels := (m+width-1)/width, min(mostPanels, (rows.N+depth-1)/depth)
	// A panel of rows is kept twice: cut into strips, and transposed and weighted.
	memory := parallel.Borrow(2*panels*strips*size + m*width)
	defer memory.Release()
	right := func(panel, strip int) []float64 { return vec.Part(memory.Scratch, strip*panels+panel, size) }
	left := func(panel, column int) []float64 { return memory.Scratch[(panels+panel)*strips*size+column*depth:] }
	edge := dense(memory.Scratch[2*panels*strips*size:], m, width) // stands in for the last strip, which may be narrower
	clear(edge.data)
	type tile struct{ top, strip int }
	var tiles []tile
	for top := 0; top < m; top += height {
		for strip := top / width; strip < strips; strip++ {
			tiles = append(tiles, tile{top, strip})
		}
	}
	for start := 0; start < rows.N; start += panels * depth {
		n := min(panels*depth, rows.N-start)
		// Only a cancelled context makes For fail, and the next one reports that.
		_ = parallel.For(ctx, strips, parallel.Job{Cost: 2 * block.MoveCost * n * width}, func(_ *parallel.Worker, lo, hi int) {
			for t := 0; t < n; t += depth {
				count := min(depth, n-t)
				for strip := lo; strip < hi; strip++ {
					from, to := strip*width, min((strip+1)*width, m)
					z, cut := left(t/depth, from)[:(to-from)*depth], right(t/depth, strip)
					if count < depth || to-from < width {
						clear(z)
						clear(cut)
					}
					block.GatherColumns(z, rows.Data[(start+t)*rows.Stride+from:], centre[from:], depth, rows.Stride, count, to-from)
					block.ScatterColumns(cut, z, width, depth, count, to-from)
					for j := 0; rows.Weights != nil && j < to-from; j++ {
						floats.Mul(z[j*depth:][:count], rows.Weights[start+t:][:count])
					}
					simd.Outer(first[from:to], simd.Ones(), z)
				}
			}
		})
		err := parallel.For(ctx, len(tiles), parallel.Job{Cost: n * height * width}, func(_ *parallel.Worker, lo, hi int) {
			for _, tile := range tiles[lo:hi] {
				to := edge
				if tile.strip < strips-1 {
					to = dense(second, m, m).part(0, m, tile.strip*width, m)
				}
				count := min(tile.top+height, (tile.strip+1)*width, m) - tile.top
				for t := 0; t < n; t += depth {
					simd.AddStrip(to.data[tile.top*to.stride:], left(t/depth, tile.top), right(t/depth, tile.strip)[:min(depth, n-t)*width], count, to.stride, depth)
				}
			}
		})
		if err != nil {
			return err
		}
	}
	for i := range m {
		last := vec.Part(second, i, m)[(strips-1)*width:]
		floats.Add(last, edge.row(i)[:len(last)])
	}
	return nil
}
