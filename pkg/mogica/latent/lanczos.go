package latent

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/gonum"

	"github.com/mogica/mogica/pkg/mogica/internal/fit"
	"github.com/mogica/mogica/pkg/mogica/internal/kernel"
)

// rowSet is a growing list of vectors of one length, cut into blocks so that the
// SIMD products apply. The vectors that its methods take are padded to whole blocks.
type rowSet struct {
	n, rows int
	blocks  [][]float64
}

func newRowSet(n, capacity int) *rowSet {
	s := &rowSet{n: n, blocks: make([][]float64, (n+width-1)/width)}
	for i := range s.blocks {
		s.blocks[i] = kernel.NewBlock(capacity)[:0]
	}
	return s
}

func (s *rowSet) vector() []float64 { return kernel.NewBlock(len(s.blocks)) }

func (s *rowSet) add(v []float64) {
	for i, block := range s.blocks {
		s.blocks[i] = append(block, kernel.Row(v, i)...)
	}
	s.rows++
}

// addTo adds to v the combination of the rows that has the given coefficients.
func (s *rowSet) addTo(v, coefficients []float64) {
	job := kernel.Job{Cost: 4 * s.rows * width}                                                   // memory, not arithmetic, sets the pace
	_ = kernel.For(context.Background(), len(s.blocks), job, func(_ *kernel.Worker, lo, hi int) { // fails only if cancelled
		for i := lo; i < hi; i++ {
			kernel.MulAdd(kernel.Row(v, i), coefficients, s.blocks[i])
		}
	})
}

// orthonormalise makes v a unit vector at right angles to the rows, which are
// orthonormal, and returns the length that it had in that direction.
func (s *rowSet) orthonormalise(v []float64) float64 {
	length, along := math.Sqrt(floats.Dot(v, v)), make([]float64, s.rows)
	// A pass that cancels much of v leaves rounding that needs another.
	for pass, before := 0, math.Inf(1); s.rows > 0 && pass < 3 && length < 0.7*before; pass++ {
		clear(along)
		for i, block := range s.blocks {
			kernel.Outer(along, kernel.Row(v, i), block)
		}
		floats.Scale(-1, along)
		s.addTo(v, along)
		before, length = length, math.Sqrt(floats.Dot(v, v))
	}
	floats.Scale(1/length, v)
	return length
}

// random returns a random unit vector at right angles to the rows.
func (s *rowSet) random(rng *rand.Rand) []float64 {
	v := s.vector()
	for j := range s.n {
		v[j] = rng.Float64() - 0.5
	}
	s.orthonormalise(v)
	return v
}

// lanczos builds an orthonormal basis in which a symmetric matrix is tridiagonal.
// The leading eigenvalues settle long before the basis is complete.
type lanczos struct {
	matrix, basis *rowSet
	alpha, beta   []float64 // the diagonal, and the entry below each of its own
	next          []float64 // the next vector of the basis
	previous      []float64
	rng           *rand.Rand
}

// roundoff is what a residual may be, in a matrix of norm 1, and count as zero.
const roundoff = 1e-14

// grow extends the tridiagonal matrix to the given size.
func (l *lanczos) grow(size int) {
	for len(l.alpha) < size && l.basis.rows < l.basis.n {
		q, v := l.next, l.basis.vector()
		l.basis.add(q)
		l.matrix.addTo(v, q[:l.basis.n])
		alpha := floats.Dot(q, v)
		if floats.AddScaled(v, -alpha, q); l.previous != nil {
			floats.AddScaled(v, -l.beta[len(l.beta)-1], l.previous)
		}
		beta := 0.0
		if l.basis.rows < l.basis.n {
			if beta = l.basis.orthonormalise(v); !(beta > roundoff/100) {
				beta, v = 0, l.basis.random(l.rng) // the basis spans an invariant subspace
			}
		}
		l.alpha, l.beta, l.previous, l.next = append(l.alpha, alpha), append(l.beta, beta), q, v
	}
}

