package limits_test

import (
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/pkg/mogica/internal/fit"
	"github.com/mogica/mogica/pkg/mogica/internal/synth"
	"github.com/mogica/mogica/pkg/mogica/limits"
)

var (
	wide   = mat.NewDense(2, 4, []float64{1, 0, 1, 1, 0, 1, 1, -1})
	uneven = mat.NewDiagDense(4, []float64{1, 0.01, 4, 0.25})
)

func TestPublishedValuesOfW(t *testing.T) {
	for _, test := range []struct {
		a       mat.Matrix
		cov     mat.Symmetric
		w       float64
		printed bool // the paper's expression is right here
	}{
		{wide, uneven, 0.654179, false},
		{wide, mat.NewDiagDense(4, []float64{2, 2, 2, 2}), 12.566371, true},
		{mat.NewDense(2, 3, []float64{1, 0, 1, 0, 1, 1}), mat.NewDiagDense(3, []float64{1, 0.01, 4}), 0.431472, true},
		{mat.NewDense(2, 2, []float64{1, 2, 0, 1}), mat.NewDiagDense(2, []float64{3, 5}), 1, true},
	} {
		exact, _ := limits.ExactW(test.a, test.cov)
		printed, _ := limits.PrintedW(test.a, test.cov)
		definition, _ := limits.Reference(test.a, test.cov, 1e-60)
		if math.Abs(exact-test.w) > 1e-6 || math.Abs(definition.W-test.w) > 1e-6 || (math.Abs(printed-test.w) < 1e-6) != test.printed {
			t.Errorf("exact %.7f, by definition %.7f, printed %.7f; want %.6f", exact, definition.W, printed, test.w)
		}
	}
}

func TestStableMatchesHighPrecisionAndAlphaIsRho(t *testing.T) {
	rng := fit.Rand(1, 0)
	for range 40 {
		m := 1 + rng.IntN(4)
		d := m + rng.IntN(4)
		a := synth.Mixing(rng, m, d, 0)
		var cov mat.SymDense
		cov.SymOuterK(1, synth.Sources(rng, d, 2*d, synth.Gaussian))
		noiseVar := math.Pow(10, 2-22*rng.Float64())
		stable, _ := limits.Stable(a, &cov, noiseVar)
		reference, err := limits.Reference(a, &cov, noiseVar)
		if err != nil || !mat.EqualApprox(stable.Psi, reference.Psi, 1e-11) || math.Abs(stable.Ratio/reference.Ratio-1) > 1e-11 {
			t.Errorf("%d×%d at %g: %+v, want %+v (%v)", m, d, noiseVar, stable, reference, err)
		}
		if limit, _ := limits.Reference(a, &cov, 1e-40); math.Abs(limit.Alpha-1) > 1e-11 {
			t.Errorf("%d×%d: α/ρ = %g", m, d, limit.Alpha)
		}
	}
}

func TestWhereFloat64GivesOut(t *testing.T) {
	steps, err := limits.Sweep(wide, uneven, []float64{1e-4, 1e-8, 1e-12, 1e-16})
	if err != nil {
		t.Fatal(err)
	}
	if e := steps[1].PsiLiteral; e > 3e-7 || e > steps[0].PsiLiteral || e > steps[2].PsiLiteral {
		t.Errorf("the literal error is not least near 1e-8: %+v", steps)
	}
	if e := steps[2].PsiLiteral; e < 1e-6 || e > 1e-2 || steps[3].PsiLiteral < 0.05 {
		t.Errorf("literal errors %g at 1e-12 and %g at 1e-16", e, steps[3].PsiLiteral)
	}
	for _, step := range steps[:3] {
		if slope := step.PsiStable / step.NoiseVariance; math.Abs(slope/(steps[0].PsiStable/1e-4)-1) > 0.01 || step.RoundingStable > 1e-14 {
			t.Errorf("the stable error is not proportional to σ²: %+v", step)
		}
	}
}

func TestPrintedWDependsOnTheBasis(t *testing.T) {
	basis, _ := limits.NullBasis(wide)
	exact, _ := limits.ExactW(wide, uneven)
	least, most := math.Inf(1), 0.0
	for step := range 2000 {
		sin, cos := math.Sincos(float64(step) * math.Pi / 4000)
		var turned mat.Dense
		turned.Mul(basis, mat.NewDense(2, 2, []float64{cos, -sin, sin, cos}))
		w, _ := limits.PrintedWIn(&turned, uneven)
		least, most = min(least, w), max(most, w)
	}
	if least > exact/2 || most > exact+1e-12 || most < exact-1e-4 {
		t.Errorf("the printed w runs from %g to %g; the exact one is %g", least, most, exact)
	}
}

func TestRefusals(t *testing.T) {
	flat := mat.NewDense(2, 4, []float64{1, 2, 3, 4, 2, 4, 6, 8})
	_, rank := limits.Psi(flat, uneven, 0)
	_, size := limits.ExactW(wide, mat.NewDiagDense(3, []float64{1, 1, 1}))
	_, definite := limits.ExactW(wide, mat.NewDiagDense(4, []float64{1, 1, 1, -1}))
	_, negative := limits.Psi(wide, uneven, -1)
	_, zero := limits.Literal(wide, uneven, 0)
	for words, err := range map[string]error{"rank": rank, "must be 4×4": size, "positive definite": definite, "negative": negative, "Stable": zero} {
		if err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("the error is %v; want it to mention %q", err, words)
		}
	}
	if _, err := limits.Psi(flat, uneven, 0.1); err != nil {
		t.Errorf("with noise, any A has a Ψ: %v", err)
	}
}
