package mogica_test

import (
	"encoding/json"
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/mogica/mogica/pkg/mogica"
)

func diag(v ...float64) mat.Symmetric { return mat.NewDiagDense(len(v), v) }

func planePriors() map[string]mogica.Prior {
	return map[string]mogica.Prior{
		"MoG":  must(mogica.NewMoG([]float64{0.4, 0.6}, []mat.Symmetric{mat.NewSymDense(2, []float64{2, 0.9, 0.9, 1}), diag(0.3, 1.5)})),
		"SMoG": must(mogica.NewSMoG(2, []float64{0.5, 0.5, 0}, []float64{0.2, 2, 1})),
		"IMoG": must(mogica.NewIMoGOf(
			mogica.Mixture1D{Weights: []float64{0.3, 0.7}, Means: []float64{-1, 0.8}, Variances: []float64{0.2, 1}},
			mogica.Mixture1D{Weights: []float64{0.2, 0.3, 0.5}, Variances: []float64{0.2, 1, 2}})),
	}
}

// overPlane integrates f over a square about the origin by the trapezoid rule,
// which converges geometrically for smooth functions that vanish at the edge.
func overPlane(half, step float64, f func(x []float64) float64) float64 {
	sum := 0.0
	for u := -half; u <= half; u += step {
		for v := -half; v <= half; v += step {
			sum += f([]float64{u, v})
		}
	}
	return sum * step * step
}

// matchesMoments compares the mean and covariance of draws with the given ones, within five standard errors.
func matchesMoments(t *testing.T, draws *mat.Dense, mean []float64, cov mat.Matrix) {
	t.Helper()
	n, d := draws.Dims()
	products := make([]float64, n)
	for i := range d {
		got, deviation := stat.MeanStdDev(mat.Col(nil, i, draws), nil)
		near(t, "a mean of draws", got, mean[i], 5*deviation/math.Sqrt(float64(n)))
		for j := range i + 1 {
			for k := range products {
				products[k] = (draws.At(k, i) - mean[i]) * (draws.At(k, j) - mean[j])
			}
			got, deviation = stat.MeanStdDev(products, nil)
			near(t, "a covariance of draws", got, cov.At(i, j), 5*deviation/math.Sqrt(float64(n)))
		}
	}
}

func TestPriorsAgainstQuadratureAndDraws(t *testing.T) {
	for name, p := range planePriors() {
		t.Run(name, func(t *testing.T) {
			expect := func(f func(s []float64) float64) float64 {
				return overPlane(12, 0.25, func(s []float64) float64 { return f(s) * math.Exp(p.LogProb(s)) })
			}
			mean, cov := p.Mean(), p.Covariance()
			near(t, "the total probability", expect(func([]float64) float64 { return 1 }), 1, 1e-9)
			for i := range 2 {
				near(t, "the mean", mean[i], expect(func(s []float64) float64 { return s[i] }), 1e-9)
				near(t, "the covariance", cov.At(0, i), expect(func(s []float64) float64 { return (s[0] - mean[0]) * (s[i] - mean[i]) }), 1e-9)
			}
			variance, skewness, kurtosis := p.Marginals()[0].Moments()
			standard := func(s []float64) float64 { return (s[0] - mean[0]) / math.Sqrt(variance) }
			near(t, "the skewness", skewness, expect(func(s []float64) float64 { return math.Pow(standard(s), 3) }), 1e-8)
			near(t, "the kurtosis", kurtosis, expect(func(s []float64) float64 { return math.Pow(standard(s), 4) })-3, 1e-8)
			slice := 0.0
			for u := -12.0; u <= 12; u += 0.1 {
				slice += 0.1 * math.Exp(p.LogProb([]float64{u, 0.7}))
			}
			near(t, "the marginal", math.Exp(p.Marginals()[1].LogProb(0.7)), slice, 1e-9)
			near(t, "the components' density", mixtureLogProb(must(p.Components()), []float64{0.3, -1}), p.LogProb([]float64{0.3, -1}), 1e-12)
			matchesMoments(t, p.Sample(20000, 1), mean, cov)
		})
	}
}

