package latent_test

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/mogica/mogica/pkg/mogica/latent"
)

func exampleFA() *latent.FA {
	return must(latent.NewFA([]float64{1, 2, 3, 4, 5, 6}, normals(random(1), 6, 2), []float64{0.2, 0.5, 1, 0.3, 0.7, 0.4}))
}

func TestFactorDensityAgreesWithGonum(t *testing.T) {
	f := exampleFA()
	x := withGaps(random(2), f.Sample(200, 1), 0.3)
	logProbs, imputed, scores := must(f.LogProbs(x)), must(f.Impute(x)), must(f.Transform(x))
	// The factors are two more columns of one Gaussian, and always missing.
	joint := mat.NewSymDense(8, nil)
	joint.CopySym(f.Covariance())
	for i := range 2 {
		joint.SetSym(6+i, 6+i, 1)
		for j := range 6 {
			joint.SetSym(j, 6+i, f.Loadings().At(j, i))
		}
	}
	for i, got := range logProbs {
		want, filled, _ := conditional(append(f.Mean(), 0, 0), joint, append(mat.Row(nil, i, x), math.NaN(), math.NaN()))
		near(t, "the log-density", got, want, 1e-10)
		near(t, "LogProb", f.LogProb(x.RawRowView(i)), want, 1e-10)
		nearMatrix(t, "the imputed row", imputed.RowView(i), column(filled[:6]...), 1e-10)
		nearMatrix(t, "the scores", scores.RowView(i), column(filled[6:]...), 1e-10)
	}
	var cov mat.SymDense
	stat.CovarianceMatrix(&cov, f.Sample(100_000, 2), nil)
	nearMatrix(t, "the covariance of a sample", &cov, f.Covariance(), 0.05)
}

// slope returns the largest derivative of the score in the parameters that are
// not held. With spherical, the noise variances move together.
func slope(x mat.Matrix, mean []float64, w *mat.Dense, noise []float64, hold latent.FactorHold, spherical bool) float64 {
	m, k := w.Dims()
	score := func(d []float64) float64 {
		mu, loadings, psi := make([]float64, m), mat.DenseCopyOf(w), make([]float64, m)
		for j := range m {
			own := d[j*(k+2):]
			if mu[j], psi[j] = mean[j], noise[j]; !hold.Mean {
				mu[j] += own[0]
			}
			if !hold.Loadings {
				floats.Add(loadings.RawRowView(j), own[2:2+k])
			}
			if spherical {
				own = d
			}
			if !hold.Noise {
				psi[j] *= math.Exp(own[1])
			}
		}
		return must(must(latent.NewFA(mu, loadings, psi)).Score(x))
	}
	return floats.Norm(fd.Gradient(nil, score, make([]float64, m*(k+2)), &fd.Settings{Formula: fd.Central}), math.Inf(1))
}

