package kernel

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// Exp sets dst[i] = exp(x[i]) for slices of any one length, which may be the same.
// Results below 1e-307 may be flushed to zero.
func Exp(dst, x []float64) {
	for i, v := range x {
		dst[i] = math.Exp(v)
	}
}

// Log sets dst[i] = ln x[i] for slices of any one length, which may be the same.
func Log(dst, x []float64) {
	for i, v := range x {
		dst[i] = math.Log(v)
	}
}

// Weigh sets each row of the block dst to that row of x times the row weights,
// lane by lane. The blocks may be the same.
func Weigh(dst, x, weights []float64) {
	for i := range len(x) / Width {
		floats.MulTo(Row(dst, i), Row(x, i), weights)
	}
}
