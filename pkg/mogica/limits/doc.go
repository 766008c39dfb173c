// Package limits follows the generative model as its noise variance σ² shrinks
// to zero, which is the subject of the appendix of Petersen's paper.
//
// For one prior component N(0, D) and an M×D mixing matrix A, the paper writes
// the density of x = A·s + noise in terms of
//
//	Φ = AᵀA/σ² + D⁻¹
//	Ψ = I/σ² − A·Φ⁻¹·Aᵀ/σ⁴          the precision of x
//	ratio = (|2πΦ⁻¹| / |2πσ²I|)^½
//	w = ratio·|AAᵀ|^½
//	α = ρ·w·(|2πADAᵀ| / (|AAᵀ|·|2πD|))^½    the component's weight in x
//
// With C = ADAᵀ + σ²I, these have exact forms that hold at every σ², 0 included:
//
//	Ψ = C⁻¹      ratio² = (2π)^(D−M)·|D| / |C|
//
// Literal evaluates the first set as written, in float64, and loses all its
// digits as σ² nears 1e-16. Stable evaluates the second. Reference evaluates
// the first in high precision, so it checks Stable independently. Sweep
// compares all three.
//
// At σ² = 0, w is ExactW and α = ρ. The paper's expression for that w,
// PrintedW, keeps only the diagonal of a determinant and is wrong in general.
package limits
