package synth

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// Shape draws sample t of a source.
type Shape func(rng *rand.Rand, t int) float64

// Gaussian is the standard normal.
func Gaussian(rng *rand.Rand, _ int) float64 { return rng.NormFloat64() }

// Laplace has unit variance.
func Laplace(rng *rand.Rand, _ int) float64 {
	return (rng.ExpFloat64() - rng.ExpFloat64()) / math.Sqrt2
}

// Uniform has unit variance.
func Uniform(rng *rand.Rand, _ int) float64 { return (rng.Float64() - 0.5) * math.Sqrt(12) }

// Sparse has variance 0.01 with probability 0.7, and otherwise variance 1.
func Sparse(rng *rand.Rand, _ int) float64 {
	if rng.Float64() < 0.7 {
		return 0.1 * rng.NormFloat64()
	}
	return rng.NormFloat64()
}

// Gamma has shape 2, centred and scaled to unit variance.
func Gamma(rng *rand.Rand, _ int) float64 {
	return (rng.ExpFloat64() + rng.ExpFloat64() - 2) / math.Sqrt2
}

// Bimodal has two narrow peaks at ±1.
func Bimodal(rng *rand.Rand, _ int) float64 {
	return float64(2*rng.IntN(2)-1) + 0.2*rng.NormFloat64()
}

// Sources returns n samples of d sources, which take the shapes in turn.
func Sources(rng *rand.Rand, n, d int, shapes ...Shape) *mat.Dense {
	s := mat.NewDense(n, d, nil)
	for t := range n {
		for i := range d {
			s.Set(t, i, shapes[i%len(shapes)](rng, t))
		}
	}
	return s
}

// Mixing returns an m×d matrix of random unit columns, no two of them closer
// than the given angle in degrees, and of full rank with a moderate condition number.
func Mixing(rng *rand.Rand, m, d int, degrees float64) *mat.Dense {
	limit := math.Cos(degrees * math.Pi / 180)
	for {
		columns := Sources(rng, d, m, Gaussian)
		apart := true
		for i := range d {
			column := columns.RawRowView(i)
			floats.Scale(1/floats.Norm(column, 2), column)
			for j := range i {
				apart = apart && math.Abs(floats.Dot(column, columns.RawRowView(j))) <= limit
			}
		}
		if apart && mat.Cond(columns, 2) < 20*float64(m) {
			return mat.DenseCopyOf(columns.T())
		}
	}
}

// Mix returns S·Aᵀ, one row per sample.
func Mix(s, a mat.Matrix) *mat.Dense {
	var x mat.Dense
	x.Mul(s, a.T())
	return &x
}
