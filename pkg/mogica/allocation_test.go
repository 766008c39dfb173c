//go:build !race

package mogica_test

import (
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distmv"

	"github.com/mogica/mogica/pkg/mogica"
)

// The race detector empties pools on purpose, so this test is left out under it.
func TestLogProbAllocatesNothing(t *testing.T) {
	must := func(p distmv.LogProber, err error) distmv.LogProber {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return p
	}
	weights, variances := []float64{0.7, 0.3}, []float64{0.1, 1}
	prior := must(mogica.NewIMoG(slices.Repeat([][]float64{weights}, 3), slices.Repeat([][]float64{variances}, 3))).(mogica.Prior)
	a := mat.NewDense(3, 3, []float64{1, 0, 1, 0, 1, 1, 0, 0, 2})
	for i, p := range []distmv.LogProber{
		prior, must(mogica.NewSMoG(3, weights, variances)),
		must(mogica.NewML(a, prior, 0)), must(mogica.NewML(a, prior, 0.1)), must(mogica.NewEBM(a, prior)),
	} {
		x := []float64{1, 2, 3}
		if n := testing.AllocsPerRun(100, func() { p.LogProb(x) }); n > 0 {
			t.Errorf("density %d allocates %v times in a call", i, n)
		}
	}
}
