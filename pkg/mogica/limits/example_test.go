package limits_test

import (
	"fmt"
	"log"

	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/pkg/mogica/limits"
)

func ExampleExactW() {
	a := mat.NewDense(2, 4, []float64{1, 0, 1, 1, 0, 1, 1, -1})
	cov := mat.NewDiagDense(4, []float64{1, 0.01, 4, 0.25})
	w, _ := limits.ExactW(a, cov)
	alpha, _ := limits.Alpha(a, cov, w)
	fmt.Printf("w = %.6f, α/ρ = %.6f\n", w, alpha)
	// Output: w = 0.654179, α/ρ = 1.000000
}

// Ψ is the precision of x = A·s + noise, and needs no noise.
func ExamplePsi() {
	a := mat.NewDense(2, 3, []float64{1, 0, 1, 0, 1, 1})
	psi, err := limits.Psi(a, mat.NewDiagDense(3, []float64{1, 1, 1}), 0)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.3f\n", mat.Formatted(psi))
	// Output:
	// ⎡ 0.667  -0.333⎤
	// ⎣-0.333   0.667⎦
}

// The paper's formula for Ψ loses its digits as the noise shrinks, and the stable one does not.
func ExampleSweep() {
	a := mat.NewDense(2, 3, []float64{1, 0, 1, 0, 1, 1})
	steps, err := limits.Sweep(a, mat.NewDiagDense(3, []float64{1, 0.01, 4}), []float64{1e-2, 1e-14})
	if err != nil {
		log.Fatal(err)
	}
	for _, step := range steps {
		fmt.Println(step.NoiseVariance, step.RoundingLiteral < 1e-9, step.RoundingStable < 1e-9)
	}
	// Output:
	// 0.01 true true
	// 1e-14 false true
}
