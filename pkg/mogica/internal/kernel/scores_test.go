package kernel

import (
	"math"
	"math/rand/v2"
	"sort"
	"testing"
)

func TestLookUpFollowsTheKnots(t *testing.T) {
	onEveryPath(t, func(t *testing.T) {
		rng := rand.New(rand.NewPCG(1, 2))
		g := Grid{Centre: 0.3, Scale: 0.25, Density: 5, Below: 13, Above: 9}
		y, weights, lines := normals(rng, Width), normals(rng, Width), normals(rng, 2*g.Cells())
		y[0], y[1] = 1e100, -1e100
		psi, want := NewBlock(1), NewBlock(1)
		sums, wantSums := make([]float64, CellSums*g.Cells()), make([]float64, CellSums*g.Cells())
		for i, s := range y {
			cell := sort.Search(g.Cells()-1, func(cell int) bool { return s < g.Knot(cell+1) })
			want[i] = weights[i] * (lines[2*cell] + lines[2*cell+1]*s)
			for power := range 3 {
				wantSums[CellSums*cell+power] += weights[i] * math.Pow(s, float64(power))
			}
		}
		g.LookUp(psi, y, weights, lines, sums)
		wantClose(t, "scores", psi, want, 1e-14)
		wantClose(t, "sums", sums, wantSums, 1e-13)

		y[0], y[1], y[2] = math.NaN(), -math.NaN(), math.Inf(-1)
		if g.LookUp(psi, y, weights, lines, sums); !math.IsNaN(psi[0]) || !math.IsNaN(psi[1]) {
			t.Errorf("NaN gives %v", psi[:2])
		}
	})
}

func TestScalarMixtureMatchesItsDefinition(t *testing.T) {
	onEveryPath(t, func(t *testing.T) {
		components := []float64{0.5, 4, -1, -1, 0.5, -2, 2, 9, -3}
		y := normals(rand.New(rand.NewPCG(3, 4)), Width)
		got, want := NewBlock(3), NewBlock(3)
		for i, s := range y {
			var p, first, second float64
			for c := components; len(c) > 0; c = c[3:] {
				term, slope := math.Exp(c[2]-c[1]*(s-c[0])*(s-c[0])/2), -c[1]*(s-c[0])
				p, first, second = p+term, first+term*slope, second+term*(slope*slope-c[1])
			}
			want[i], want[Width+i], want[2*Width+i] = math.Log(p), -first/p, first*first/(p*p)-second/p
		}
		// Far out only the widest component is left, although every term underflows.
		y[0], want[0], want[Width], want[2*Width] = 99, -2502, 50, 0.5
		y[1], want[1], want[Width+1], want[2*Width+1] = math.NaN(), math.NaN(), math.NaN(), math.NaN()
		ScalarMixture(got, y, components)
		wantClose(t, "ln p", Row(got, 0), Row(want, 0), 1e-14)
		got[Width+1], got[2*Width+1] = math.NaN(), math.NaN() // only ln p promises to be NaN
		wantClose(t, "derivatives", got[Width:], want[Width:], 1e-12)
	})
}
