package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

func TestOneSampleAgreesWithABlock(t *testing.T) {
	onEveryPath(t, func(t *testing.T) {
		rng := rand.New(rand.NewPCG(10, 1))
		const m = 3
		for _, features := range []Features{Centred, Full, Diagonal, Linear} {
			for k := 1; k < 40; k++ {
				mixture, x := Mixture{features, normals(rng, k*features.Len(m))}, normals(rng, m)
				mixture.Coef[0] = math.Inf(-1)
				mixture.Coef[rng.IntN(k)*features.Len(m)] = 800 * float64(k%2) // far above the rest, in any lane
				want, _ := mixture.LogLikelihood(t.Context(), View(Rows{Data: x, N: 1, M: m, Stride: m}, nil, nil), nil)
				point := mixture.Pointwise(m)
				got := []float64{point.LogProb(x), point.LogProb([]float64{1, math.NaN(), 1})}
				wantClose(t, "mixture", got, []float64{want, math.NaN()}, 1e-14)
			}
		}
		// So many sources that the product of their sums would overflow.
		const d = 700
		f, x := Factorial{normals(rng, d*m), slices.Repeat([][]float64{{0, 0.1, -1, 0.1, 0.11, -1, -0.1, 0.09, -1.1}}, d)}, normals(rng, m)
		want, _ := f.LogLikelihood(t.Context(), View(Rows{Data: x, N: 1, M: m, Stride: m}, nil, nil), nil)
		wantClose(t, "factorial", []float64{f.LogProb(x)}, []float64{want}, 1e-12)
	})
}

func TestLogSumExp(t *testing.T) {
	inf := math.Inf(1)
	for _, logits := range [][]float64{{-3}, {-900, -901, -2000}, {1000, -1, 999}, {-inf, 2}, {-inf, -inf}, {1, math.NaN()}} {
		want := floats.LogSumExp(logits)
		wantClose(t, "sum", []float64{LogSumExp(logits)}, []float64{want}, 1e-15)
	}
}

func TestApply(t *testing.T) {
	rng := rand.New(rand.NewPCG(11, 1))
	for n := 1; n < 10; n++ {
		a := mat.NewDense(n, 5, normals(rng, n*5)).Slice(0, n, 1, 4).(*mat.Dense)
		got, x, shift := make([]float64, n), normals(rng, 3), normals(rng, n)
		Apply(got, a, x, shift)
		var want mat.VecDense
		want.MulVec(a, mat.NewVecDense(3, x))
		floats.Add(shift, want.RawVector().Data)
		wantClose(t, "product", got, shift, 1e-14)
	}
}
