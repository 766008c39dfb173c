package kernel

import (
	"context"

	"gonum.org/v1/gonum/mat"
)

// Product returns a·b, for matrices of parameters that change at every step of
// a fit. From a few dozen rows up it is many times faster than mat.Dense.Mul.
func Product(a, b mat.Matrix) *mat.Dense {
	left, right := RowsOf(a), RowsOf(b)
	if left.Stride != left.M {
		left = RowsOf(mat.DenseCopyOf(a))
	}
	dst := mat.NewDense(left.N, right.M, nil)
	w := newWorker(0, Job{Scratch: (right.N + left.N) * Width})
	defer w.release()
	x, y := w.Scratch[:right.N*Width], w.Scratch[right.N*Width:]
	for lo := 0; lo < right.M; lo += Width {
		for i := range right.N {
			row := Row(x, i)
			clear(row[copy(row, right.Row(i)[lo:]):])
		}
		Mul(y, left.Data[:left.N*left.M], x)
		for i := range left.N {
			copy(dst.RawRowView(i)[lo:], Row(y, i))
		}
	}
	return dst
}

// Carve cuts a block with the given number of rows off the front of *memory.
func Carve(memory *[]float64, rows int) []float64 {
	block := (*memory)[: rows*Width : rows*Width]
	*memory = (*memory)[rows*Width:]
	return block
}

// Span returns rows lo to hi−1 of a block.
func Span(block []float64, lo, hi int) []float64 { return block[lo*Width : hi*Width] }

// CopyLane copies one sample from the block src to the block dst.
func CopyLane(dst []float64, to int, src []float64, from int) {
	for at := 0; at < len(dst); at += Width {
		dst[at+to] = src[at+from]
	}
}

// Fill sets every lane of a block to v.
func Fill(block []float64, v float64) {
	for i := range len(block) / Width {
		Affine(Row(block, i), Ones(), v, 0)
	}
}

var zeros = NewBlock(1)

// Zeros returns a read-only row of zeros.
func Zeros() []float64 { return zeros }

// Project stores w·z for each sample z in the rows of dst.
func (d *Data) Project(w mat.Matrix, dst *mat.Dense) error {
	flat, raw := mat.DenseCopyOf(w).RawMatrix().Data, dst.RawMatrix()
	job := Job{Cost: len(flat) + 8*raw.Cols, Scratch: raw.Cols * Width}
	return d.Each(context.Background(), job, func(worker *Worker, b Block) {
		Mul(worker.Scratch, flat, b.X)
		b.Scatter(raw.Data, raw.Stride, worker.Scratch)
	})
}
