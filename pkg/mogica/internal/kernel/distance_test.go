package kernel

import (
	"fmt"
	"math/rand/v2"
	"testing"
)

func TestDistanceMatchesPlainSums(t *testing.T) {
	onEveryPath(t, func(t *testing.T) {
		rng := rand.New(rand.NewPCG(9, 1))
		for _, m := range append(productSizes, 64) {
			x, mean, lower, diagonal := normals(rng, m*Width), normals(rng, m), make([]float64, m*m), normals(rng, m)
			wantLower, wantDiagonal := NewBlock(1), NewBlock(1)
			for i := range m {
				copy(lower[i*m:], normals(rng, i+1))
				for lane := range Width {
					y, z := 0.0, diagonal[i]*(x[i*Width+lane]-mean[i])
					for j := range m {
						y += lower[i*m+j] * (x[j*Width+lane] - mean[j])
					}
					wantLower[lane] += y * y
					wantDiagonal[lane] += z * z
				}
			}
			got := normals(rng, Width)
			Distance(got, x, mean, lower, normals(rng, m*Width))
			wantClose(t, fmt.Sprint("triangle of order ", m), got, wantLower, 1e-13)
			Distance(got, x, mean, diagonal, NewBlock(m))
			wantClose(t, fmt.Sprint("diagonal of order ", m), got, wantDiagonal, 1e-13)
		}
	})
}
