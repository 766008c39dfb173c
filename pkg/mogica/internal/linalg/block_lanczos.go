package linalg

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mogica/mogica/pkg/mogica/internal/simd"
	"github.com/mogica/mogica/pkg/mogica/internal/vec"
)

// BlockLanczos is the Lanczos method with several vectors in each step (Golub and Underwood, 1977), for a
// positive semidefinite matrix of norm up to 1. It needs a larger basis than one vector does, but far fewer
// products, whose pace memory sets once the matrix is large.
type BlockLanczos struct {
	times       func(dst, x Panel)
	basis       *RowSet
	now, before Panel       // the last two blocks of the basis
	images      Panel       // of now, less their parts along those blocks
	bands       [][]float64 // those parts, for each step
	rng         *rand.Rand
}

// NewBlockLanczos returns an empty basis of vectors of length n, which grows by block
// in each step. The function times multiplies the rows of x by the matrix.
func NewBlockLanczos(n, block int, times func(dst, x Panel)) *BlockLanczos {
	return &BlockLanczos{times: times, basis: NewRowSet(n, 16*block), now: NewPanel(block, n), before: NewPanel(block, n), images: NewPanel(block, n), rng: fixedRand()}
}

// Size returns the number of vectors in the basis.
func (s *BlockLanczos) Size() int { return s.basis.Rows }

// Step adds a block to the basis, which must have room for it.
func (s *BlockLanczos) Step() {
	b := s.now.Rows
	s.before, s.now = s.now, s.before
	fresh, v, gram := NewRowSet(s.basis.n, b), s.basis.Vector(), make([]float64, b*b)
	s.images.Dots(gram, s.images)
	s.basis.remove(s.images)
	for r := range b {
		for i := range s.images.Blocks() {
			copy(simd.Row(v, i), simd.Row(s.images.Block(i), r))
		}
		if length := fresh.Orthonormalise(v); !(length > Roundoff/100) {
			v = s.basis.Random(s.rng) // the basis is empty, or spans an invariant subspace
		} else if length*length < 0.01*gram[r*b+r] {
			s.basis.Orthonormalise(v) // the cancellation magnified what rounding had left
		}
		fresh.Add(v)
		s.basis.Add(v)
	}
	s.now.Set(fresh.Flat())
	s.times(s.images, s.now)
	band := make([]float64, 2*b*b)
	for i, p := range []Panel{s.now, s.before} {
		s.images.Dots(vec.Part(band, i, b*b), p)
		s.images.AddMix(floats.ScaleTo(gram, -1, vec.Part(band, i, b*b)), p)
	}
	s.bands = append(s.bands, band)
}

// Ritz returns the k leading eigenvalues as the basis sees them, their vectors as
// combinations of the basis, and the lengths of their residuals.
func (s *BlockLanczos) Ritz(ctx context.Context, k int) (values, mixes, residuals []float64, err error) {
	size, b := s.Size(), s.now.Rows
	t := newMatrix(size, size)
	for j, band := range s.bands {
		dense(band, b, b).copyTo(t.part(j*b, size, j*b, size))
		if j > 0 {
			dense(band[b*b:], b, b).transpose().copyTo(t.part((j-1)*b, size, j*b, size))
		}
	}
	simd.Mirror(t.data, size)
	values, mixes, err = Eigen(ctx, t.data, size, k)
	residual := NewPanel(1, s.now.N)
	for mix := range slices.Chunk(mixes, size) {
		residual.Mix(mix[size-b:], s.images)
		residuals = append(residuals, math.Sqrt(floats.Dot(residual.Data, residual.Data)))
	}
	return values, mixes, residuals, err
}

// Vectors returns, as rows, the eigenvectors for values and mixes that have converged. It returns nil if the last
// value is so small that rounding takes many of its digits, or if one before it has as many copies as a block
// has vectors, since there may then be more.
func (s *BlockLanczos) Vectors(ctx context.Context, values, mixes []float64) []float64 {
	const faint, equal = 1e-6, 1e-10
	for i, b := s.now.Rows, s.now.Rows; i < len(values); i++ {
		if values[i-b]-values[i-1] < equal {
			return nil
		}
	}
	if values[len(values)-1] < faint*values[0] {
		return nil
	}
	if found := s.basis.Mixed(ctx, mixes[:len(values)*s.Size()]); ctx.Err() == nil {
		return found.Flat()
	}
	return nil
}