func TestFactorFitsAreStationaryAndKeepWhatIsHeld(t *testing.T) {
	startW := normals(random(5), 6, 2)
	faStart := must(latent.NewFA([]float64{1, 2, 3, 4, 5, 6.5}, startW, []float64{1, 1, 2, 1, 1, 1}))
	ppcaStart := must(latent.NewPPCA(faStart.Mean(), startW, 0.8))
	for _, gaps := range []float64{0, 0.2} {
		x := withGaps(random(2), exampleFA().Sample(500, 1), gaps)
		for _, hold := range []latent.FactorHold{{}, {Mean: true}, {Loadings: true}, {Noise: true}} {
			faOptions, ppcaOptions := latent.FAOptions{Components: 2}, latent.PPCAOptions{Components: 2}
			if hold != (latent.FactorHold{}) {
				faOptions.Start, faOptions.Hold, ppcaOptions.Start, ppcaOptions.Hold = faStart, hold, ppcaStart, hold
			}
			f, p := must(latent.FitFA(t.Context(), x, faOptions)), must(latent.FitPPCA(t.Context(), x, ppcaOptions))
			rises(t, f.Status().Trace)
			rises(t, p.Status().Trace)
			near(t, "FA's status", f.Status().Score, must(f.Score(x)), 1e-9)
			near(t, "pPCA's status", p.Status().Score, must(p.Score(x)), 1e-9)
			shared := make([]float64, 6)
			floats.AddConst(p.NoiseVariance(), shared)
			near(t, "FA's slope", slope(x, f.Mean(), f.Loadings(), f.NoiseVariances(), hold, false), 0, 1e-4)
			near(t, "pPCA's slope", slope(x, p.Mean(), p.Loadings(), shared, hold, true), 0, 1e-4)
			kept := latent.FactorHold{
				Mean:     floats.Equal(f.Mean(), faStart.Mean()) && floats.Equal(p.Mean(), faStart.Mean()),
				Loadings: mat.Equal(f.Loadings(), startW) && mat.Equal(p.Loadings(), startW),
				Noise:    floats.Equal(f.NoiseVariances(), faStart.NoiseVariances()) && p.NoiseVariance() == 0.8,
			}
			if kept != hold {
				t.Errorf("held %+v, but kept %+v", hold, kept)
			}
		}
	}
}

func TestFactorStepsRiseToTheFit(t *testing.T) {
	for _, gaps := range []float64{0, 0.2} {
		x := withGaps(random(2), exampleFA().Sample(300, 1), gaps)
		f := exampleFA()
		p := must(latent.NewPPCA(f.Mean(), f.Loadings(), 1))
		var faTrace, ppcaTrace []float64
		for range 400 {
			f, p = must(f.Step(x, latent.FactorHold{})), must(p.Step(x, latent.FactorHold{}))
			faTrace, ppcaTrace = append(faTrace, must(f.Score(x))), append(ppcaTrace, must(p.Score(x)))
		}
		rises(t, faTrace)
		rises(t, ppcaTrace)
		near(t, "FA's score", faTrace[399], must(latent.FitFA(t.Context(), x, latent.FAOptions{Components: 2})).Status().Score, 1e-4)
		fitted := must(latent.FitPPCA(t.Context(), x, latent.PPCAOptions{Components: 2}))
		nearMatrix(t, "pPCA's covariance", p.Covariance(), fitted.Covariance(), 1e-4)
	}
}

func TestFAOfManyColumnsIsAFixedPointOfEM(t *testing.T) {
	x := factorData(random(1), 500, 60, 4)
	f := must(latent.FitFA(t.Context(), x, latent.FAOptions{Components: 4}))
	near(t, "the status's score", f.Status().Score, must(f.Score(x)), 1e-9)
	nearMatrix(t, "the covariance after a step", must(f.Step(x, latent.FactorHold{})).Covariance(), f.Covariance(), 1e-5)
}

func TestFactorModelsChooseTheirSize(t *testing.T) {
	x := must(latent.NewPPCA(nil, normals(random(1), 12, 3), 0.5)).Sample(1000, 1)
	for _, weights := range [][]float64{nil, slices.Repeat([]float64{0.001}, 1000)} {
		near(t, "FA's size", float64(must(latent.FitFA(t.Context(), x, latent.FAOptions{Weights: weights})).Components()), 3, 0)
		near(t, "pPCA's size", float64(must(latent.FitPPCA(t.Context(), x, latent.PPCAOptions{Weights: weights})).Components()), 3, 0)
	}
}

