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
