package latent_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distmv"

	"github.com/mogica/mogica/pkg/mogica/latent"
)

// wideMixture has components that overlap and others that lie far apart.
func wideMixture(m int) *latent.GMM {
	rng, means := random(uint64(m)), mat.NewDense(4, m, nil)
	var covs []mat.Symmetric
	for k, spread := range []float64{3, 0, 0.05, 30} {
		for j := range m {
			means.Set(k, j, 100+spread*rng.NormFloat64())
		}
		if k == 2 {
			covs = append(covs, covs[1])
			continue
		}
		var cov mat.SymDense
		cov.SymOuterK(1/float64(2*m), normals(rng, m, 2*m))
		covs = append(covs, &cov)
	}
	return must(latent.NewGMM(latent.Full, []float64{0.2, 0.3, 0.3, 0.2}, means, covs))
}

func TestAWideStepMatchesGonum(t *testing.T) {
	const n = 601
	for _, m := range []int{40, 47} {
		g := wideMixture(m)
		x, terms := g.Sample(n, 1), mat.NewDense(n, g.Components(), nil)
		for k, cov := range g.Covariances() {
			normal, _ := distmv.NewNormal(g.Means().RawRowView(k), cov, nil)
			for i := range n {
				terms.Set(i, k, math.Log(g.Weights()[k])+normal.LogProb(x.RawRowView(i)))
			}
		}
		next := must(g.Step(x, latent.MixtureHold{}))
		for k, got := range next.Covariances() {
			resp := make([]float64, n)
			for i := range resp {
				resp[i] = math.Exp(terms.At(i, k) - floats.LogSumExp(terms.RawRowView(i)))
			}
			var want mat.SymDense
			stat.CovarianceMatrix(&want, x, resp)
			count := floats.Sum(resp)
			want.ScaleSym((count-1)/count, &want)
			if !mat.EqualApprox(got, &want, 1e-10) || math.Abs(next.Weights()[k]-count/n) > 1e-12 {
				t.Errorf("%d columns: component %d differs", m, k)
			}
		}
		// A fit that meets its cap scores its last parameters without updating them.
		capped, _ := latent.FitGMM(t.Context(), x, latent.GMMOptions{Start: g, MaxIter: 1, Plain: true})
		if got, want := capped.Status().Score, must(next.Score(x)); math.Abs(got-want) > 1e-9 {
			t.Errorf("%d columns: the capped fit scores %v, want %v", m, got, want)
		}
	}
}

func TestATransposeScoresLikeItsCopy(t *testing.T) {
	for _, m := range []int{3, 41} {
		g := wideMixture(m)
		x := g.Sample(300, 2)
		for _, cell := range []float64{100, math.NaN()} {
			x.Set(200, 1, cell)
			flipped := mat.DenseCopyOf(x.T()).T()
			if !floats.Equal(must(g.LogProbs(flipped)), must(g.LogProbs(x))) {
				t.Errorf("%d columns with a cell of %v: the log-densities differ", m, cell)
			}
			if !mat.Equal(must(g.Step(flipped, latent.MixtureHold{})).Means(), must(g.Step(x, latent.MixtureHold{})).Means()) {
				t.Errorf("%d columns with a cell of %v: the steps differ", m, cell)
			}
		}
	}
}
