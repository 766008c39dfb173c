package latent_test

import (
	"testing"

	"github.com/mogica/mogica/pkg/mogica/latent"
)

// Standardised, such a column is no longer than the others, so k-means cuts the noise.
func TestGroupsThatOneColumnShowsAreFoundAmongColumnsOfNoise(t *testing.T) {
	const rows, gap = 600, 7
	for _, family := range []latent.Family{latent.Full, latent.Diagonal, latent.Tied} {
		for _, c := range []struct{ groups, columns int }{{2, 14}, {3, 9}, {4, 12}, {6, 5}} {
			for seed := range uint64(4) {
				rng, labels := random(100+seed), make([]int, rows)
				x := normals(rng, rows, c.columns)
				for i := range labels {
					labels[i] = rng.IntN(c.groups)
					x.Set(i, 1, x.At(i, 1)+gap*float64(labels[i]))
				}
				model := must(latent.FitGMM(t.Context(), x, latent.GMMOptions{Components: c.groups, Family: family}))
				if agreement := must(latent.AdjustedRand(labels, must(model.Predict(x)))); agreement < 0.95 {
					t.Errorf("%v, %+v, seed %d: the adjusted Rand index is %.2f", family, c, seed, agreement)
				}
			}
		}
	}
}
