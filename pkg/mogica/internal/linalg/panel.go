package linalg

import (
	"context"

	"github.com/mogica/mogica/pkg/mogica/internal/parallel"
	"github.com/mogica/mogica/pkg/mogica/internal/simd"
	"github.com/mogica/mogica/pkg/mogica/internal/vec"
)

// readCost is what reading a value from a distant cache costs, in multiply-adds.
const readCost = 6

// Panel is a few rows of length N, cut into blocks that follow one another in Data, so that the
// SIMD products apply however few the rows are. The lanes past N hold zeros.
type Panel struct {
	Rows, N int
	Data    []float64
}

// NewPanel returns a panel of zeros.
func NewPanel(rows, n int) Panel {
	return Panel{rows, n, simd.NewBlock(rows * ((n + simd.Width - 1) / simd.Width))}
}

// PanelOf returns a panel with a copy of the rows, which follow one another.
func PanelOf(rows []float64, n int) Panel {
	p := NewPanel(len(rows)/n, n)
	p.Set(rows)
	return p
}

// Blocks returns the number of blocks.
func (p Panel) Blocks() int { return (p.N + simd.Width - 1) / simd.Width }

// Block returns block i.
func (p Panel) Block(i int) []float64 { return vec.Part(p.Data, i, p.Rows*simd.Width) }

// Set copies in the rows, which follow one another.
func (p Panel) Set(rows []float64) {
	for i := range p.Blocks() {
		for r := range p.Rows {
			copy(simd.Row(p.Block(i), r), vec.Part(rows, r, p.N)[i*simd.Width:])
		}
	}
}

// Get inverts Set.
func (p Panel) Get(rows []float64) {
	for i := range p.Blocks() {
		for r := range p.Rows {
			copy(vec.Part(rows, r, p.N)[i*simd.Width:], simd.Row(p.Block(i), r))
		}
	}
}

// Flat returns a copy of the rows, one after another.
func (p Panel) Flat() []float64 {
	rows := make([]float64, p.Rows*p.N)
	p.Get(rows)
	return rows
}

// Scale sets p to x with each column multiplied by its entry of by, which is padded to whole blocks.
func (p Panel) Scale(x Panel, by []float64) {
	for i := range p.Blocks() {
		simd.Times(p.Block(i), x.Block(i), simd.Row(by, i))
	}
}

// Dots sets dst = p·qᵀ.
func (p Panel) Dots(dst []float64, q Panel) {
	p.eachBlock(q.Rows, dst, func(sum []float64, i int) {
		for r := 0; r < q.Rows; r += tileRows {
			simd.OuterStrided(sum[r:p.Rows*q.Rows], p.Block(i), q.tile(i, r), q.Rows)
		}
	})
}

// eachBlock calls body for each block, in parallel if their products with so many rows are large.
func (p Panel) eachBlock(rows int, total []float64, body func(sum []float64, i int)) {
	job := parallel.Job{Cost: (p.Rows + readCost) * rows * simd.Width, Sum: total}
	_ = parallel.For(context.Background(), p.Blocks(), job, func(w *parallel.Worker, lo, hi int) { // fails only if cancelled
		for i := lo; i < hi; i++ {
			body(w.Sum, i)
		}
	})
}

// Mix sets p = w·x.
func (p Panel) Mix(w []float64, x Panel) { p.mix(w, x, simd.FromZero) }

// AddMix adds w·x to p.
func (p Panel) AddMix(w []float64, x Panel) { p.mix(w, x, simd.FromY) }

func (p Panel) mix(w []float64, x Panel, start int) {
	p.eachBlock(x.Rows, nil, func(_ []float64, i int) {
		for r, from := 0, start; r < x.Rows; r, from = r+tileRows, simd.FromY {
			simd.MulStrided(p.Block(i), w[r:p.Rows*x.Rows], x.tile(i, r), x.Rows, from)
		}
	})
}

// tile returns up to tileRows rows of block i, from the given one on.
func (p Panel) tile(i, first int) []float64 {
	return simd.Span(p.Block(i), first, min(first+tileRows, p.Rows))
}
