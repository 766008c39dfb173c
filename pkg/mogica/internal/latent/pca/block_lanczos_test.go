package pca

import (
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/pkg/mogica/internal/fit"
	"github.com/mogica/mogica/pkg/mogica/internal/latent/table"
	"github.com/mogica/mogica/pkg/mogica/internal/linalg"
	"github.com/mogica/mogica/pkg/mogica/internal/simd/simdtest"
)

// The covariance gives the same axes in about three times as long, so no test of results
// would notice if the iteration always gave up.
func TestAFewStrongAxesNeedNoCovariance(t *testing.T) {
	const k = 3
	rng, x := fit.Rand(1, 0), mat.NewDense(1200, 800, nil)
	x.Apply(func(i, j int, _ float64) float64 { return rng.NormFloat64() + float64((i%4+1)*(j%5)%7) }, x)
	data, err := table.Read(t.Context(), x, nil, nil, table.Needs{CovarianceIfTall: true, Iterates: Iterates(k)})
	if err != nil {
		t.Fatal(err)
	}
	got, _ := iteratedAxes(data, k)
	if got == nil || data.Cov != nil {
		t.Fatal("the covariance was needed")
	}
	if want, _, err := tallAxes(data, k); err != nil || !floats.EqualApprox(got, want, 1e-11) {
		t.Errorf("the variances are %v, and %v from the covariance (error %v)", got, want, err)
	}
}

// Iteration would be exact here too, but slower than the covariance.
func TestAxesInTheNoiseAreToldFromStrongOnes(t *testing.T) {
	rng, x := fit.Rand(1, 0), mat.NewDense(300, 200, nil)
	x.Apply(func(i, j int, _ float64) float64 { return rng.NormFloat64() + float64(i%2*(j%3)) }, x)
	data, err := table.Read(t.Context(), x, nil, nil, table.Needs{Covariance: true})
	if err != nil {
		t.Fatal(err)
	}
	values, _, _ := tallAxes(data, 4)
	if floats.Scale(1/floats.Sum(data.Variance), values); inNoise(data, values[:1]) || !inNoise(data, values) {
		t.Errorf("of the shares %v, only the first is above the noise", values)
	}
}

// Small blocks take several passes to find many variances that are nearly equal.
func TestManyStrongAxesNeedNoCovarianceOnAnyPath(t *testing.T) {
	const n, m, k = 1100, 1000, 10
	rng := fit.Rand(2, 0)
	normals := func(rows, columns int) *mat.Dense {
		a := mat.NewDense(rows, columns, nil)
		a.Apply(func(int, int, float64) float64 { return rng.NormFloat64() }, a)
		return a
	}
	x := linalg.Product(normals(n, k), normals(k, m))
	x.Add(x, normals(n, m))
	data, err := table.Read(t.Context(), x, nil, nil, table.Needs{})
	if err != nil {
		t.Fatal(err)
	}
	simdtest.OnEveryPath(t, func(t *testing.T) {
		if values, _ := iteratedAxes(data, k); values == nil {
			t.Error("the covariance was needed")
		}
	})
}
