// Package linalg holds the products and factorisations that the models share.
// They run at every step of a fit, often on thousands of small matrices, where
// gonum's would spend their time on allocation, and on large ones, where gonum's lack
// a vector product. Small matrices are flat and row-major.
//
//   - Products: [Product], [MulVec], [MulLower] and [Apply]; those of a few long rows, in a [Panel].
//   - Positive definite matrices: [Cholesky], [InvertLower], [InvertSPD] and [SolveSPD].
//   - A different matrix for each sample of a block: [EliminateLanes] and [LaneCholesky].
//   - Eigenvectors: [Eigen], by Householder's reduction and divide and conquer (Cuppen, 1981;
//     Gu and Eisenstat, 1995). [LeadingEigen] finds a few by the Lanczos method (Lanczos, 1950)
//     with full reorthogonalisation, in blocks if the matrix is large.
//   - The nearest orthogonal matrix: [Polar] and [Orthogonalise].
package linalg
