package l1

import (
	"gonum.org/v1/gonum/floats"

	"github.com/mogica/mogica/pkg/mogica/internal/kernel"
)

const (
	maxSweeps = 1000
	// settled is the change in a source below which the sweeps stop.
	settled = 1e-9
)

// Shrink minimises ½sᵀJs − hᵀs + ‖s‖₁ in every lane, by coordinate descent from
// the given sources. For x = As + ε with noise covariance Σ, the D×D matrix j is
// AᵀΣ⁻¹A and the block h is AᵀΣ⁻¹x. The result of [Solver.Solve] is a good start.
// The scratch memory has three rows.
func Shrink(sources, h, j, scratch []float64) {
	d := len(sources) / kernel.Width
	step, dead, moved := kernel.Row(scratch, 0), kernel.Row(scratch, 1), kernel.Row(scratch, 2)
	for range maxSweeps {
		clear(moved)
		for i := range d {
			s, curvature := kernel.Row(sources, i), max(j[i*d+i], 1e-300)
			kernel.Mul(step, j[i*d:][:d], sources)
			kernel.Minus(step, kernel.Row(h, i), step)
			kernel.Affine(step, step, 1/curvature, 0)
			kernel.Plus(step, step, s)
			// The soft threshold is what remains outside the dead zone.
			kernel.Clamp(dead, step, -1/curvature, 1/curvature)
			kernel.Minus(step, step, dead)
			kernel.Minus(dead, step, s)
			kernel.AddTimes(moved, dead, dead)
			copy(s, step)
		}
		if !(floats.Max(moved) > settled*settled) {
			return
		}
	}
}
