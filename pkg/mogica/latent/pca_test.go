package latent_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/mogica/mogica/pkg/mogica/latent"
)

func TestPCAAgreesWithGonum(t *testing.T) {
	for _, c := range []struct{ n, m, k int }{{200, 5, 5}, {31, 300, 6}, {301, 120, 4}, {90, 90, 40}, {150, 400, 3}, {160, 140, 140}} {
		x, weights := factorData(random(1), c.n, c.m, 2), make([]float64, c.n)
		for i := range weights {
			weights[i] = float64(1 + i%3)
		}
		p := must(latent.FitPCA(t.Context(), x, latent.PCAOptions{Components: c.k, Weights: weights}))
		var pc stat.PC
		var axes, cosines mat.Dense
		pc.PrincipalComponents(x, weights)
		pc.VectorsTo(&axes)
		cosines.Mul(p.Axes().T(), &axes)
		variances := pc.VarsTo(nil)
		for i, v := range p.Variances() {
			near(t, "a variance", v, variances[i], 1e-11*variances[0])
			near(t, "a share", p.Explained()[i], variances[i]/floats.Sum(variances), 1e-11)
			near(t, "the cosine with gonum's axis", math.Abs(cosines.At(i, i)), 1, 1e-9)
		}
	}
}

// A regular design has eigenvalues that are exactly equal.
func TestPCAFindsEveryCopyOfARepeatedVariance(t *testing.T) {
	const m = 100
	x := mat.NewDense(2*m, m, nil)
	for j := range m {
		length := 1 + float64(j%20)
		x.Set(2*j, j, length)
		x.Set(2*j+1, j, -length)
	}
	p := must(latent.FitPCA(t.Context(), x, latent.PCAOptions{Components: 6}))
	got := p.Variances()
	floats.Scale((2*m-1)/2.0, got)
	nearMatrix(t, "the scaled variances", column(got...), column(400, 400, 400, 400, 400, 361), 1e-10)
	must(latent.NewPCA(nil, p.Axes(), got)) // which checks that they are orthonormal
}

func TestWidePCA(t *testing.T) {
	x := normals(random(1), 4, 10_000)
	p := must(latent.FitPCA(t.Context(), x, latent.PCAOptions{}))
	near(t, "the rank", float64(p.Components()), 3, 0)
	nearMatrix(t, "the rebuilt data", must(p.Reconstruct(must(p.Transform(x)))), x, 1e-10)
	var cov mat.SymDense
	stat.CovarianceMatrix(&cov, must(p.Whiten(x)), nil)
	nearMatrix(t, "the whitened covariance", &cov, mat.NewDiagDense(3, []float64{1, 1, 1}), 1e-10)

	all := must(latent.FitPCA(t.Context(), x, latent.PCAOptions{Components: 4}))
	must(latent.NewPCA(nil, all.Axes(), all.Variances()))
	near(t, "the fourth variance", all.Variances()[3], 0, 1e-9)
	near(t, "the axes that explain half", float64(must(latent.FitPCA(t.Context(), x, latent.PCAOptions{Explained: 0.5})).Components()), 2, 0)

	gappy := withGaps(random(2), factorData(random(3), 30, 400, 2), 0.1)
	ppca := must(latent.FitPPCA(t.Context(), gappy, latent.PPCAOptions{Components: 2}))
	near(t, "pPCA's score after another step", must(must(ppca.Step(gappy, latent.FactorHold{})).Score(gappy)), ppca.Status().Score, 1e-7)
}

func TestPCAOfLowRankHasOrthonormalAxes(t *testing.T) {
	var x mat.Dense
	x.Mul(normals(random(1), 200, 7), normals(random(2), 7, 150))
	near(t, "the rank", float64(must(latent.FitPCA(t.Context(), &x, latent.PCAOptions{})).Components()), 7, 0)
	p := must(latent.FitPCA(t.Context(), &x, latent.PCAOptions{Components: 150}))
	must(latent.NewPCA(nil, p.Axes(), p.Variances()))
	nearMatrix(t, "the rebuilt data", must(p.Reconstruct(must(p.Transform(&x)))), &x, 1e-10)
}

