package latent_test

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/pkg/mogica/internal/fit"
	"github.com/mogica/mogica/pkg/mogica/latent"
)

var families = []latent.Family{latent.Full, latent.Tied, latent.Diagonal, latent.Spherical, latent.SharedSpherical}

// must returns v, for calls that a test has no reason to see fail.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func random(seed uint64) *rand.Rand { return fit.Rand(seed, 0) }

func normals(rng *rand.Rand, n, m int) *mat.Dense {
	x := mat.NewDense(n, m, nil)
	x.Apply(func(int, int, float64) float64 { return rng.NormFloat64() }, x)
	return x
}

// groups returns n rows, which take the centres in turn and add normal noise.
func groups(rng *rand.Rand, n int, deviation float64, centres ...[]float64) *mat.Dense {
	x := normals(rng, n, len(centres[0]))
	x.Apply(func(i, j int, v float64) float64 { return centres[i%len(centres)][j] + deviation*v }, x)
	return x
}

// factorData returns n rows of m columns with k factors and unequal noise.
func factorData(rng *rand.Rand, n, m, k int) *mat.Dense {
	var x mat.Dense
	x.Mul(normals(rng, n, k), normals(rng, k, m))
	x.Apply(func(_, j int, v float64) float64 { return 0.7*v + (0.4+0.1*float64(j%4))*rng.NormFloat64() }, &x)
	return &x
}

func mapped(x mat.Matrix, f func(i, j int, v float64) float64) *mat.Dense {
	var y mat.Dense
	y.Apply(f, x)
	return &y
}

// withGaps returns x with the given share of its cells missing.
func withGaps(rng *rand.Rand, x mat.Matrix, share float64) *mat.Dense {
	return mapped(x, func(_, _ int, v float64) float64 {
		if rng.Float64() < share {
			return math.NaN()
		}
		return v
	})
}

func column(values ...float64) *mat.Dense { return mat.NewDense(len(values), 1, values) }

func near(t *testing.T, what string, got, want, within float64) {
	t.Helper()
	if !(math.Abs(got-want) <= within) {
		t.Errorf("%s is %.12g, want %.12g within %g", what, got, want, within)
	}
}

func nearMatrix(t *testing.T, what string, got, want mat.Matrix, within float64) {
	t.Helper()
	if !mat.EqualApprox(got, want, within) {
		t.Errorf("%s is\n%.8v\nwant\n%.8v", what, mat.Formatted(got, mat.Excerpt(3)), mat.Formatted(want, mat.Excerpt(3)))
	}
}

func rises(t *testing.T, trace []float64) {
	t.Helper()
	for i := 1; i < len(trace); i++ {
		if trace[i] < trace[i-1]-1e-10 {
			t.Errorf("the score falls from %v to %v at iteration %d", trace[i-1], trace[i], i)
		}
	}
}

func mentions(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("the error is %v; want it to mention %q", err, words)
	}
}

func errorOf[T any](_ T, err error) error { return err }
