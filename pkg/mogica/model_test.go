package mogica_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distmv"

	"github.com/mogica/mogica/pkg/mogica"
	"github.com/mogica/mogica/pkg/mogica/internal/fit"
	"github.com/mogica/mogica/pkg/mogica/internal/synth"
)

func mixtureLogProb(components []mogica.Component, x []float64) float64 {
	var terms []float64
	for _, c := range components {
		normal, _ := distmv.NewNormal(c.Mean, c.Cov, nil)
		terms = append(terms, math.Log(c.Weight)+normal.LogProb(x))
	}
	return floats.LogSumExp(terms)
}

func mixtureMoments(components []mogica.Component) ([]float64, *mat.SymDense) {
	d := len(components[0].Mean)
	mean, cov := make([]float64, d), mat.NewSymDense(d, nil)
	for _, c := range components {
		floats.AddScaled(mean, c.Weight, c.Mean)
		var part mat.SymDense
		part.SymRankOne(c.Cov, 1, mat.NewVecDense(d, c.Mean))
		part.ScaleSym(c.Weight, &part)
		cov.AddSym(cov, &part)
	}
	cov.SymRankOne(cov, -1, mat.NewVecDense(d, mean))
	return mean, cov
}

// randomPrior draws a full MoG, an SMoG, or an IMoG with or without means.
func randomPrior(rng *rand.Rand, kind, d int) mogica.Prior {
	w := 0.2 + 0.6*rng.Float64()
	weights := []float64{w, 1 - w}
	switch kind % 4 {
	case 0:
		var covs []mat.Symmetric
		for range weights {
			var cov mat.SymDense
			cov.SymOuterK(0.25/float64(d), synth.Sources(rng, d, 4*d, synth.Gaussian))
			covs = append(covs, &cov)
		}
		return must(mogica.NewMoG(weights, covs))
	case 1:
		return must(mogica.NewSMoG(d, weights, []float64{0.4, 1 + rng.Float64()}))
	}
	sources := make([]mogica.Mixture1D, d)
	for i := range sources {
		sources[i] = mogica.Mixture1D{Weights: weights, Variances: []float64{0.3 + 0.2*rng.Float64(), 1 + rng.Float64()}}
		if kind%4 == 3 {
			sources[i].Means = []float64{0.5 * rng.NormFloat64(), 0.5 * rng.NormFloat64()}
		}
	}
	return must(mogica.NewIMoGOf(sources...))
}

// density is what the tests need of both models.
type density interface {
	mogica.Model
	LogProb(x []float64) float64
	Gradient(x mat.Matrix) (float64, *mat.Dense, error)
	Components() ([]mogica.Component, error)
	Sample(n int, seed uint64) *mat.Dense
}

// eachModel runs a test on random models with m channels, of every kind and up to three extra sources.
func eachModel(t *testing.T, m int, test func(t *testing.T, parameter *mat.Dense, build func(mat.Matrix) density)) {
	t.Helper()
	rng := fit.Rand(uint64(m), 0)
	for kind := range 12 {
		d := m + []int{0, 1, 3}[kind/4]
		prior, a := randomPrior(rng, kind, d), synth.Mixing(rng, m, d, float64(60/d))
		for _, noise := range []float64{0, 0.3} {
			t.Run(fmt.Sprintf("ML/%d/%g", kind, noise), func(t *testing.T) {
				test(t, a, func(a mat.Matrix) density { return must(mogica.NewML(a, prior, noise)) })
			})
		}
		t.Run(fmt.Sprint("EBM/", kind), func(t *testing.T) {
			test(t, mat.DenseCopyOf(a.T()), func(w mat.Matrix) density { return must(mogica.NewEBM(w, prior)) })
		})
	}
}

