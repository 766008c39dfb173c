package kernel

import (
	"math"
	"math/rand/v2"
	"testing"
)

// onEveryPath runs the test with each version of the kernels that this processor has.
func onEveryPath(t *testing.T, test func(t *testing.T)) {
	t.Helper()
	defer func() { path = bestPath() }()
	for path = pureGo; path <= bestPath(); path++ {
		t.Run(Path(), test)
	}
}

func normals(rng *rand.Rand, n int) []float64 {
	x := make([]float64, n)
	for i := range x {
		x[i] = rng.NormFloat64()
	}
	return x
}

// wantClose fails unless each value is within tol·(1+|want|), or both are NaN.
func wantClose(t *testing.T, what string, got, want []float64, tol float64) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("%s: length %d, want %d", what, len(got), len(want))
	}
	for i, w := range want {
		g := got[i]
		near := !math.IsInf(w, 0) && math.Abs(g-w) <= tol*(1+math.Abs(w))
		if same := g == w || math.IsNaN(g) && math.IsNaN(w); !same && !near {
			t.Fatalf("%s: element %d is %v, want %v", what, i, g, w)
		}
	}
}
