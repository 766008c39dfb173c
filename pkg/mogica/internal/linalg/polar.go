package linalg

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/pkg/mogica/internal/parallel"
	"github.com/mogica/mogica/pkg/mogica/internal/simd"
	"github.com/mogica/mogica/pkg/mogica/internal/vec"
)

// Polar returns the orthogonal factor U·Vᵀ of a's polar decomposition, which is the
// nearest matrix with orthonormal rows or columns. If a is not finite it returns a copy.
func Polar(a mat.Matrix) *mat.Dense {
	var svd mat.SVD
	if !vec.Finite(mat.Sum(a)) || !svd.Factorize(a, mat.SVDThin) {
		return mat.DenseCopyOf(a)
	}
	var u, v mat.Dense
	svd.UTo(&u)
	svd.VTo(&v)
	return Product(&u, v.T())
}

// Orthogonalise replaces a square matrix by its [Polar] factor, to about four digits
// and without a decomposition. It reports false if b is singular.
//
// It is the Newton–Schulz iteration, with Chen and Chow's (2014) scaling.
func Orthogonalise(b *mat.Dense) bool {
	d, _ := b.Dims()
	width := (d + simd.StripWidth - 1) / simd.StripWidth * simd.StripWidth // whole strips need no copy of the edge
	w := parallel.Borrow(4 * d * width)
	defer w.Release()
	clear(w.Scratch)
	padded := func(k int) matrix { return dense(vec.Part(w.Scratch, k, d*width), d, width) }
	x, next, turned, gram := padded(0), padded(1), padded(2), padded(3)
	viewOf(b).copyTo(x)
	least, scale := 1.0, 1.0 // a guess at the least singular value of scale·x, whose greatest is at most 1
	for step := range 100 {
		x.part(0, d, 0, d).transpose().copyTo(turned)
		clear(gram.data)
		addProduct(gram, 1, x.part(0, d, 0, d), turned)
		square := mat.NewDense(d, width, gram.data)
		if step == 0 {
			scale = 1 / math.Sqrt(mat.Norm(square, math.Inf(1)))
		}
		short := float64(d) // no singular value exceeds 1, so the trace tells how far all have come
		for j := range d {
			if short -= scale * scale * square.At(j, j); step == 0 {
				least = max(min(least, scale*math.Sqrt(square.At(j, j))/2), 0.01)
			}
		}
		stretch := math.Sqrt(3 / (1 + least + least*least))
		least *= stretch * (3 - stretch*stretch*least*least) / 2
		stretch, scale = stretch*scale, 1
		floats.Scale(-stretch*stretch*stretch/2, gram.data)
		for j := range d {
			gram.data[j*width+j] += 1.5 * stretch
		}
		clear(next.data)
		addProduct(next, 1, gram.part(0, d, 0, d), x)
		if x, next = next, x; short < 1e-3 && least > 0.9999 {
			x.part(0, d, 0, d).copyTo(viewOf(b))
			return true
		}
	}
	return false
}