func TestDensitiesIntegrateToOne(t *testing.T) {
	eachModel(t, 2, func(t *testing.T, parameter *mat.Dense, build func(mat.Matrix) density) {
		m := build(parameter)
		// Integrate in coordinates where the covariance is I, so that one grid suits all.
		_, cov := mixtureMoments(must(m.Components()))
		var chol mat.Cholesky
		chol.Factorize(cov)
		u := chol.RawU()
		total := overPlane(14, 0.25, func(z []float64) float64 {
			return math.Exp(m.LogProb([]float64{u.At(0, 0) * z[0], u.At(0, 1)*z[0] + u.At(1, 1)*z[1]}) + chol.LogDet()/2)
		})
		near(t, "the total probability", total, 1, 1e-7)
	})
}

func TestScoreDrawsAndComponentsAgree(t *testing.T) {
	eachModel(t, 3, func(t *testing.T, parameter *mat.Dense, build func(mat.Matrix) density) {
		m := build(parameter)
		components, x := must(m.Components()), m.Sample(4000, 1)
		mean, cov := mixtureMoments(components)
		matchesMoments(t, x, mean, cov)
		sum := 0.0
		for i := range 131 {
			sum += m.LogProb(x.RawRowView(i))
		}
		near(t, "LogProb", m.LogProb(x.RawRowView(0)), mixtureLogProb(components, x.RawRowView(0)), 1e-9)
		near(t, "Score", must(m.Score(x.Slice(0, 131, 0, 3))), sum/131, 1e-10)
	})
}

func TestGradientsAgainstFiniteDifferences(t *testing.T) {
	eachModel(t, 3, func(t *testing.T, parameter *mat.Dense, build func(mat.Matrix) density) {
		r, c := parameter.Dims()
		x := build(parameter).Sample(77, 2)
		want := fd.Gradient(nil, func(v []float64) float64 { return must(build(mat.NewDense(r, c, v)).Score(x)) },
			parameter.RawMatrix().Data, &fd.Settings{Formula: fd.Central, Step: 1e-6})
		score, got, err := build(parameter).Gradient(x)
		if err != nil || !mat.EqualApprox(got, mat.NewDense(r, c, want), 1e-6) {
			t.Errorf("gradient %v, want %v (%v)", got.RawMatrix().Data, want, err)
		}
		near(t, "the score", score, must(build(parameter).Score(x)), 1e-12)
	})
}

func TestNormaliserAgainstQuadrature(t *testing.T) {
	w := mat.NewDense(3, 2, []float64{1, 0.2, -0.3, 1, 0.8, 0.7})
	for kind := range 4 {
		prior := randomPrior(fit.Rand(5, kind), kind, 3)
		m := must(mogica.NewEBM(w, prior))
		z := overPlane(12, 0.2, func(x []float64) float64 {
			return math.Exp(prior.LogProb(synth.Mix(mat.NewDense(1, 2, x), w).RawRowView(0)))
		})
		logZ, _ := m.LogZ()
		near(t, "Z", math.Exp(logZ), z, 1e-9)
		xi, gamma := must(m.Xi()), must(m.Components())
		for k, c := range must(prior.Components()) {
			near(t, "γ", gamma[k].Weight, c.Weight*xi[k]/z, 1e-8)
		}
	}
}

func TestThePapersSpecialCases(t *testing.T) {
	rho, variances := []float64{0.3, 0.7}, []float64{0.2, 3}
	square := mat.NewDense(2, 2, []float64{2, 1, 0.5, 3})
	for _, xi := range must(must(mogica.NewEBM(square, imog(2, rho, variances))).Xi()) {
		near(t, "the square ξ", xi, 1/5.5, 1e-14)
	}
	w := mat.NewDense(4, 2, []float64{1, 0, 0, 1, 1, 1, 1, -1}) // WᵀW = 3I, d = 1
	for k, xi := range must(must(mogica.NewEBM(w, must(mogica.NewSMoG(4, rho, variances)))).Xi()) {
		near(t, "the spherical ξ", xi, 1/(2*math.Pi*variances[k]*3), 1e-14)
	}
	var inverse mat.Dense
	if err := inverse.Inverse(square); err != nil {
		t.Fatal(err)
	}
	for name, prior := range planePriors() {
		x := []float64{0.4, -2}
		near(t, name+": square p_W", must(mogica.NewEBM(&inverse, prior)).LogProb(x), must(mogica.NewML(square, prior, 0)).LogProb(x), 1e-12)
	}
}

