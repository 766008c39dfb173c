package square

import (
	"math"

	"github.com/mogica/mogica/pkg/mogica/internal/scalar"
)

// grid cuts the line into cells that widen away from a centre. A value's cell
// comes from the floating-point bits of 1 + |y − centre|/scale, which grow like
// its logarithm. The first and last cells reach to infinity.
type grid struct {
	centre, scale float64
	density       int // cells for each doubling
	below, above  int // cells on either side of the centre
}

// spareCells lie beyond each end of the range that a grid is made for.
const spareCells = 4

// newGrid spends about the given number of cells on [lo, hi], where they best
// resolve the components of m.
func newGrid(m scalar.Mixture, lo, hi float64, cells int) grid {
	peak := 0
	for k := range m.Len() {
		if m.Weights[k]/m.Variances[k] > m.Weights[peak]/m.Variances[peak] {
			peak = k
		}
	}
	var best grid
	least := math.Inf(1)
	for _, centre := range []float64{(lo + hi) / 2, m.Mean(), m.Means[peak]} {
		centre = min(max(centre, lo), hi)
		for scale := 2.0; scale > min(max(math.Sqrt(m.Variances[peak]), 1e-3), 1); scale /= 2 {
			span := math.Log2((1 + (centre-lo)/scale) * (1 + (hi-centre)/scale))
			g := grid{centre: centre, scale: scale, density: int(float64(cells)/max(span, 1)) + 1}
			blur := g.blur(m)
			if blur < least || best.density == 0 {
				best, least = g, blur
			}
		}
	}
	best.below, best.above = best.steps(best.centre-lo)+spareCells, best.steps(hi-best.centre)+spareCells
	return best
}

// blur returns the mean squared ratio of a cell's width to a component's.
func (g grid) blur(m scalar.Mixture) float64 {
	var sum float64
	for k, variance := range m.Variances {
		width := (math.Abs(m.Means[k]-g.centre) + math.Sqrt(variance) + g.scale) / float64(g.density)
		sum += m.Weights[k] * width * width / variance
	}
	return sum
}

func (g grid) cells() int { return g.below + g.above }

// steps returns the number of whole cells within a distance of the centre.
func (g grid) steps(distance float64) int {
	return int((math.Float64bits(1+distance/g.scale)>>32 - 0x3ff<<20) * uint64(g.density) >> 20)
}

// knot returns the lower edge of a cell.
func (g grid) knot(cell int) float64 {
	steps, side := cell-g.below, g.scale
	if steps < 0 {
		steps, side = -steps, -side
	}
	doublings := float64(uint64(1) << (steps / g.density))
	return g.centre + side*(doublings*(1+float64(steps%g.density)/float64(g.density))-1)
}
