package expect

import (
	"fmt"

	"gonum.org/v1/gonum/floats/scalar"
	"gonum.org/v1/gonum/mat"
)

// T is the part of *testing.T that the checks use.
type T interface {
	Helper()
	Fatalf(format string, args ...any)
}

// Near checks a number.
func Near(t T, what string, got, want, tol float64) {
	t.Helper()
	if scalar.EqualWithinAbsOrRel(got, want, tol, tol) {
		return
	}
	digits := 6
	if fmt.Sprintf("%.6g", got) == fmt.Sprintf("%.6g", want) {
		digits = 17
	}
	t.Fatalf("%s is %.*g; it should be %.*g", what, digits, got, digits, want)
}

// Slice checks the length and the entries of a slice.
func Slice(t T, what string, got, want []float64, tol float64) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("%s has length %d; it should have length %d", what, len(got), len(want))
		return
	}
	for i := range want {
		Near(t, fmt.Sprintf("entry %d of %s", i, what), got[i], want[i], tol)
	}
}

// Matrix checks the shape and the entries of a matrix.
func Matrix(t T, what string, got, want mat.Matrix, tol float64) {
	t.Helper()
	rows, cols := want.Dims()
	if r, c := got.Dims(); r != rows || c != cols {
		t.Fatalf("%s is %d×%d; it should be %d×%d", what, r, c, rows, cols)
		return
	}
	for i := range rows {
		for j := range cols {
			Near(t, fmt.Sprintf("entry (%d, %d) of %s", i, j, what), got.At(i, j), want.At(i, j), tol)
		}
	}
}