// values returns the eigenvalues of the tridiagonal matrix, largest first, or nil.
func (l *lanczos) values() []float64 {
	values := slices.Clone(l.alpha)
	if !(gonum.Implementation{}).Dsterf(len(values), values, slices.Clone(l.beta)) {
		return nil
	}
	slices.Reverse(values)
	return values
}

// mixes returns the tridiagonal matrix's eigenvectors for the given eigenvalues,
// by inverse iteration. It returns nil unless they give eigenvectors of the
// whole matrix.
func (l *lanczos) mixes(values []float64) [][]float64 {
	size := len(l.alpha)
	found, mixes := newRowSet(size, len(values)), make([][]float64, len(values))
	lower, diagonal, upper := make([]float64, size), make([]float64, size), make([]float64, size)
	// The last is the slowest to settle, so it goes first.
	for i, value := range slices.Backward(values) {
		v, growth := found.random(l.rng), 0.0
		for pass := 0; pass < 2 || pass < 5 && growth*100*roundoff < 1; pass++ {
			copy(lower, l.beta)
			copy(upper, l.beta)
			copy(diagonal, l.alpha)
			floats.AddConst(-value-roundoff/10, diagonal)
			if !(gonum.Implementation{}).Dgtsv(size, 1, lower, diagonal, upper, v, 1) {
				return nil
			}
			growth = found.orthonormalise(v)
		}
		if !(growth*100*roundoff >= 1 && math.Abs(l.beta[size-1]*v[size-1]) <= roundoff) {
			return nil
		}
		found.add(v)
		mixes[i] = v[:size]
	}
	return mixes
}

// lanczosEigen is leadingEigen for a large matrix. It returns nil if it fails.
func lanczosEigen(s []float64, n, k int) (values, vectors []float64) {
	norm := frobenius(s)
	l := &lanczos{matrix: newRowSet(n, n), basis: newRowSet(n, min(n, 3*k+16)), rng: fit.Rand(0, 0)}
	v := l.matrix.vector()
	for row := range slices.Chunk(s, n) {
		floats.ScaleTo(v[:n], 1/norm, row)
		l.matrix.add(v)
	}
	l.next = l.basis.random(l.rng)
	for size := 2*k + 6; len(l.alpha) < n; size += 4 + size/3 {
		l.grow(size)
		if values = l.values(); values == nil {
			break
		}
		mixes := l.mixes(values[:k])
		if mixes == nil {
			continue
		}
		found := newRowSet(n, k)
		for _, mix := range mixes {
			clear(v)
			l.basis.addTo(v, mix)
			found.add(v)
			vectors = append(vectors, v[:n]...)
		}
		if values = values[:k]; l.complete(values, found) {
			floats.Scale(norm, values)
			return values, vectors
		}
		vectors, size = nil, n
	}
	return nil, nil
}

// complete reports whether no eigenvalue above the last one was missed. One
// starting vector sees only one copy of an eigenvalue that is repeated exactly.
func (l *lanczos) complete(values []float64, vectors *rowSet) bool {
	k := len(values)
	// The squares of all the eigenvalues sum to 1, which may leave no room for a copy.
	if k == 1 || len(l.alpha) == l.basis.n || 1-floats.Dot(values, values)+100*roundoff < values[k-2]*values[k-2] {
		return true
	}
	others := &lanczos{matrix: l.matrix, basis: vectors, next: vectors.random(l.rng), rng: l.rng}
	others.grow(8 + len(l.alpha)/2) // a value settles at least twice as fast as its vector
	rest := others.values()
	return rest != nil && rest[0] <= values[k-1]+100*roundoff
}

// frobenius is floats.Norm(s, 2), which is slow, unless the squares are out of range.
func frobenius(s []float64) float64 {
	if squares := floats.Dot(s, s); squares > 1e-200 && squares < 1e200 {
		return math.Sqrt(squares)
	}
	return floats.Norm(s, 2)
}
