package main

import (
	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/bench/internal/suite"
	"github.com/mogica/mogica/pkg/mogica"
	"github.com/mogica/mogica/pkg/mogica/latent"
	"github.com/mogica/mogica/pkg/mogica/survey"
)

// The rows that an operation starts from: many, or few if it is slow.
const manyRows, fewRows = 100_001, 5001

func rowCount(x mat.Matrix) int { n, _ := x.Dims(); return n }

// eachRow calls a density on one row at a time.
func eachRow(logProb func([]float64) float64, x mat.Matrix) error {
	n, m := x.Dims()
	row := make([]float64, m)
	for t := range n {
		logProb(mat.Row(row, t, x))
	}
	return nil
}

// icaModels are both models of one set of data.
type icaModels struct {
	ml  *mogica.ML
	ebm *mogica.EBM
}

func fitICAModels(c *suite.Case, x *mat.Dense, o mogica.Options) (m icaModels) {
	var err error
	m.ml, err = mogica.FitML(c.Context(), rowsOf(x, 0, manyRows), o)
	c.Must(err)
	m.ebm, err = mogica.FitEBM(c.Context(), rowsOf(x, 0, manyRows), o)
	c.Must(err)
	return m
}

// icaOperations returns what square and overcomplete models both do.
func icaOperations(options func(icaModels) mogica.Options) []operation[icaModels] {
	return []operation[icaModels]{
		{"FitML", manyRows, func(c *suite.Case, m icaModels, x mat.Matrix) error {
			return failure(mogica.FitML(c.Context(), x, options(m)))
		}},
		{"FitEBM", manyRows, func(c *suite.Case, m icaModels, x mat.Matrix) error {
			return failure(mogica.FitEBM(c.Context(), x, options(m)))
		}},
		{"ML.Score", manyRows, func(_ *suite.Case, m icaModels, x mat.Matrix) error { return failure(m.ml.Score(x)) }},
		{"ML.Gradient", manyRows, func(_ *suite.Case, m icaModels, x mat.Matrix) error { _, _, err := m.ml.Gradient(x); return err }},
		{"ML.LogProb of each row", manyRows, func(_ *suite.Case, m icaModels, x mat.Matrix) error { return eachRow(m.ml.LogProb, x) }},
		{"ML.Sources", manyRows, func(_ *suite.Case, m icaModels, x mat.Matrix) error { return failure(m.ml.Sources(x)) }},
		{"ML.Without", manyRows, func(_ *suite.Case, m icaModels, x mat.Matrix) error { return failure(m.ml.Without(x, 0, 3)) }},
		{"ML.Sample", manyRows, func(_ *suite.Case, m icaModels, x mat.Matrix) error { m.ml.Sample(rowCount(x), 1); return nil }},
		{"FitML, then DirectionErrors", manyRows, func(c *suite.Case, m icaModels, x mat.Matrix) error {
			model, err := mogica.FitML(c.Context(), x, options(m))
			c.Must(err)
			return failure(model.DirectionErrors(c.Context(), x, nil))
		}},
	}
}

var overcompleteOperations = operations[icaModels]{"3×5",
	func(c *suite.Case, rows int) (icaModels, *mat.Dense) {
		truth := overcompleteModel(c, 0, 3, 5)
		x := truth.Sample(rows, 1)
		return fitICAModels(c, x, mogica.Options{Prior: truth.Prior()}), x
	},
	append(icaOperations(func(m icaModels) mogica.Options { return mogica.Options{Prior: m.ml.Prior()} }), []operation[icaModels]{
		{"ML.SourceVariances", manyRows, func(_ *suite.Case, m icaModels, x mat.Matrix) error { return failure(m.ml.SourceVariances(x)) }},
		{"EBM.Score", manyRows, func(_ *suite.Case, m icaModels, x mat.Matrix) error { return failure(m.ebm.Score(x)) }},
		{"EBM.LogProb of each row", manyRows, func(_ *suite.Case, m icaModels, x mat.Matrix) error { return eachRow(m.ebm.LogProb, x) }},
		{"EBM.Sources", manyRows, func(_ *suite.Case, m icaModels, x mat.Matrix) error { return failure(m.ebm.Sources(x)) }},
		{"EBM.Sample", manyRows, func(_ *suite.Case, m icaModels, x mat.Matrix) error { m.ebm.Sample(rowCount(x), 1); return nil }},
	}...),
}

var squareOperations = operations[icaModels]{"7×7",
	func(c *suite.Case, rows int) (icaModels, *mat.Dense) {
		x, _ := icaProblem(0, rows, 7, icaAssorted...)
		return fitICAModels(c, x, mogica.Options{}), x
	},
	append(icaOperations(func(icaModels) mogica.Options { return mogica.Options{} }), []operation[icaModels]{
		{"SDR", manyRows, func(_ *suite.Case, _ icaModels, x mat.Matrix) error { return failure(mogica.SDR(x, x)) }},
		{"Align", manyRows, func(_ *suite.Case, _ icaModels, x mat.Matrix) error { return failure(mogica.Align(x, x)) }},
	}...),
}