func TestIndependence(t *testing.T) {
	grid := []mat.Symmetric{diag(1, 3), diag(1, 4), diag(2, 3), diag(2, 4)}
	for name, test := range map[string]struct {
		prior mogica.Prior
		want  bool
	}{
		"a product":                  {must(mogica.NewMoG([]float64{0.08, 0.12, 0.32, 0.48}, grid)), true},
		"all variances, not weights": {must(mogica.NewMoG([]float64{0.4, 0.1, 0.1, 0.4}, grid)), false},
		"a missing combination":      {must(mogica.NewMoG([]float64{0.3, 0.3, 0.4, 0}, grid)), false},
		"one source varies":          {must(mogica.NewMoG([]float64{0.3, 0.7}, grid[:2])), true},
		"correlated":                 {must(mogica.NewMoG([]float64{1}, []mat.Symmetric{mat.NewSymDense(2, []float64{1, 0.1, 0.1, 1})})), false},
		"spherical":                  {must(mogica.NewSMoG(3, []float64{0.5, 0.5}, []float64{1, 2})), false},
		"one spherical Gaussian":     {must(mogica.NewSMoG(3, []float64{0.5, 0.5}, []float64{2, 2})), true},
	} {
		if got := test.prior.Independent(); got != test.want {
			t.Errorf("%s: Independent is %v", name, got)
		}
	}
}

func TestPriorsSurviveJSON(t *testing.T) {
	for name, blank := range map[string]mogica.Prior{"MoG": new(mogica.MoG), "SMoG": new(mogica.SMoG), "IMoG": new(mogica.IMoG)} {
		p, s := planePriors()[name], []float64{0.1, 2}
		if err := json.Unmarshal(must(json.Marshal(p)), blank); err != nil || blank.LogProb(s) != p.LogProb(s) || blank.String() != p.String() {
			t.Errorf("%s came back as %v (%v)", name, blank, err)
		}
	}
}

func TestBadPriors(t *testing.T) {
	one := []mat.Symmetric{diag(1, 1), diag(1, 1)}
	_, err := mogica.NewMoG([]float64{0.3, 0.3}, one)
	refused(t, err, "sum to 0.6")
	_, err = mogica.NewMoG([]float64{1.5, -0.5}, one)
	refused(t, err, "weight 1")
	_, err = mogica.NewMoG([]float64{0.5, 0.5}, []mat.Symmetric{diag(1, 1), mat.NewSymDense(2, []float64{1, 2, 2, 1})})
	refused(t, err, "covariance 1 is not positive definite")
	_, err = mogica.NewMoG([]float64{0.5, 0.5}, []mat.Symmetric{diag(1, 1), diag(1)})
	refused(t, err, "must be 2×2")
	_, err = mogica.NewMoG([]float64{1}, []mat.Symmetric{nil})
	refused(t, err, "nil")
	_, err = mogica.NewMoG(nil, nil)
	refused(t, err, "sum to 0")
	_, err = mogica.NewIMoG([][]float64{{1}, {1}}, [][]float64{{1}, {0}})
	refused(t, err, "source 1")
	_, err = mogica.NewSMoG(0, []float64{1}, []float64{1})
	refused(t, err, "dimension")
	_, err = mogica.NewSMoG(2, []float64{1}, []float64{math.NaN()})
	refused(t, err, "NaN")
	_, err = sparsePrior(60).Components()
	refused(t, err, "1.15e+18 terms")
}

func TestPriorsHaveNoDensityAtInfinity(t *testing.T) {
	for name, p := range planePriors() {
		for _, s := range [][]float64{{math.Inf(1), 0}, {math.Inf(-1), math.Inf(-1)}, {1.7e308, -1.7e308}} {
			if got := p.LogProb(s); !math.IsInf(got, -1) {
				t.Errorf("%s: LogProb(%v) = %v", name, s, got)
			}
		}
		if got := p.LogProb([]float64{math.NaN(), 0}); !math.IsNaN(got) {
			t.Errorf("%s: LogProb of NaN = %v", name, got)
		}
	}
}
