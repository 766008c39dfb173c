package kernel

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// Select returns the samples with the given indices, under new weights that may be nil.
func (d *Data) Select(picks []int, weights []float64) *Data {
	m := d.rows.M
	if d.packed != nil {
		m = d.dim
	}
	rows := Rows{Data: make([]float64, len(picks)*m), N: len(picks), M: m, Stride: m, Weights: weights}
	// Only a cancelled context makes For fail.
	_ = For(context.Background(), len(picks), Job{Cost: moveCost * (m + 32)}, func(_ *Worker, lo, hi int) {
		for i := lo; i < hi; i++ {
			if d.packed != nil {
				d.At(rows.Row(i), picks[i])
			} else {
				copy(rows.Row(i), d.rows.Row(picks[i]))
			}
		}
	})
	selected := View(rows, d.mean, nil)
	selected.dim, selected.transform = d.dim, d.transform
	return selected
}

// Untransformed returns data, and the matrix that turns their samples into those
// of d, or nil if none is needed. A loop that begins with a product of its own
// can fold the matrix into that, and so has little to gain from [Data.Pack].
func (d *Data) Untransformed() (*Data, *mat.Dense) {
	if d.transform == nil {
		return d, nil
	}
	plain := *d
	plain.dim, plain.transform = d.rows.M, nil
	return &plain, mat.NewDense(d.dim, d.rows.M, d.transform)
}

// EachSquare visits the blocks in parallel, with their samples' squared lengths.
func (d *Data) EachSquare(visit func(b Block, squares []float64)) {
	ones := slices.Repeat([]float64{1}, d.dim)
	job := Job{Cost: 2*d.dim + 10, Scratch: (d.dim + 1) * Width}
	_ = d.Each(context.Background(), job, func(w *Worker, b Block) { // cannot be cancelled
		sum, each := w.Scratch[:Width], w.Scratch[Width:]
		Times(each, b.X, b.X)
		Mul(sum, ones, each)
		visit(b, sum)
	})
}