// latentModels are the models of one table.
type latentModels struct {
	gmm    *latent.GMM
	kMeans *latent.KMeans
	fa     *latent.FA
	pca    *latent.PCA
}

var latentOperations = operations[latentModels]{"33 columns",
	func(c *suite.Case, rows int) (m latentModels, x *mat.Dense) {
		shape := tableShape{rows, 33, 3}
		m.gmm, m.fa = shape.mixture(c, 0, separated), shape.factorModel(c, 0)
		x = m.gmm.Sample(rows, 0)
		var err error
		m.kMeans, err = latent.NewKMeans(m.gmm.Means())
		c.Must(err)
		m.pca, err = latent.FitPCA(c.Context(), x, latent.PCAOptions{})
		c.Must(err)
		return m, x
	},
	[]operation[latentModels]{
		{"FitGMM", manyRows, func(c *suite.Case, _ latentModels, x mat.Matrix) error {
			return failure(latent.FitGMM(c.Context(), x, latent.GMMOptions{Components: 3}))
		}},
		{"FitKMeans", manyRows, func(c *suite.Case, _ latentModels, x mat.Matrix) error {
			return failure(latent.FitKMeans(c.Context(), x, latent.KMeansOptions{Components: 3}))
		}},
		{"FitFA", manyRows, func(c *suite.Case, _ latentModels, x mat.Matrix) error {
			return failure(latent.FitFA(c.Context(), x, latent.FAOptions{Components: 2}))
		}},
		{"FitPPCA", manyRows, func(c *suite.Case, _ latentModels, x mat.Matrix) error {
			return failure(latent.FitPPCA(c.Context(), x, latent.PPCAOptions{Components: 2}))
		}},
		{"FitPCA", manyRows, func(c *suite.Case, _ latentModels, x mat.Matrix) error {
			return failure(latent.FitPCA(c.Context(), x, latent.PCAOptions{Components: 2}))
		}},
		{"GMM.LogProbs", manyRows, func(_ *suite.Case, m latentModels, x mat.Matrix) error { return failure(m.gmm.LogProbs(x)) }},
		{"GMM.LogProb of each row", fewRows, func(_ *suite.Case, m latentModels, x mat.Matrix) error { return eachRow(m.gmm.LogProb, x) }},
		{"GMM.Predict", manyRows, func(_ *suite.Case, m latentModels, x mat.Matrix) error { return failure(m.gmm.Predict(x)) }},
		{"GMM.Impute", manyRows, func(_ *suite.Case, m latentModels, x mat.Matrix) error { return failure(m.gmm.Impute(x)) }},
		{"KMeans.Predict", manyRows, func(_ *suite.Case, m latentModels, x mat.Matrix) error { return failure(m.kMeans.Predict(x)) }},
		{"KMeans.Score", manyRows, func(_ *suite.Case, m latentModels, x mat.Matrix) error { return failure(m.kMeans.Score(x)) }},
		{"FA.Score", manyRows, func(_ *suite.Case, m latentModels, x mat.Matrix) error { return failure(m.fa.Score(x)) }},
		{"FA.Transform", manyRows, func(_ *suite.Case, m latentModels, x mat.Matrix) error { return failure(m.fa.Transform(x)) }},
		{"FA.Sample", fewRows, func(_ *suite.Case, m latentModels, x mat.Matrix) error { m.fa.Sample(rowCount(x), 1); return nil }},
		{"PCA.Whiten", manyRows, func(_ *suite.Case, m latentModels, x mat.Matrix) error { return failure(m.pca.Whiten(x)) }},
		{"PCA.Reconstruct", manyRows, func(_ *suite.Case, m latentModels, x mat.Matrix) error { return failure(m.pca.Reconstruct(x)) }},
	},
}

func surveyOperations(s *suite.Suite) {
	for _, method := range survey.Methods() {
		fit := func(c *suite.Case, x mat.Matrix) (survey.Model, error) { return method.Fit(c.Context(), x, 3, 0) }
		operations[survey.Model]{method.Name + ", 2×3",
			func(c *suite.Case, rows int) (survey.Model, *mat.Dense) {
				x := overcompleteModel(c, 0, 2, 3).Sample(rows, 1)
				model, err := fit(c, rowsOf(x, 0, fewRows))
				c.Must(err)
				return model, x
			},
			[]operation[survey.Model]{
				{"Fit", fewRows, func(c *suite.Case, _ survey.Model, x mat.Matrix) error { return failure(fit(c, x)) }},
				{"Score", fewRows, func(_ *suite.Case, m survey.Model, x mat.Matrix) error { return failure(m.Score(x)) }},
				{"Sources", fewRows, func(_ *suite.Case, m survey.Model, x mat.Matrix) error { return failure(m.Sources(x)) }},
			},
		}.register(s)
	}
}