func TestPosteriorAgainstQuadrature(t *testing.T) {
	a, x := mat.NewDense(1, 2, []float64{1, -0.6}), mat.NewDense(1, 1, []float64{1.3})
	const noise = 0.5
	for name, prior := range planePriors() {
		joint := func(f func(s []float64) float64) float64 {
			return overPlane(12, 0.2, func(s []float64) float64 {
				miss := 1.3 - s[0] + 0.6*s[1]
				return f(s) * math.Exp(prior.LogProb(s)-miss*miss/(2*noise)) / math.Sqrt(2*math.Pi*noise)
			})
		}
		m, evidence := must(mogica.NewML(a, prior, noise)), joint(func([]float64) float64 { return 1 })
		near(t, name+": p(x)", must(m.Score(x)), math.Log(evidence), 1e-9)
		for i := range 2 {
			mean := joint(func(s []float64) float64 { return s[i] }) / evidence
			near(t, name+": E[s|x]", must(m.Sources(x)).At(0, i), mean, 1e-9)
			near(t, name+": Var[s|x]", must(m.SourceVariances(x)).At(0, i), joint(func(s []float64) float64 { return s[i] * s[i] })/evidence-mean*mean, 1e-9)
		}
	}
}

func TestNoiselessSourcesExplainEverything(t *testing.T) {
	a := synth.Mixing(fit.Rand(1, 0), 3, 6, 20)
	m := must(mogica.NewML(a, sparsePrior(6), 0))
	x := m.Sample(300, 1)
	s := must(m.Sources(x))
	if !mat.EqualApprox(synth.Mix(s, a), x, 1e-10) {
		t.Error("A·E[s|x] is not x")
	}
	if !mat.EqualApprox(must(m.Without(x, 5, 4, 3)), synth.Mix(s.Slice(0, 300, 0, 3), a.Slice(0, 3, 0, 3)), 1e-10) {
		t.Error("what is left is not the other sources")
	}
	near(t, "the score at tiny noise", must(must(mogica.NewML(a, sparsePrior(6), 1e-16)).Score(x)), must(m.Score(x)), 1e-10)
}

func TestBadModels(t *testing.T) {
	flat := mat.NewDense(2, 3, []float64{1, 2, 3, 2, 4, 6})
	_, err := mogica.NewML(flat, sparsePrior(3), 0)
	refused(t, err, "rank-deficient")
	_, err = mogica.NewEBM(flat.T(), sparsePrior(3))
	refused(t, err, "rank-deficient")
	_, err = mogica.NewML(flat, sparsePrior(2), 1)
	refused(t, err, "a column for each")
	_, err = mogica.NewML(flat, sparsePrior(3), -1)
	refused(t, err, "noise variance")
	_, err = mogica.NewML(flat, (*mogica.IMoG)(nil), 1)
	refused(t, err, "prior is nil")
	_, err = mogica.NewEBM(mat.NewDense(1, 1, []float64{math.Inf(1)}), sparsePrior(1))
	refused(t, err, "row 0, column 0")
	_, err = must(mogica.NewML(flat, sparsePrior(3), 1)).Without(mat.NewDense(1, 2, nil), 3)
	refused(t, err, "lists 3")
}

func TestSaveAndLoad(t *testing.T) {
	path := filepath.Join(t.TempDir(), "model.json")
	for kind := range 4 {
		rng := fit.Rand(2, kind)
		m := must(mogica.NewML(synth.Mixing(rng, 2, 3, 20), randomPrior(rng, kind, 3), 0.1))
		if err := m.Save(path); err != nil {
			t.Fatal(err)
		}
		x := m.Sample(10, 1)
		near(t, "the loaded score", must(must(mogica.LoadML(path)).Score(x)), must(m.Score(x)), 0)
	}
	_, err := mogica.LoadEBM(path)
	refused(t, err, `kind "ML"`)
	before := must(os.ReadFile(path))
	refused(t, new(mogica.ML).Save(path), "empty")
	if after := must(os.ReadFile(path)); string(after) != string(before) {
		t.Error("a failed save changed the file")
	}
}
