package linalg

import (
	"context"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/mogica/mogica/pkg/mogica/internal/parallel"
	"github.com/mogica/mogica/pkg/mogica/internal/simd"
	"github.com/mogica/mogica/pkg/mogica/internal/vec"
)

// RowSet is a growing list of vectors of one length, cut into blocks so that the
// SIMD products apply. The vectors that its methods take are padded to whole blocks.
type RowSet struct {
	n, Rows int
	Blocks  [][]float64
}

// NewRowSet returns an empty list of vectors of length n.
func NewRowSet(n, capacity int) *RowSet {
	s := &RowSet{n: n, Blocks: make([][]float64, (n+simd.Width-1)/simd.Width)}
	for i := range s.Blocks {
		s.Blocks[i] = simd.NewBlock(capacity)[:0]
	}
	return s
}

// Vector returns a padded vector of zeros.
func (s *RowSet) Vector() []float64 { return simd.NewBlock(len(s.Blocks)) }

// Add appends a copy of v.
func (s *RowSet) Add(v []float64) {
	for i, block := range s.Blocks {
		s.Blocks[i] = append(block, simd.Row(v, i)...)
	}
	s.Rows++
}

// Get copies row r into dst, which need not be padded.
func (s *RowSet) Get(dst []float64, r int) {
	for i, block := range s.Blocks {
		copy(dst[i*simd.Width:], simd.Row(block, r))
	}
}

// Flat returns the rows one after another, unpadded.
func (s *RowSet) Flat() []float64 {
	all := make([]float64, s.Rows*s.n)
	for r := range s.Rows {
		s.Get(vec.Part(all, r, s.n), r)
	}
	return all
}

// Mixed returns the combinations of the rows whose coefficients are the rows of mixes.
// They are not valid if ctx is cancelled.
func (s *RowSet) Mixed(ctx context.Context, mixes []float64) *RowSet {
	out := &RowSet{n: s.n, Rows: len(mixes) / s.Rows, Blocks: make([][]float64, len(s.Blocks))}
	_ = parallel.For(ctx, len(s.Blocks), parallel.Job{Cost: len(mixes) * simd.Width}, func(_ *parallel.Worker, lo, hi int) { // fails only if cancelled
		for i := lo; i < hi; i++ {
			out.Blocks[i] = simd.NewBlock(out.Rows)
			simd.Mul(out.Blocks[i], mixes, s.Blocks[i])
		}
	})
	return out
}

// Orthonormalise makes v a unit vector at right angles to the rows, which are
// orthonormal, and returns the length that it had in that direction.
func (s *RowSet) Orthonormalise(v []float64) float64 {
	length, along := math.Sqrt(floats.Dot(v, v)), make([]float64, s.Rows)
	// A pass that cancels much of v leaves rounding that needs another.
	for pass, before := 0, math.Inf(1); s.Rows > 0 && pass < 3 && length < 0.7*before; pass++ {
		clear(along)
		for i, block := range s.Blocks {
			simd.Outer(along, simd.Row(v, i), block)
		}
		floats.Scale(-1, along)
		for i, block := range s.Blocks {
			simd.MulAdd(simd.Row(v, i), along, block)
		}
		before, length = length, math.Sqrt(floats.Dot(v, v))
	}
	simd.Affine(v, v, 1/length, 0)
	return length
}

// Random returns a random unit vector at right angles to the rows.
func (s *RowSet) Random(rng *rand.Rand) []float64 {
	v := s.Vector()
	randomise(v[:s.n], rng)
	s.Orthonormalise(v)
	return v
}

func randomise(v []float64, rng *rand.Rand) {
	for j := range v {
		v[j] = rng.Float64() - 0.5
	}
}

// remove takes from the rows of p their parts along the set's, which are orthonormal.
func (s *RowSet) remove(p Panel) {
	if s.Rows == 0 {
		return
	}
	along := make([]float64, p.Rows*s.Rows)
	p.eachBlock(s.Rows, along, func(sum []float64, i int) { simd.Outer(sum, p.Block(i), s.Blocks[i]) })
	floats.Scale(-1, along)
	p.eachBlock(s.Rows, nil, func(_ []float64, i int) { mixBlock(p.Block(i), along, s.Blocks[i], simd.FromY) })
}
