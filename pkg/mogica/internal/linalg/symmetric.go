package linalg

import (
	"context"
	"math"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/mogica/mogica/pkg/mogica/internal/parallel"
	"github.com/mogica/mogica/pkg/mogica/internal/simd"
	"github.com/mogica/mogica/pkg/mogica/internal/vec"
)

// Symmetric is a positive semidefinite matrix, to be multiplied by many vectors.
type Symmetric struct {
	ctx     context.Context // ends a decomposition early
	n       int
	Entries []float64
	tiles   func() []tile // made when first needed
}

// tile is a block cut from a matrix, whose first entry is at the given place.
// Memory sets the pace of a product, so only the tiles on and above the diagonal are kept.
type tile struct {
	row, column int
	block       []float64
}

// tileRows is the height of a tile, which stays in the first-level cache between two uses.
const tileRows = 32

// mirrored reports whether the tile also stands for its transpose.
func (t tile) mirrored() bool { return t.row < t.column }

// NewSymmetric wraps the entries of an n×n matrix, which it keeps.
func NewSymmetric(ctx context.Context, entries []float64, n int) *Symmetric {
	s := &Symmetric{ctx: ctx, n: n, Entries: entries}
	s.tiles = sync.OnceValue(s.cut)
	return s
}

// Row returns row i.
func (s *Symmetric) Row(i int) []float64 { return vec.Part(s.Entries, i, s.n) }

func (s *Symmetric) cut() (tiles []tile) {
	for row := 0; row < s.n; row += tileRows {
		for column := row - row%simd.Width; column < s.n; column += simd.Width {
			tiles = append(tiles, tile{row: row, column: column})
		}
	}
	_ = parallel.For(context.Background(), len(tiles), parallel.Job{Cost: 4 * readCost * tileRows * simd.Width}, func(_ *parallel.Worker, lo, hi int) { // fails only if cancelled
		for at := lo; at < hi; at++ {
			t := &tiles[at]
			t.block = simd.NewBlock(min(tileRows, s.n-t.row))
			for i := range len(t.block) / simd.Width {
				copy(simd.Row(t.block, i), s.Row(t.row + i)[t.column:])
			}
		}
	})
	return tiles
}

// Times sets dst = x·S.
func (s *Symmetric) Times(dst, x Panel) {
	tiles := s.tiles()
	job := parallel.Job{Cost: (readCost + 2*x.Rows) * tileRows * simd.Width, Sum: dst.Data}
	_ = parallel.For(context.Background(), len(tiles), job, func(w *parallel.Worker, lo, hi int) { // fails only if cancelled
		sum := Panel{x.Rows, s.n, w.Sum}
		for _, t := range tiles[lo:hi] {
			down, lane, across := t.row/simd.Width, t.row%simd.Width, t.column/simd.Width
			if t.mirrored() { // first, since it reads the tile in order
				simd.OuterStrided(sum.Block(down)[lane:], x.Block(across), t.block, simd.Width)
			}
			simd.MulStrided(sum.Block(across), x.Block(down)[lane:], t.block, simd.Width, simd.FromY)
		}
	})
}

// normalise rescales the padded diagonal of D so that D·S·D has a Frobenius norm
// of 1, and returns the norm that it had.
func (s *Symmetric) normalise(scale []float64) float64 {
	// No entry is larger than the diagonal's, so in that unit the squares stay in range.
	largest := 0.0
	for i, d := range scale[:s.n] {
		largest = max(largest, d*s.Row(i)[i]*d)
	}
	floats.Scale(1/math.Sqrt(largest), scale)
	squares, row := simd.NewBlock(1), simd.NewBlock(1)
	for _, t := range s.tiles() {
		for i, d := range scale[t.row:][:len(t.block)/simd.Width] {
			if t.mirrored() {
				d *= math.Sqrt2
			}
			simd.Times(row, simd.Row(t.block, i), scale[t.column:][:simd.Width])
			simd.Affine(row, row, d, 0)
			simd.AddTimes(squares, row, row)
		}
	}
	norm := math.Sqrt(floats.Sum(squares))
	floats.Scale(1/math.Sqrt(norm), scale)
	return norm * largest
}