func TestChiSquareHasItsNullDistribution(t *testing.T) {
	const trials = 150
	truth := must(latent.NewFA(nil, column(1, 0.8, 0.9, 1.2, 0.7, 1), []float64{0.5, 1, 0.7, 0.4, 1, 0.6}))
	for _, gaps := range []float64{0, 0.1} {
		mean := 0.0
		for seed := range uint64(trials) {
			x := withGaps(random(seed), truth.Sample(200, 1000+seed), gaps)
			test := must(must(latent.FitFA(t.Context(), x, latent.FAOptions{Components: 1, Starts: 1})).Test())
			near(t, "the degrees of freedom", float64(test.DegreesOfFreedom), 9, 0)
			mean += test.ChiSquare / trials
		}
		near(t, "the mean χ²", mean, 9, 4*math.Sqrt(2*9.0/trials))
	}
	tooFew := must(latent.FitFA(t.Context(), exampleFA().Sample(500, 1), latent.FAOptions{Components: 1}))
	near(t, "P with too few factors", must(tooFew.Test()).P, 0, 1e-6)
	mentions(t, errorOf(exampleFA().Test()), "needs a fit")
}

func TestVarimaxUndoesARotation(t *testing.T) {
	simple := mat.NewDense(7, 3, []float64{0.9, 0, 0, 0.8, 0, 0, 0.7, 0, 0, 0, 0.8, 0, 0, 0.7, 0, 0, 0, 0.6, 0, 0, 0.5})
	var qr mat.QR
	var turn, turned mat.Dense
	qr.Factorize(normals(random(1), 3, 3))
	qr.QTo(&turn)
	turned.Mul(simple, &turn)
	f := must(latent.NewFA(nil, &turned, []float64{0.19, 0.36, 0.51, 0.36, 0.51, 0.64, 0.75}))
	nearMatrix(t, "the rotated loadings", f.Varimax().Loadings(), simple, 1e-9)
}

// With a factor too many, the rival optima each spend it on a different column.
func TestFAWithASpareFactorFindsTheBestColumn(t *testing.T) {
	for seed := range uint64(25) {
		x := factorData(random(seed), 300, 12, 1)
		got := must(latent.FitFA(t.Context(), x, latent.FAOptions{Components: 2}))
		for j := range 12 {
			noise := got.NoiseVariances()
			noise[j] /= 1000
			rival := must(latent.FitFA(t.Context(), x, latent.FAOptions{Start: must(latent.NewFA(got.Mean(), got.Loadings(), noise))}))
			if gap := rival.Status().Score - got.Status().Score; gap > 1e-5 {
				t.Errorf("problem %d: the default fit is %g below one that spends a factor on column %d", seed, gap, j)
			}
		}
	}
}

func TestFAOfManyColumnsReachesHeywoodCases(t *testing.T) {
	x := factorData(random(1), 400, 140, 3)
	x.SetCol(7, mat.Col(nil, 130, x))
	x.SetCol(8, mat.Col(nil, 50, x))
	if f := must(latent.FitFA(t.Context(), x, latent.FAOptions{Components: 3})); !slices.Equal(f.Dependent(), []int{50, 130}) {
		t.Errorf("the dependent columns are %v, want the later copies", f.Dependent())
	}
	x.Set(0, 0, math.NaN()) // so that the fit keeps the copies
	f := must(latent.FitFA(t.Context(), x, latent.FAOptions{Components: 5}))
	if !slices.Equal(f.Heywood(), []int{7, 8, 50, 130}) {
		t.Errorf("the Heywood cases are %v, want the copied columns", f.Heywood())
	}
	// Each noise variance of 1e-6 magnifies the rounding of the correlations to 2e-10.
	near(t, "the status's score", f.Status().Score, must(f.Score(x)), 1e-8)
	near(t, "the score after a step", must(must(f.Step(x, latent.FactorHold{})).Score(x)), f.Status().Score, 1e-7)
}

func TestFAOfANearlySingularCovariance(t *testing.T) {
	loadings := mat.NewVecDense(4, []float64{1, -2, 3, 4})
	var cov mat.SymDense
	cov.SymRankOne(mat.NewSymDense(4, mat.DenseCopyOf(mat.NewDiagDense(4, []float64{1e-7, 1e-7, 1, 1})).RawMatrix().Data), 1, loadings)
	model := must(latent.FitFACovariance(t.Context(), &cov, 100, latent.FAOptions{Components: 1}))
	nearMatrix(t, "the covariance", model.Covariance(), &cov, 1e-4)
}
