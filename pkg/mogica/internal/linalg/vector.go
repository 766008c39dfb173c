package linalg

import "github.com/mogica/mogica/pkg/mogica/internal/simd"

// MulLower multiplies x by a lower triangular matrix. A row reads only the
// entries up to its own, so it works backwards in place, two rows at a time.
func MulLower(x, lower []float64) {
	m := len(x)
	for j := m - 1; j > 0; j -= 2 {
		known := x[:j]
		above, row := lower[(j-1)*m:][:len(known)], lower[j*m:][:len(known)]
		a, b := 0.0, lower[j*m+j]*x[j]
		for i, v := range known {
			a, b = a+above[i]*v, b+row[i]*v
		}
		x[j-1], x[j] = a, b
	}
	if m%2 == 1 {
		x[0] *= lower[0]
	}
}

// MulVec sets dst = a·x for a row-major matrix.
func MulVec(dst, a, x []float64) { simd.MulVec(dst, a, x, len(x)) }

// AddRows adds to y each of the rows, which follow one another, times scale and its entry of by.
func AddRows(y []float64, scale float64, by, rows []float64) {
	addRows(y, scale, by, dense(rows, len(by), len(y)))
}
