package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
)

func TestDowndate(t *testing.T) {
	onEveryPath(t, func(t *testing.T) {
		rng := rand.New(rand.NewPCG(1, 2))
		for _, m := range []int{1, 2, 7} {
			triangle, w, gain, column := normals(rng, m*(m+1)/2*Width), normals(rng, m*Width), normals(rng, Width), normals(rng, m)
			want, wantProduct := slices.Clone(triangle), NewBlock(m)
			for i := range m * m * Width {
				j, k, lane := i/Width/m, i/Width%m, i%Width
				at := (max(j, k)*(max(j, k)+1)/2+min(j, k))*Width + lane
				want[at] = triangle[at] - gain[lane]*w[j*Width+lane]*w[k*Width+lane]
				wantProduct[j*Width+lane] += want[at] * column[k]
			}
			product := normals(rng, m*Width)
			Downdate(product, triangle, w, gain, column)
			wantClose(t, "triangle", triangle, want, 1e-13)
			wantClose(t, "product", product, wantProduct, 1e-13)
		}
	})
}

func TestComponentsAreDrawnByTheirTerms(t *testing.T) {
	onEveryPath(t, func(t *testing.T) {
		// Every lane is as far from one component as from another, so the weights decide.
		components := []float64{math.Log(0.25), -1, 2, math.Inf(-1), 5, 7, math.Log(0.75), 1, 2}
		blurred, mean, variance := NewBlock(BlurRows+6), NewBlock(1), NewBlock(1)
		Blur(blurred, Zeros(), Ones(), components)
		DrawComponent(mean, variance, blurred, floats.Span(NewBlock(1), 0.001, 0.999), components)
		wantClose(t, "means", mean, slices.Concat(slices.Repeat([]float64{-1}, Width/4), slices.Repeat([]float64{1}, 3*Width/4)), 0)
		wantClose(t, "variances", variance, slices.Repeat([]float64{2}, Width), 0)
	})
}
