package main

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/mogica/mogica/bench/internal/suite"
	"github.com/mogica/mogica/pkg/mogica/latent"
)

func factorCases(s *suite.Suite) {
	for _, shape := range []tableShape{{1000, 2, 1}, {1000, 7, 2}, {5001, 100, 10}, {2001, 500, 10}, {50_000, 64, 8}, {1_000_000, 16, 4}} {
		sized(s, shape.n*shape.m > 1_000_000, fmt.Sprint("Factor analysis, ", shape), func(c *suite.Case) {
			higher(c, min(3, shape.problems()), logLikelihood, func(problem int) (float64, []suite.Call) {
				_, score, peers := raceFactors(c, shape.factorModel(c, problem).Sample(shape.n, uint64(problem)), shape.k)
				if shape.m >= 500 { // the covariance and its inverse, which the peer does without, set the pace
					peers[0].Goal = 10
				}
				return score, peers
			})
		})
	}
	for _, shape := range []tableShape{
		{1000, 2, 2}, {1_000_000, 16, 4}, {50_000, 64, 8}, {20_001, 100, 100}, {10_000, 784, 20}, {2000, 1000, 10}, {200, 10_000, 5}, {301, 300, 300},
		{3000, 1100, 1100}, {2000, 1500, 1500}, {4000, 1800, 40},
	} {
		sized(s, shape.k == 1500, fmt.Sprint("PCA, ", shape), func(c *suite.Case) {
			higher(c, 1, explained, func(int) (float64, []suite.Call) {
				_, score, peers := racePCA(c, tableShape{shape.n, shape.m, min(shape.k, 10)}.factorModel(c, 0).Sample(shape.n, 0), shape.k)
				return score, peers
			})
		})
	}
	s.Once("PCA, offset of 1e8, 1000 × 2", func(c *suite.Case) {
		x := normalMatrix(tableShape{1000, 2, 2}.rand(0), 1000, 2, 1)
		x.Apply(func(_, j int, v float64) float64 { return 1e8 + float64(2-j)*v }, x)
		var reference stat.PC
		reference.PrincipalComponents(x, nil)
		want := reference.VarsTo(nil)[0]
		_, model := timePCA(c, x, 2)
		peer := c.Peer(fitCall("pca", 1.5, x, 2))
		ours, theirs := math.Abs(model.Variances()[0]/want-1), math.Abs(peer.Matrix("variances").At(0, 0)/want-1)
		peer.Quality("relative error of the first variance", ours, theirs, ours < 1e-9)
	})
}

// raceFactors is raceMixture for factor analysis.
func raceFactors(c *suite.Case, x mat.Matrix, k int) (seconds, score float64, peers []suite.Call) {
	var model *latent.FA
	seconds = c.Time(func() (err error) {
		model, err = latent.FitFA(c.Context(), x, latent.FAOptions{Components: k})
		return err
	})
	return seconds, scored(c, model.Score, x), []suite.Call{fitCall("factor_analysis", 20, x, k)}
}

// racePCA is raceMixture for PCA.
func racePCA(c *suite.Case, x mat.Matrix, k int) (seconds, score float64, peers []suite.Call) {
	seconds, model := timePCA(c, x, k)
	return seconds, floats.Sum(model.Variances()), withIntelex("pca_intelex", x, k, fitCall("pca", 1.5, x, k))
}

func timePCA(c *suite.Case, x mat.Matrix, k int) (seconds float64, model *latent.PCA) {
	seconds = c.Time(func() (err error) {
		model, err = latent.FitPCA(c.Context(), x, latent.PCAOptions{Components: k})
		return err
	})
	return seconds, model
}

