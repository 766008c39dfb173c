package linalg

import (
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/pkg/mogica/internal/simd/simdtest"
)

func TestPanelsAgreeWithGonum(t *testing.T) {
	simdtest.OnEveryPath(t, func(t *testing.T) {
		for _, size := range [][3]int{{1, 1, 1}, {3, 33, 128}, {7, 70, 300}} {
			rng, n := rand.New(rand.NewPCG(1, 2)), size[2]
			a, b := normals(rng, size[0], n), normals(rng, size[1], n)
			var dots, s, want mat.Dense
			dots.Mul(a, b.T())
			s.Mul(b.T(), b)
			want.Mul(a, &s)
			p, q, got := PanelOf(Flat(a), n), PanelOf(Flat(b), n), mat.NewDense(size[0], size[1], nil)
			p.Dots(Flat(got), q)
			mixed, product, gram := PanelOf(Flat(a), n), PanelOf(Flat(a), n), PanelOf(Flat(a), n)
			q.TimesGram(gram, p)
			mixed.Mix(Flat(got), q)
			NewSymmetric(t.Context(), Flat(&s), n).Times(product, p)
			for name, pair := range map[string][2]*mat.Dense{
				"Dots": {got, &dots}, "Mix": {mat.NewDense(size[0], n, mixed.Flat()), &want}, "Times": {mat.NewDense(size[0], n, product.Flat()), &want},
				"TimesGram": {mat.NewDense(size[0], n, gram.Flat()), &want},
			} {
				if !mat.EqualApprox(pair[0], pair[1], 1e-11) {
					t.Errorf("%s is wrong at size %v", name, size)
				}
			}
		}
	})
}
