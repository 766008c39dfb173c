package limits

import (
	"errors"

	"gonum.org/v1/gonum/mat"
)

// Step is one noise variance of a Sweep. Distances between matrices are
// Frobenius norms, relative to that of the second.
type Step struct {
	NoiseVariance float64
	// The distance of Ψ from its limit (ADAᵀ)⁻¹, by each formula.
	PsiLiteral, PsiStable, PsiReference float64
	// The distance of Ψ from the reference at the same σ², which is rounding alone.
	RoundingLiteral, RoundingStable float64
	// The determinant ratio, w and α/ρ, by each formula.
	RatioLiteral, RatioStable, RatioReference float64
	WLiteral, WStable, WReference             float64
	AlphaLiteral, AlphaStable, AlphaReference float64
}

// Sweep evaluates all three formulas at each of the positive noise variances.
func Sweep(a mat.Matrix, cov mat.Symmetric, noiseVars []float64) ([]Step, error) {
	limit, err := Stable(a, cov, 0)
	if err != nil {
		return nil, err
	}
	steps := make([]Step, len(noiseVars))
	for i, noiseVar := range noiseVars {
		reference, err := Reference(a, cov, noiseVar)
		if err != nil {
			return nil, err
		}
		literal, errLiteral := Literal(a, cov, noiseVar)
		stable, errStable := Stable(a, cov, noiseVar)
		if err := errors.Join(errLiteral, errStable); err != nil {
			return nil, err
		}
		steps[i] = Step{
			noiseVar,
			distance(literal.Psi, limit.Psi), distance(stable.Psi, limit.Psi), distance(reference.Psi, limit.Psi),
			distance(literal.Psi, reference.Psi), distance(stable.Psi, reference.Psi),
			literal.Ratio, stable.Ratio, reference.Ratio,
			literal.W, stable.W, reference.W,
			literal.Alpha, stable.Alpha, reference.Alpha,
		}
	}
	return steps, nil
}

func distance(a, b mat.Matrix) float64 {
	var difference mat.Dense
	difference.Sub(a, b)
	return difference.Norm(2) / mat.Norm(b, 2)
}
