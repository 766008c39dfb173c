package kernel

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

var productSizes = []int{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 17, 33}

func product(a, b mat.Matrix) []float64 {
	var c mat.Dense
	c.Mul(a, b)
	return c.RawMatrix().Data
}

func TestProductsMatchGonum(t *testing.T) {
	onEveryPath(t, func(t *testing.T) {
		rng := rand.New(rand.NewPCG(1, 1))
		for _, rows := range productSizes {
			for _, cols := range productSizes {
				name := fmt.Sprint(rows, "×", cols)
				// One row more than is used shows any write past the end.
				w, x, y := normals(rng, (rows+1)*cols), normals(rng, cols*Width), normals(rng, (rows+1)*Width)
				xs := mat.NewDense(cols, Width, x)

				want := slices.Clone(w)
				floats.Add(want[:rows*cols], product(mat.NewDense(rows, Width, y[:rows*Width]), xs.T()))
				Outer(w[:rows*cols], y[:rows*Width], x)
				wantClose(t, "Outer "+name, w, want, 1e-13)

				w = normals(rng, rows*cols)
				wx := product(mat.NewDense(rows, cols, w), xs)
				want = slices.Clone(y)
				floats.Add(want[:len(wx)], wx)
				MulAdd(y[:len(wx)], w, x)
				wantClose(t, "MulAdd "+name, y, want, 1e-13)

				copy(want, wx)
				Mul(y[:len(wx)], w, x)
				wantClose(t, "Mul "+name, y, want, 1e-13)
			}
		}
	})
}

func TestSymOuterMatchesGonum(t *testing.T) {
	onEveryPath(t, func(t *testing.T) {
		rng := rand.New(rand.NewPCG(1, 2))
		for _, n := range append(productSizes, 256) {
			x, weighted, g := normals(rng, n*Width), NewBlock(n), make([]float64, n*n)
			weights := normals(rng, Width)
			Times(weighted, x, weights)
			SymOuter(g, weighted, x)
			Mirror(g, n)
			xs := mat.NewDense(n, Width, x)
			left := mat.NewDense(n, Width, product(xs, mat.NewDiagDense(Width, weights)))
			wantClose(t, fmt.Sprint("order ", n), g, product(left, xs.T()), 1e-12)
		}
	})
}

func TestProductsRejectWrongShapes(t *testing.T) {
	for name, f := range map[string]func(a, b, c []float64){"Mul": Mul, "MulAdd": MulAdd, "Outer": Outer, "SymOuter": SymOuter} {
		t.Run(name, func(t *testing.T) {
			defer func() {
				if recover() == nil {
					t.Error("no panic")
				}
			}()
			f(NewBlock(2), NewBlock(2), NewBlock(2))
		})
	}
}