// useCases time what one does with a fitted model, and what has no peer.
func useCases(s *suite.Suite) {
	shape := tableShape{200_001, 7, 5}
	type models struct {
		x       *mat.Dense
		mixture *latent.GMM
		kMeans  *latent.KMeans
		factors *latent.FA
		pca     *latent.PCA
	}
	for _, use := range []struct {
		name string
		work func(m models) error
	}{
		{"Mixture score", func(m models) error { _, err := m.mixture.Score(m.x); return err }},
		{"Mixture predict", func(m models) error { _, err := m.mixture.Predict(m.x); return err }},
		{"Mixture responsibilities", func(m models) error { _, err := m.mixture.Responsibilities(m.x); return err }},
		{"Mixture sample", func(m models) error { m.mixture.Sample(shape.n, 1); return nil }},
		{"k-means predict", func(m models) error { _, err := m.kMeans.Predict(m.x); return err }},
		{"Factor scores", func(m models) error { _, err := m.factors.Transform(m.x); return err }},
		{"PCA scores", func(m models) error { _, err := m.pca.Transform(m.x); return err }},
	} {
		s.Case(fmt.Sprint(use.name, ", ", shape), func(c *suite.Case) {
			m := models{mixture: shape.mixture(c, 0, separated), factors: shape.factorModel(c, 0)}
			m.x = m.mixture.Sample(shape.n, 0)
			var err error
			m.kMeans, err = latent.NewKMeans(m.mixture.Means())
			c.Must(err)
			m.pca, err = latent.FitPCA(c.Context(), m.x, latent.PCAOptions{Components: shape.k})
			c.Must(err)
			c.Time(func() error { return use.work(m) })
			call := fitCall("use", 1, m.x, shape.k)
			call.Strings = suite.Strings{"name": use.name}
			c.Peer(call)
		})
	}
	s.Case("Selection by BIC, four families, K = 1 to 6, 2000 × 4", selection)
	s.Case("Mixture fit, a tenth of the cells missing, 50000 × 8, K = 5", missingCells)
	s.Once("Mixture fit, ten times the rows", mixtureGrowth)
}

func selection(c *suite.Case) {
	x := tableShape{2000, 4, 3}.mixture(c, 0, separated).Sample(2000, 0)
	o := latent.SelectOptions{Components: []int{1, 2, 3, 4, 5, 6}, Families: []latent.Family{latent.Full, latent.Tied, latent.Diagonal, latent.Spherical}}
	var table []latent.Candidate
	c.Time(func() (err error) { _, table, err = latent.SelectGMM(c.Context(), x, o); return err })
	peer := c.Peer(fitCall("select", 1, x, 6))
	peer.Quality("least BIC", table[0].BIC, peer.Number("bic"), table[0].BIC <= peer.Number("bic")+1e-3)
}

func missingCells(c *suite.Case) {
	shape := tableShape{50_000, 8, 5}
	truth, rng := shape.mixture(c, 0, separated), shape.rand(1)
	x := truth.Sample(shape.n, 0)
	x.Apply(func(_, _ int, v float64) float64 {
		if rng.IntN(10) == 0 {
			return math.NaN()
		}
		return v
	}, x)
	var model *latent.GMM
	c.Time(func() (err error) {
		model, err = latent.FitGMM(c.Context(), x, latent.GMMOptions{Components: shape.k})
		return err
	})
	gain := model.Status().Score - scored(c, truth.Score, x)
	c.Check(gain >= 0, "the fit scores %.2g above the true model (goal 0)", gain)
}

func mixtureGrowth(c *suite.Case) {
	const k = 20
	truth := tableShape{0, 4, k}.mixture(c, 0, 3*separated)
	measure := func(n int) (float64, uint64) {
		x := truth.Sample(n, 0)
		return c.Measure(func() error { _, err := latent.FitGMM(c.Context(), x, latent.GMMOptions{Components: k}); return err })
	}
	small, smallBytes := measure(100_000)
	large, bytes := measure(1_000_000)
	c.Check(large <= 12*small, "1,000,000 × 4 takes %.1f times as long as 100,000 × 4 (goal 12)", large/small)
	c.Check(bytes <= 10*smallBytes && bytes < 8*1_000_000*k/2, "it allocates %d MB in all, where one N × K array is %d MB", bytes/1_000_000, 8*k)
}
