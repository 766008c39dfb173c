package limits

import (
	"errors"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/pkg/mogica/internal/check"
)

// ExactW returns the limit of w as σ² shrinks to zero:
//
//	w = |2π(V₀ᵀD⁻¹V₀)⁻¹|^½ = ((2π)^(D−M)·|D|·|AAᵀ| / |ADAᵀ|)^½
//
// where the columns of V₀ are any orthonormal basis of A's null space.
func ExactW(a mat.Matrix, cov mat.Symmetric) (float64, error) {
	terms, err := Stable(a, cov, 0)
	return terms.W, err
}

// NullBasis returns V₀: D−M orthonormal columns that span the null space of
// the M×D matrix a, which must have rank M < D. With two or more columns, any
// rotation of them is as good.
func NullBasis(a mat.Matrix) (*mat.Dense, error) {
	mixing, err := check.Matrix("A", a)
	if err != nil {
		return nil, err
	}
	m, d := mixing.Dims()
	var svd mat.SVD
	if !svd.Factorize(mixing, mat.SVDFullV) || svd.Rank(1e-14) < m {
		return nil, errRank
	}
	if d == m {
		return nil, errors.New("the mixing matrix A is square, so it has no null space")
	}
	var v mat.Dense
	svd.VTo(&v)
	return mat.DenseCopyOf(v.Slice(0, d, m, d)), nil
}

// PrintedW returns the paper's expression for the limit of w, in the basis that
// NullBasis gives. It is never more than ExactW, and equal to it only when
// V₀ᵀD⁻¹V₀ is diagonal, as it is for D−M ≤ 1 or a spherical D.
func PrintedW(a mat.Matrix, cov mat.Symmetric) (float64, error) {
	c, err := prepare(a, cov, 0)
	if err != nil {
		return 0, err
	}
	if c.d == c.m {
		return 1, nil
	}
	basis, err := NullBasis(a)
	if err != nil {
		return 0, err
	}
	return PrintedWIn(basis, cov)
}

// PrintedWIn returns the paper's expression, Π_i (2π / (V₀ᵀD⁻¹V₀)_ii)^½, for the
// basis V₀. Unlike the true limit, it depends on the basis.
func PrintedWIn(basis mat.Matrix, cov mat.Symmetric) (float64, error) {
	v, err := check.Matrix("the basis", basis)
	if err != nil {
		return 0, err
	}
	d, k := v.Dims()
	chol, err := check.Covariance("the covariance D", cov, d)
	if err != nil {
		return 0, err
	}
	var solved mat.Dense
	if err := chol.SolveTo(&solved, v); err != nil {
		return 0, err
	}
	w := 1.0
	for i := range k {
		w *= math.Sqrt(2 * math.Pi / mat.Dot(v.ColView(i), solved.ColView(i)))
	}
	return w, nil
}

// Alpha returns α/ρ, the factor on a component's weight in the noiseless
// limit, that follows from a value of w. The paper conjectures that it is 1.
// That holds for ExactW, and fails for PrintedW.
func Alpha(a mat.Matrix, cov mat.Symmetric, w float64) (float64, error) {
	c, err := prepare(a, cov, 0)
	if err != nil {
		return 0, err
	}
	return c.alpha(w), nil
}
