package kernel

import "gonum.org/v1/gonum/floats"

// Mul sets the block y = w·x, where w has a row for each row of y and a column
// for each row of x. The blocks must not overlap.
func Mul(y, w, x []float64) {
	clear(y)
	MulAdd(y, w, x)
}

// MulAdd is like [Mul], but adds the product to y.
func MulAdd(y, w, x []float64) {
	rows, cols := shape(w, y, x)
	for i := range rows {
		for j := range cols {
			floats.AddScaled(Row(y, i), w[i*cols+j], Row(x, j))
		}
	}
}

// Outer adds p·qᵀ to g, which has a row for each row of the block p and a column
// for each row of the block q. It sums over all lanes: weight one of the blocks.
func Outer(g, p, q []float64) {
	rows, cols := shape(g, p, q)
	for i := range rows {
		for j := range cols {
			g[i*cols+j] += floats.Dot(Row(p, i), Row(q, j))
		}
	}
}

// SymOuter is [Outer] for a product known to be symmetric, at half the cost.
// Only the upper triangle of g is meaningful afterwards; see [Mirror].
func SymOuter(g, p, q []float64) { Outer(g, p, q) }

// Mirror copies the upper triangle of the n×n matrix g into the lower one.
func Mirror(g []float64, n int) {
	for i := range n {
		for j := range i {
			g[i*n+j] = g[j*n+i]
		}
	}
}

// shape returns the numbers of rows in the blocks a and b, which are m's dimensions.
func shape(m, a, b []float64) (rows, cols int) {
	rows, cols = len(a)/Width, len(b)/Width
	if len(m) != rows*cols || len(a)%Width != 0 || len(b)%Width != 0 {
		panic("kernel: mismatched shapes")
	}
	return rows, cols
}
