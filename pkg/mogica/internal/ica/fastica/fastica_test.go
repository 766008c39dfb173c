package fastica

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/integrate/quad"
	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/pkg/mogica/internal/block"
	"github.com/mogica/mogica/pkg/mogica/internal/fit"
	"github.com/mogica/mogica/pkg/mogica/internal/linalg"
	"github.com/mogica/mogica/pkg/mogica/internal/parallel"
	"github.com/mogica/mogica/pkg/mogica/internal/simd"
	"github.com/mogica/mogica/pkg/mogica/internal/synth"
	"github.com/mogica/mogica/pkg/mogica/internal/whiten"
)

func TestTheConstantsOfTheScoreMatchQuadrature(t *testing.T) {
	mean := func(f func(y float64) float64) float64 {
		return quad.Fixed(func(y float64) float64 { return f(y) * math.Exp(-y*y/2) / math.Sqrt(2*math.Pi) }, -12, 12, 200, nil, 0)
	}
	// left is the variance of f less its projection on the Hermite polynomials up to the given degree.
	left := func(f func(y float64) float64, degree int) float64 {
		sum := mean(func(y float64) float64 { return f(y) * f(y) })
		for k := range degree + 1 {
			part := mean(func(y float64) float64 { return f(y) * []float64{1, y, (y*y - 1) / math.Sqrt2}[k] })
			sum -= part * part
		}
		return sum
	}
	for power, want := range map[float64][]float64{3: {oddPower, oddNoise}, 2: {evenPower, evenNoise}} {
		psi := func(y float64) float64 { return math.Pow(y, power) / (1 + float64(rational.taper)*y*y) }
		contrast := func(y float64) float64 { return y*psi(y) - (psi(y+1e-5)-psi(y-1e-5))/2e-5 }
		if got := []float64{left(psi, 1), math.Sqrt(left(contrast, 2))}; !floats.EqualApprox(got, want, 1e-3) {
			t.Errorf("power %v: %v, want %v", power, got, want)
		}
	}
}

func TestTheLongestRowsShortenThePlateau(t *testing.T) {
	const n, d = 4000, 96
	rng := fit.Rand(1, 0)
	rows := block.RowsOf(synth.Sources(rng, n, d, synth.Laplace))
	frame, err := whiten.Data(rows, 0)
	if err != nil {
		t.Fatal(err)
	}
	s := block.NewSingles(frame.View(rows))
	err = frame.View(rows).Each(t.Context(), parallel.Job{Scratch: d * simd.Width}, func(w *parallel.Worker, b block.Block) { s.Store(b, b.X, w.Scratch) })
	random := synth.Mixing(rng, d, d, 0)
	if err != nil || !linalg.Orthogonalise(random) {
		t.Fatal(err)
	}
	leaning := mat.DenseCopyOf(random)
	LeanToLongest(t.Context(), s, leaning)
	linalg.Orthogonalise(leaning)
	found := func(w *mat.Dense) (sources int) {
		for range 3 {
			step(t.Context(), s, unitsOf(w, rational), n)
		}
		gains := linalg.Product(w, frame.Map)
		for i := range d {
			if row := gains.RawRowView(i); floats.Norm(row, math.Inf(1)) > 0.7*floats.Norm(row, 2) {
				sources++
			}
		}
		return sources
	}
	if slow, quick := found(random), found(leaning); quick < 10 || quick < 3*slow {
		t.Errorf("three steps find %d sources from the longest rows, and %d from a random start", quick, slow)
	}
}