// designed returns n×m data of mean 5 whose singular values, once centred, are
// √(n−1) times the deviations and then 0. It also returns their axes.
func designed(n, m int, deviations []float64) (x, axes *mat.Dense) {
	cosines := func(n int) *mat.Dense { // orthonormal, and each sums to 0
		return mapped(mat.NewDense(n, len(deviations), nil), func(i, j int, _ float64) float64 {
			return math.Sqrt(2/float64(n)) * math.Cos(math.Pi*(float64(i)+0.5)*float64(j+1)/float64(n))
		})
	}
	x, axes = new(mat.Dense), cosines(m)
	x.Mul(mapped(cosines(n), func(_, j int, v float64) float64 { return v * deviations[j] * math.Sqrt(float64(n-1)) }), axes.T())
	return mapped(x, func(_, _ int, v float64) float64 { return v + 5 }), axes
}

// A few axes of large data are found by iteration, unless that proves slow.
func TestAFewAxesOfLargeDataAreExact(t *testing.T) {
	const k = 3
	spectra := map[string]func(j float64) float64{
		"falling":  func(j float64) float64 { return math.Pow(1+j, -2) },
		"flat":     func(j float64) float64 { return 1 - j/1000 },
		"repeated": func(j float64) float64 { return math.Pow(0.1, math.Floor(j/7)) },
		"rank 2":   func(j float64) float64 { return max(2-j, 0) },
	}
	for name, spectrum := range spectra {
		deviations := make([]float64, 150)
		for j := range deviations {
			deviations[j] = spectrum(float64(j))
		}
		for _, shape := range [][2]int{{481, 450}, {470, 520}} {
			x, axes := designed(shape[0], shape[1], deviations)
			p := must(latent.FitPCA(t.Context(), x, latent.PCAOptions{Components: k}))
			must(latent.NewPCA(nil, p.Axes(), p.Variances()))
			var cosines mat.Dense
			cosines.Mul(p.Axes().T(), axes)
			for i, v := range p.Variances() {
				near(t, name+": a variance", v, deviations[i]*deviations[i], 1e-12)
				for j, cosine := range cosines.RawRowView(i) {
					near(t, name+": a share of another axis", cosine*(deviations[j]*deviations[j]-v), 0, 1e-12)
				}
			}
		}
	}
}

func TestWeightsOfLargeDataCountAsRepeats(t *testing.T) {
	x, weights := factorData(random(1), 470, 450, 3), make([]float64, 470)
	for i := range weights {
		weights[i] = float64(1 + i%3)
	}
	few := must(latent.FitPCA(t.Context(), x, latent.PCAOptions{Components: 3, Weights: weights}))
	many := must(latent.FitPCA(t.Context(), x, latent.PCAOptions{Components: 40, Weights: weights}))
	nearMatrix(t, "the variances", column(few.Variances()...), column(many.Variances()[:3]...), 1e-12)
	nearMatrix(t, "the axes", few.Axes(), many.Axes().Slice(0, 450, 0, 3), 1e-12)
}

func TestAColumnInOtherUnitsLeavesTheNextAxesExact(t *testing.T) {
	const n, m = 700, 650
	x := mapped(factorData(random(1), n, m, 3), func(_, j int, v float64) float64 {
		if j == 7 {
			return 1e6 * v
		}
		return v
	})
	p := must(latent.FitPCA(t.Context(), x, latent.PCAOptions{Components: 2}))
	// But for the large column, the second axis is the first of what that column leaves unexplained.
	large := mat.Col(nil, 7, x)
	for j := range m {
		values := mat.Col(nil, j, x)
		_, slope := stat.LinearRegression(large, values, nil, false)
		x.SetCol(j, floats.AddScaledTo(values, values, -slope, large))
	}
	want := must(latent.FitPCA(t.Context(), x, latent.PCAOptions{Components: 1})).Axes()
	nearMatrix(t, "the second axis", p.Axes().Slice(8, m, 1, 2), want.Slice(8, m, 0, 1), 1e-8)
}
