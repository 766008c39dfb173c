package latent_test

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/pkg/mogica/latent"
)

func TestKMeansReachesTheOptimumOfAnExhaustiveSearch(t *testing.T) {
	for seed := range uint64(10) {
		values := normals(random(seed), 40, 1).RawMatrix().Data
		slices.Sort(values)
		inertia := func(v []float64) (sum float64) {
			for _, x := range v {
				sum += math.Pow(x-floats.Sum(v)/float64(len(v)), 2)
			}
			return sum
		}
		best := math.Inf(1) // on a line the clusters are intervals
		for a := 1; a < 40; a++ {
			for b := a + 1; b < 40; b++ {
				best = min(best, inertia(values[:a])+inertia(values[a:b])+inertia(values[b:]))
			}
		}
		x := column(values...)
		near(t, "the inertia", must(must(latent.FitKMeans(t.Context(), x, latent.KMeansOptions{Components: 3})).Inertia(x)), best, 1e-9)
	}
}

func TestKMeansFindsEveryGroupOfAGrid(t *testing.T) {
	var centres [][]float64
	for i := range 49 {
		centres = append(centres, []float64{float64(i % 7), float64(i / 7)})
	}
	for seed := range uint64(3) {
		x := groups(random(seed), 49*200+1, 0.15, centres...)
		c := must(latent.FitKMeans(t.Context(), x, latent.KMeansOptions{Components: 49, Seed: seed}))
		near(t, "the score", c.Status().Score, -2*0.15*0.15, 0.002)
		near(t, "the status's score", c.Status().Score, must(c.Score(x)), 1e-10)
		rises(t, c.Status().Trace)
	}
}

func TestASmallDistantGroupSurvivesSampling(t *testing.T) {
	x := groups(random(1), 60_000, 1, []float64{0, 0}, []float64{6, 0})
	for i := range 6 {
		x.Set(777*i, 1, x.At(777*i, 1)+1000)
	}
	c := must(latent.FitKMeans(t.Context(), x, latent.KMeansOptions{Components: 3}))
	near(t, "the least share of k-means", floats.Min(c.Shares()), 1e-4, 1e-12)
	g := must(latent.FitGMM(t.Context(), x, latent.GMMOptions{Components: 3}))
	near(t, "the mixture's least weight", floats.Min(g.Weights()), 1e-4, 1e-12)
}

func TestLloydStep(t *testing.T) {
	x := column(0, 1, 5, 7, 20)
	nearMatrix(t, "the centres", must(must(latent.NewKMeans(column(0, 6))).Step(x)).Centres(), column(0.5, 32.0/3), 1e-12)
	nearMatrix(t, "an empty cluster's centre", must(must(latent.NewKMeans(column(0, -100))).Step(x)).Centres(), column(6.6, 20), 1e-12)
	held := must(latent.FitKMeans(t.Context(), x, latent.KMeansOptions{Start: must(latent.NewKMeans(column(0.1, 19))), Hold: []int{0}}))
	if !mat.EqualApprox(held.Centres(), column(0.1, 20), 1e-12) || held.Centres().At(0, 0) != 0.1 {
		t.Errorf("with the first centre held: %v", held)
	}
}
