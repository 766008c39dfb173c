package linalg

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/gonum"

	"github.com/mogica/mogica/pkg/mogica/internal/simd"
	"github.com/mogica/mogica/pkg/mogica/internal/vec"
)

// lanczos builds an orthonormal basis in which D·S·D is tridiagonal, where S is
// symmetric and D diagonal. The leading eigenvalues settle long before the basis
// is complete.
type lanczos struct {
	matrix      *Symmetric
	basis       *RowSet
	scale       []float64 // D, padded, which gives the product a Frobenius norm of 1
	tol         float64   // what the residual of an eigenvector may be
	alpha, beta []float64 // the diagonal, and the entry below each of its own
	next        []float64 // the next vector of the basis
	rng         *rand.Rand
}

// Roundoff is what a residual may be, in a matrix of norm 1, and count as zero.
const Roundoff = 1e-14

// lanczosEigen is [Symmetric.LeadingEigen] by iteration. It returns nil if it fails, or needs more steps.
func lanczosEigen(s *Symmetric, scale []float64, k, steps int, tol float64) (values, vectors []float64) {
	n := s.n
	l := &lanczos{matrix: s, basis: NewRowSet(n, min(n, 3*k+16)), rng: fixedRand()}
	l.scale = l.basis.Vector()
	copy(l.scale, scale)
	norm := s.normalise(l.scale)
	if !(norm > 0 && vec.Finite(norm)) {
		return nil, nil
	}
	l.tol, l.next = max(tol/norm, Roundoff), l.basis.Random(l.rng)
	if n >= blockLanczosFrom && steps == n {
		if values, vectors = l.byBlocks(k); vectors != nil {
			floats.Scale(norm, values)
			return values, vectors
		}
	}
	if steps < n && !l.standApart(k) {
		return nil, nil
	}
	for size := 2*k + 4; len(l.alpha) < steps; size += 4 + min(size/4, 12+size/12) {
		l.grow(min(size, steps))
		if values = l.values(); values == nil {
			break
		}
		mixes := l.mixes(values[:k])
		if mixes == nil {
			continue
		}
		found := l.basis.Mixed(s.ctx, mixes)
		if s.ctx.Err() != nil {
			break
		}
		if values, vectors = values[:k], found.Flat(); l.complete(values, found) {
			floats.Scale(norm, values)
			return values, vectors
		}
		break
	}
	return nil, nil
}

// blockLanczosFrom is the size from which a matrix is multiplied by several vectors at a time.
const blockLanczosFrom = 768

// byBlocks returns the k leading eigenvalues and eigenvectors by [BlockLanczos], or no vectors if that fails.
func (l *lanczos) byBlocks(k int) (values, vectors []float64) {
	const block = 3
	ctx, n := l.matrix.ctx, l.matrix.n
	scaled := NewPanel(block, n)
	s := NewBlockLanczos(n, block, func(dst, x Panel) {
		scaled.Scale(x, l.scale)
		l.matrix.Times(dst, scaled)
		dst.Scale(dst, l.scale)
	})
	for size, lastSize, lastWorst := k+k/2+12*block, 0, 0.0; size <= 2*n/3; {
		for s.Size() < size && ctx.Err() == nil {
			s.Step()
		}
		if ctx.Err() != nil {
			break
		}
		values, mixes, residuals, err := s.Ritz(ctx, k)
		if err != nil {
			break
		}
		worst := floats.Max(residuals)
		if worst <= l.tol {
			return values, s.Vectors(ctx, values, mixes)
		}
		// The residuals fall ever faster, so fewer steps are needed than their last rate says.
		more := 0.6 * float64(size)
		if rate := math.Log(lastWorst/worst) / float64(size-lastSize); rate > 0 {
			more = min(more, 0.8*math.Log(worst/l.tol)/rate)
		}
		lastSize, lastWorst, size = size, worst, s.Size()+max(int(more), 4*block)
	}
	return nil, nil
}

// standApart takes up to k steps, and reports whether k eigenvalues may be well above the rest. The
// first steps take those that are, in turn with the rest, and all later ones meet values of about the rest's mean.
func (l *lanczos) standApart(k int) bool {
	const margin, running = 4, 3
	left, low := 0.0, 0
	for i, d := range l.scale[:l.matrix.n] {
		left += d * l.matrix.Row(i)[i] * d
	}
	for j := range k {
		if l.grow(j + 1); len(l.alpha) <= j {
			return false
		}
		if left -= l.alpha[j]; l.alpha[j] > margin*left/float64(l.matrix.n-j) {
			low = 0
		} else if low++; low == running {
			return false
		}
	}
	return true
}

