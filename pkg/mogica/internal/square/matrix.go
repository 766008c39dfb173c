package square

import (
	"errors"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/pkg/mogica/internal/kernel"
)

// product returns a·b. The block product has no gain for a few columns.
func product(a, b *mat.Dense) *mat.Dense {
	if _, m := b.Dims(); m >= 16 {
		return kernel.Product(a, b)
	}
	var out mat.Dense
	out.Mul(a, b)
	return &out
}

// Inverse returns the inverse of a, or reports that there is none. It accepts
// any finite condition number: sources of very different scales make that
// large, and do no harm.
func Inverse(a mat.Matrix) (*mat.Dense, bool) {
	var inverse mat.Dense
	var condition mat.Condition
	singular := errors.As(inverse.Inverse(a), &condition) && math.IsInf(float64(condition), 0)
	return &inverse, !singular
}

func transpose(a *mat.Dense) *mat.Dense { return mat.DenseCopyOf(a.T()) }

func identity(d int) *mat.Dense {
	eye := mat.NewDense(d, d, nil)
	for i := range d {
		eye.Set(i, i, 1)
	}
	return eye
}

// normalise scales the rows of w to unit length, and returns the factors.
func normalise(w *mat.Dense) []float64 {
	d, _ := w.Dims()
	factors := make([]float64, d)
	for i := range d {
		row := w.RawRowView(i)
		factors[i] = 1 / floats.Norm(row, 2)
		floats.Scale(factors[i], row)
	}
	return factors
}

// dual returns the inverse of wᵀ and ln|det w|, which is NaN if w is singular.
// It is for the well-conditioned filters of whitened data.
func dual(w *mat.Dense) (*mat.Dense, float64) {
	d, _ := w.Dims()
	gram, logDet := product(w, transpose(w)), make([]float64, 1)
	kernel.InvertSPD(gram.RawMatrix().Data, d, logDet)
	return product(gram, w), logDet[0] / 2
}

// orthogonalise returns the orthogonal matrix nearest to b, by the Newton–Schulz
// iteration with Chen and Chow's scaling. It reports false if b is singular.
func orthogonalise(b *mat.Dense) (*mat.Dense, bool) {
	d, _ := b.Dims()
	least := 1.0 // a guess at the least singular value, as the greatest is 1
	for i := range 100 {
		gram := product(b, transpose(b))
		if i == 0 {
			bound := mat.Norm(gram, math.Inf(1))
			b.Scale(1/math.Sqrt(bound), b)
			gram.Scale(1/bound, gram)
			for j := range d {
				least = max(min(least, math.Sqrt(gram.At(j, j))/2), 0.01)
			}
		}
		// No singular value exceeds 1, so the trace tells how far all have come.
		short, stretch := float64(d)-mat.Trace(gram), math.Sqrt(3/(1+least+least*least))
		least *= stretch * (3 - stretch*stretch*least*least) / 2
		gram.Scale(-stretch*stretch*stretch/2, gram)
		for j := range d {
			gram.Set(j, j, gram.At(j, j)+1.5*stretch)
		}
		if b = product(gram, b); short < 1e-3 && least > 0.9999 {
			return b, true
		}
	}
	return nil, false
}
