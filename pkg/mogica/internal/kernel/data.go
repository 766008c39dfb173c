package kernel

import (
	"context"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// Data is a set of weighted samples in blocks. It is safe for concurrent use.
type Data struct {
	n, dim  int
	weights []float64 // nil if all are 1
	total   float64

	packed []float64 // every block; nil in a view

	rows      Rows
	picks     []int // the row of each sample; nil if they are all, in order
	mean      []float64
	transform []float64
}

// View returns the samples z = transform·(x − mean) for the rows x, converting
// each block only when it is visited. The mean and the R×M transform may be nil.
func View(rows Rows, mean []float64, transform *mat.Dense) *Data {
	d := &Data{n: rows.N, dim: rows.M, weights: rows.Weights, total: float64(rows.N), rows: rows, mean: mean}
	if mean == nil {
		d.mean = make([]float64, rows.M)
	}
	if rows.Weights != nil {
		d.total = floats.Sum(rows.Weights)
	}
	if transform != nil {
		d.dim, _ = transform.Dims()
		d.transform = mat.DenseCopyOf(transform).RawMatrix().Data
	}
	return d
}

// N returns the number of samples.
func (d *Data) N() int { return d.n }

// Dim returns the number of entries in a sample.
func (d *Data) Dim() int { return d.dim }

// TotalWeight returns the sum of the samples' weights.
func (d *Data) TotalWeight() float64 { return d.total }

// Weight returns the weight of sample t.
func (d *Data) Weight(t int) float64 { return Rows{Weights: d.weights}.Weight(t) }

// At stores sample t in dst, which has length Dim.
func (d *Data) At(dst []float64, t int) {
	if d.packed != nil {
		block := d.packed[t/Width*Width*d.dim+t%Width:]
		for i := range dst {
			dst[i] = block[i*Width]
		}
		return
	}
	if d.picks != nil {
		t = d.picks[t]
	}
	if d.transform == nil {
		floats.SubTo(dst, d.rows.Row(t), d.mean)
		return
	}
	x := floats.SubTo(make([]float64, d.rows.M), d.rows.Row(t), d.mean)
	for i := range dst {
		dst[i] = floats.Dot(d.transform[i*len(x):][:len(x)], x)
	}
}

// Pack returns the same samples with every block stored, for repeated passes.
func (d *Data) Pack() *Data {
	if d.packed != nil {
		return d
	}
	p := &Data{n: d.n, dim: d.dim, weights: d.weights, total: d.total, packed: NewBlock(blocksFor(d.n) * d.dim)}
	// Only a cancelled context makes Each fail.
	_ = d.Each(context.Background(), Job{Cost: moveCost * d.dim}, func(_ *Worker, b Block) {
		copy(p.packed[b.Start*d.dim:], b.X)
	})
	return p
}

// Each calls body for every block, in parallel, under the rules of [For].
// The job's cost is that of one sample. A block is valid only during its call.
func (d *Data) Each(ctx context.Context, job Job, body func(w *Worker, b Block)) error {
	return d.eachRun(ctx, job, func(w *Worker, lo, hi int) {
		for i := lo; i < hi; i++ {
			body(w, d.block(w, i))
		}
	})
}

// eachRun is For over the indices of the blocks.
func (d *Data) eachRun(ctx context.Context, job Job, body func(w *Worker, lo, hi int)) error {
	job.Cost = Width * (job.Cost + moveCost*d.rows.M + len(d.transform))
	job.private = Width * (1 + d.rows.M + max(d.dim, d.rows.M))
	return For(ctx, blocksFor(d.n), job, body)
}

// block returns block i, using the worker's private memory if it must convert.
func (d *Data) block(w *Worker, i int) Block {
	b := Block{Start: i * Width, N: min(Width, d.n-i*Width)}
	b.Weights = d.blockWeights(w.private[:Width], b)
	if d.packed != nil {
		b.X = d.packed[b.Start*d.dim:][:Width*d.dim]
		return b
	}
	m := d.rows.M
	b.X = w.private[Width:][:m*Width]
	if b.N < Width {
		clear(b.X)
	}
	rows := d.rowsOf(b, w.private[(1+m)*Width:])
	rows.toBlock(b.X, d.mean, 0, b.N)
	if d.transform != nil {
		z := w.private[(1+m)*Width:][:d.dim*Width]
		Mul(z, d.transform, b.X)
		b.X = z
	}
	return b
}

func (d *Data) blockWeights(buf []float64, b Block) []float64 {
	weights := ones
	if d.weights != nil {
		weights = d.weights[b.Start:][:b.N]
	}
	if b.N == Width {
		return weights
	}
	clear(buf[copy(buf, weights[:b.N]):])
	return buf
}

func blocksFor(n int) int { return (n + Width - 1) / Width }

// Project stores w·z for each sample z in the rows of dst.
func (d *Data) Project(w mat.Matrix, dst *mat.Dense) error {
	flat, raw := mat.DenseCopyOf(w).RawMatrix().Data, dst.RawMatrix()
	job := Job{Cost: len(flat) + 8*raw.Cols, Scratch: raw.Cols * Width}
	return d.Each(context.Background(), job, func(worker *Worker, b Block) {
		Mul(worker.Scratch, flat, b.X)
		b.Scatter(raw.Data, raw.Stride, worker.Scratch)
	})
}
