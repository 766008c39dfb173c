package linalg

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mogica/mogica/pkg/mogica/internal/simd"
	"github.com/mogica/mogica/pkg/mogica/internal/vec"
)

// From blockLanczosFrom rows up, a matrix is multiplied by lanczosBlock vectors at a time.
const blockLanczosFrom, lanczosBlock = 768, 3

// blockLanczos is the Lanczos method with several vectors in each step (Golub and Underwood, 1977). It needs a larger
// basis than [lanczos] but far fewer products, whose pace memory sets once the matrix is large.
type blockLanczos struct {
	*lanczos
	now, before, images Panel
	bands               [][]float64 // of each step: the products of its images with its own vectors, and then with those before
}

// byBlocks returns the k leading eigenvalues and eigenvectors. It returns nil if it fails, needs a
// larger basis than most, or may have missed a copy of an eigenvalue.
func (l *lanczos) byBlocks(k, most int) (values []float64, vectors *RowSet) {
	n, b := l.basis.n, lanczosBlock
	s := blockLanczos{lanczos: l, now: NewPanel(b, n), before: NewPanel(b, n), images: NewPanel(b, n)}
	lastSize, lastWorst := 0, 1.0
	for size := k + k/2 + 12*b; size <= most; {
		for l.basis.Rows < size && l.matrix.ctx.Err() == nil {
			s.step()
		}
		size = l.basis.Rows
		values, mixes, err := Eigen(l.matrix.ctx, s.projected(), size, k)
		if err != nil {
			return nil, nil
		}
		worst := s.worstResidual(mixes)
		if worst <= l.tol {
			if doubtful(values) {
				break
			}
			return values, l.basis.Mixed(l.matrix.ctx, mixes)
		}
		// The residuals fall ever faster, so their last rate gives enough steps.
		more := float64(size) * 0.6
		if rate := math.Log(lastWorst/worst) / float64(size-lastSize); rate > 0 && lastSize > 0 {
			more = min(more, 0.8*math.Log(worst/l.tol)/rate)
		}
		lastSize, lastWorst, size = size, worst, size+max(int(more), 4*b)
	}
	return nil, nil
}

// doubtful reports whether the last eigenvalue is too small for the basis to give it many digits, or one
// before it has as many copies as a block has vectors, which is the most that it can see.
func doubtful(values []float64) bool {
	const faint, equal = 1e-6, 1e-10
	for i := lanczosBlock; i < len(values); i++ {
		if values[i-lanczosBlock]-values[i-1] < equal {
			return true
		}
	}
	return values[len(values)-1] < faint
}

// step adds the images to the basis, and replaces them by the part of their own images that is outside it.
func (s *blockLanczos) step() {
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
			v = s.basis.Random(s.rng) // the basis spans an invariant subspace
		} else if length*length < 0.01*gram[r*b+r] {
			s.basis.Orthonormalise(v) // the cancellation magnified what rounding had left
		}
		fresh.Add(v)
		s.basis.Add(v)
	}
	s.now.Set(fresh.Flat())
	scaled := NewPanel(b, s.now.N)
	scaled.Scale(s.now, s.scale)
	s.matrix.Times(s.images, scaled)
	s.images.Scale(s.images, s.scale)
	band := make([]float64, 2*b*b)
	for i, p := range []Panel{s.now, s.before} {
		s.images.Dots(vec.Part(band, i, b*b), p)
		s.images.AddMix(floats.ScaleTo(gram, -1, vec.Part(band, i, b*b)), p)
	}
	s.bands = append(s.bands, band)
}

// projected returns the matrix as the basis sees it, which is block tridiagonal.
func (s *blockLanczos) projected() []float64 {
	size, b := s.basis.Rows, s.now.Rows
	t := newMatrix(size, size)
	for j, band := range s.bands {
		dense(band, b, b).copyTo(t.part(j*b, size, j*b, size))
		if j > 0 {
			dense(band[b*b:], b, b).transpose().copyTo(t.part((j-1)*b, size, j*b, size))
		}
	}
	simd.Mirror(t.data, size)
	return t.data
}

// worstResidual returns the longest residual of the combinations of the basis that mixes gives.
func (s *blockLanczos) worstResidual(mixes []float64) (worst float64) {
	size, residual := s.basis.Rows, NewPanel(1, s.now.N)
	for mix := range slices.Chunk(mixes, size) {
		residual.Mix(mix[size-s.now.Rows:], s.images)
		worst = max(worst, floats.Dot(residual.Data, residual.Data))
	}
	return math.Sqrt(worst)
}
