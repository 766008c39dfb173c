package kernel

import (
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"
)

func TestHermiteScores(t *testing.T) {
	onEveryPath(t, func(t *testing.T) {
		rng := rand.New(rand.NewPCG(1, 2))
		bins, resp, components := normals(rng, 3*Width), normals(rng, 2*Width), normals(rng, 4)
		Times(resp, resp, resp)
		want, wantSums := NewBlock(6), make([]float64, 2*HermiteSums)
		for i, r := range resp {
			k, lane := i/Width, i%Width
			mean, scale, root := components[2*k], components[2*k+1], bins[2*Width+lane]
			miss := bins[lane] - mean
			u, h := miss*scale, (miss*miss+bins[Width+lane])*scale*scale-1
			for j, feature := range []float64{1, u, h, u * u, u * h, h * h} {
				if wantSums[HermiteSums*k+j] += root * root * r * feature; j < 3 {
					Row(want, 3*k+j)[lane] = root * r * feature
				}
			}
		}
		scores, sums := NewBlock(6), make([]float64, 2*HermiteSums)
		HermiteScores(scores, sums, bins, resp, components)
		wantClose(t, "scores", scores, want, 1e-12)
		wantClose(t, "sums", sums, wantSums, 1e-12)
	})
}

func TestSolveSPDAgreesWithGonum(t *testing.T) {
	onEveryPath(t, func(t *testing.T) {
		rng := rand.New(rand.NewPCG(1, 2))
		for n := 1; n <= 40; n++ {
			var a mat.SymDense
			a.SymOuterK(1, mat.NewDense(n, 2*n, normals(rng, 2*n*n)))
			b, x, stride := normals(rng, n), make([]float64, n), SystemStride(n)
			solve := func() bool {
				system := normals(rng, n*stride)
				for i := range n {
					copy(system[i*stride+i:], a.RawSymmetric().Data[i*n+i:(i+1)*n])
					system[i*stride+n] = b[i]
				}
				return SolveSPD(x, system)
			}
			var want mat.VecDense
			if err := want.SolveVec(&a, mat.NewVecDense(n, b)); err != nil || !solve() {
				t.Fatalf("order %d is not solved: %v", n, err)
			}
			wantClose(t, "solution", x, want.RawVector().Data, 1e-10)
			if a.SetSym(n/2, n/2, -1); solve() {
				t.Errorf("order %d: an indefinite matrix passes", n)
			}
		}
	})
}