// grow extends the tridiagonal matrix to the given size.
func (l *lanczos) grow(size int) {
	n, spare := l.basis.n, l.basis.Vector()
	for v := l.basis.Vector(); len(l.alpha) < size && l.basis.Rows < n && l.matrix.ctx.Err() == nil; l.next, v = v, l.next {
		l.basis.Add(l.next)
		simd.Times(spare, l.next, l.scale)
		l.matrix.Times(Panel{1, n, v}, Panel{1, n, spare})
		simd.Times(v, v, l.scale)
		alpha, beta := floats.Dot(l.next, v), 0.0
		if floats.AddScaled(v, -alpha, l.next); len(l.beta) > 0 {
			l.basis.Get(spare, l.basis.Rows-2)
			floats.AddScaled(v, -l.beta[len(l.beta)-1], spare)
		}
		if l.basis.Rows < n {
			if beta = l.basis.Orthonormalise(v); !(beta > Roundoff/100) {
				beta, v = 0, l.basis.Random(l.rng) // the basis spans an invariant subspace
			}
		}
		l.alpha, l.beta = append(l.alpha, alpha), append(l.beta, beta)
	}
}

// values returns the eigenvalues of the tridiagonal matrix, largest first, or nil.
func (l *lanczos) values() []float64 {
	values := slices.Clone(l.alpha)
	if l.matrix.ctx.Err() != nil || !(gonum.Implementation{}).Dsterf(len(values), values, slices.Clone(l.beta)) {
		return nil
	}
	slices.Reverse(values)
	return values
}

// mixes returns, as rows, the tridiagonal matrix's eigenvectors for the given
// eigenvalues, by inverse iteration. It returns nil unless they give
// eigenvectors of the whole matrix.
func (l *lanczos) mixes(values []float64) []float64 {
	const apart = 1e6 * Roundoff // a gap across which two solves leave nothing
	size := len(l.alpha)
	found, mixes := NewRowSet(size, len(values)), make([]float64, len(values)*size)
	v, lower, diagonal, upper := found.Vector(), make([]float64, size), make([]float64, size), make([]float64, size)
	// The last is the slowest to settle, so it goes first.
	for i, value := range slices.Backward(values) {
		if l.matrix.ctx.Err() != nil {
			return nil
		}
		randomise(v[:size], l.rng)
		growth := 0.0
		for pass := 0; pass < 2 || pass < 5 && growth*100*Roundoff < 1; pass++ {
			copy(lower, l.beta)
			copy(upper, l.beta)
			copy(diagonal, l.alpha)
			floats.AddConst(-value-Roundoff/10, diagonal)
			if !(gonum.Implementation{}).Dgtsv(size, 1, lower, diagonal, upper, v, 1) {
				return nil
			}
			if pass == 0 && found.Rows > 0 && value-values[i+1] > apart {
				simd.Affine(v, v, 1/math.Sqrt(floats.Dot(v, v)), 0)
			} else {
				growth = found.Orthonormalise(v)
			}
		}
		if !(growth*100*Roundoff >= 1 && math.Abs(l.beta[size-1]*v[size-1]) <= l.tol) {
			return nil
		}
		found.Add(v)
		copy(vec.Part(mixes, i, size), v)
	}
	return mixes
}

// complete reports whether no eigenvalue above the last one was missed. One
// starting vector sees only one copy of an eigenvalue that is repeated exactly.
func (l *lanczos) complete(values []float64, vectors *RowSet) bool {
	k := len(values)
	// The squares of all the eigenvalues sum to 1, which may leave no room for a copy.
	if k == 1 || len(l.alpha) == l.basis.n || 1-floats.Dot(values, values)+100*Roundoff < values[k-2]*values[k-2] {
		return true
	}
	others := &lanczos{matrix: l.matrix, scale: l.scale, basis: vectors, next: vectors.Random(l.rng), rng: l.rng}
	others.grow(8 + len(l.alpha)/2) // a value settles at least twice as fast as its vector
	rest := others.values()
	return rest != nil && rest[0] <= values[k-1]+max(l.tol, 100*Roundoff)
}

// fixedRand returns the source of starting vectors, which is the same every time.
func fixedRand() *rand.Rand {
	mixer := rand.NewPCG(0, 0x9e3779b97f4a7c15)
	return rand.New(rand.NewPCG(mixer.Uint64(), mixer.Uint64()))
}
