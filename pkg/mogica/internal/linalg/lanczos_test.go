package linalg

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// reflected returns a matrix with the given eigenvalues, whose eigenvectors are the rows of a reflection.
func reflected(values []float64) []float64 {
	n := len(values)
	u := Flat(normals(rand.New(rand.NewPCG(4, 0)), 1, n))
	floats.Scale(math.Sqrt2/floats.Norm(u, 2), u)
	du := floats.MulTo(make([]float64, n), values, u)
	floats.AddScaled(du, -floats.Dot(u, du)/2, u)
	s := make([]float64, n*n)
	for i, value := range values {
		for j := range n {
			s[i*n+j] = -u[i]*du[j] - du[i]*u[j]
		}
		s[i*n+i] += value
	}
	return s
}

func TestLeadingEigenOfALargeMatrix(t *testing.T) {
	const n, k = blockLanczosFrom + 5, 9
	for name, spectrum := range map[string]func(i float64) float64{
		"a few over a bulk": func(i float64) float64 { return 1000*max(3-i, 0) + 2 - math.Sqrt(i/n) },
		"pairs":             func(i float64) float64 { return 1 / (1 + math.Floor(i/2)) },
		"six copies":        func(i float64) float64 { return 1 / (1 + math.Floor(i/6)) },
		"late copies":       func(i float64) float64 { return 2 - math.Sqrt((min(i, 5)+max(i-9, 0))/n) },
		"rank 4":            func(i float64) float64 { return max(4-i, 0) },
		"steep":             func(i float64) float64 { return math.Pow(0.3, i) },
	} {
		want := make([]float64, n)
		for i := range want {
			want[i] = spectrum(float64(i))
		}
		s := reflected(want)
		values, vectors, err := LeadingEigen(t.Context(), s, n, k)
		if err != nil {
			t.Fatal(err)
		}
		v := mat.NewDense(k, n, vectors)
		residuals := Product(v, mat.NewDense(n, n, s))
		for i, value := range values {
			floats.AddScaled(residuals.RawRowView(i), -value, v.RawRowView(i))
		}
		off, residual := floats.Distance(values, want[:k], math.Inf(1))/want[0], floats.Norm(Flat(residuals), math.Inf(1))/want[0]
		tilt := floats.Norm(AddDiagonal(Flat(Product(v, v.T())), k, -1), math.Inf(1))
		if !(off < 1e-13 && residual < 1e-13 && tilt < 1e-13) || slices.ContainsFunc(vectors, math.IsNaN) {
			t.Errorf("%s: values off by %g, residual %g, orthogonal to %g", name, off, residual, tilt)
		}
	}
}
