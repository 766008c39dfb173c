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
	if p.N <= simd.Width { // spares small panels the scheduler
		clear(dst)
		simd.Outer(dst, p.Block(0), q.Block(0))
		return
	}
	p.eachBlock(q.Rows, dst, func(sum []float64, i int) { simd.Outer(sum, p.Block(i), q.Block(i)) })
}

// TimesGram sets dst = x·pᵀ·p. It reads p once.
func (p Panel) TimesGram(dst, x Panel) {
	job := parallel.Job{Cost: (2*x.Rows + readCost) * tileRows * p.N, Scratch: x.Rows * tileRows, Sum: dst.Data}
	_ = parallel.For(context.Background(), (p.Rows+tileRows-1)/tileRows, job, func(w *parallel.Worker, lo, hi int) { // fails only if cancelled
		for first := lo * tileRows; first < hi*tileRows; first += tileRows {
			tile := func(i int) []float64 { return simd.Span(p.Block(i), first, min(first+tileRows, p.Rows)) }
			scores := w.Scratch[:x.Rows*len(tile(0))/simd.Width]
			clear(scores)
			for i := range p.Blocks() {
				simd.Outer(scores, x.Block(i), tile(i))
			}
			for i := range p.Blocks() {
				simd.MulAdd(vec.Part(w.Sum, i, x.Rows*simd.Width), scores, tile(i))
			}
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

func (p Panel) mix(w []float64, x Panel, from int) {
	w = w[:p.Rows*x.Rows]
	if p.N <= simd.Width {
		mixBlock(p.Block(0), w, x.Block(0), from)
		return
	}
	p.eachBlock(x.Rows, nil, func(_ []float64, i int) { mixBlock(p.Block(i), w, x.Block(i), from) })
}

// mixBlock is simd.MulStrided for a block x that may be too large for the first-level cache.
func mixBlock(y, w, x []float64, from int) {
	rows := len(x) / simd.Width
	for r := 0; r < rows; r, from = r+tileRows, simd.FromY {
		simd.MulStrided(y, w[r:], simd.Span(x, r, min(r+tileRows, rows)), rows, from)
	}
}
