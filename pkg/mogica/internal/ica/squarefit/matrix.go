package squarefit

import (
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/pkg/mogica/internal/block"
	"github.com/mogica/mogica/pkg/mogica/internal/linalg"
)

func transpose(a *mat.Dense) *mat.Dense {
	rows := block.RowsOf(a.T())
	return mat.NewDense(rows.N, rows.M, rows.Data)
}

func identity(d int) *mat.Dense {
	eye := mat.NewDense(d, d, nil)
	for i := range d {
		eye.Set(i, i, 1)
	}
	return eye
}

// rowsOf returns a copy of some rows of w.
func rowsOf(w *mat.Dense, rows []int) *mat.Dense {
	out := mat.NewDense(len(rows), w.RawMatrix().Cols, nil)
	for k, i := range rows {
		out.SetRow(k, w.RawRowView(i))
	}
	return out
}

// withRows returns a copy of w in which some rows are those of other.
func withRows(w *mat.Dense, rows []int, other *mat.Dense) *mat.Dense {
	out := mat.DenseCopyOf(w)
	for k, i := range rows {
		out.SetRow(i, other.RawRowView(k))
	}
	return out
}

// completed returns an orthogonal matrix whose first rows span those of w, in turn.
func completed(w *mat.Dense) *mat.Dense {
	var qr mat.QR
	var q mat.Dense
	qr.Factorize(w.T())
	qr.QTo(&q)
	return transpose(&q)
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
	gram, logDet := linalg.Product(w, w.T()), make([]float64, 1)
	linalg.InvertSPD(gram.RawMatrix().Data, d, logDet)
	return linalg.Product(gram, w), logDet[0] / 2
}
