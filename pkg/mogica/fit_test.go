package mogica_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"pgregory.net/rapid"

	"github.com/mogica/mogica/pkg/mogica"
	"github.com/mogica/mogica/pkg/mogica/internal/fit"
	"github.com/mogica/mogica/pkg/mogica/internal/synth"
)

// problem returns a random m×d mixing matrix and n samples mixed by it.
func problem(seed, n, m, d int, shapes ...synth.Shape) (a, x *mat.Dense) {
	rng := fit.Rand(uint64(seed), 100*m+d)
	a = synth.Mixing(rng, m, d, 25)
	return a, synth.Mix(synth.Sources(rng, n, d, shapes...), a)
}

func withNoise(x *mat.Dense, deviation float64) *mat.Dense {
	rng := fit.Rand(9, 0)
	x.Apply(func(_, _ int, v float64) float64 { return v + deviation*rng.NormFloat64() }, x)
	return x
}

func TestBlindFitsReachTheOptimumOfTheTrueStart(t *testing.T) {
	for _, size := range [][2]int{{2, 3}, {2, 4}, {3, 5}} {
		for seed := range 4 {
			a, x := problem(seed, 6000, size[0], size[1], synth.Sparse)
			prior := sparsePrior(size[1])
			blind := must(mogica.FitML(t.Context(), x, mogica.Options{Prior: prior}))
			told := must(mogica.FitML(t.Context(), x, mogica.Options{Prior: prior, Start: must(mogica.NewML(a, prior, 0))}))
			near(t, fmt.Sprint(size, " the score"), blind.Status().Score, told.Status().Score, 1e-6)
			near(t, fmt.Sprint(size, " the worst angle"), worstAngle(a, blind.Mixing()), 0, 3)
		}
	}
}

func TestOvercompletePriorsAreLearnedForAnyShape(t *testing.T) {
	for name, shape := range map[string]synth.Shape{"sparse": synth.Sparse, "bimodal": synth.Bimodal, "gamma": synth.Gamma} {
		a, x := problem(1, 10000, 2, 3, shape)
		m := must(mogica.FitML(t.Context(), x, mogica.Options{Sources: 3}))
		near(t, name+": the worst angle", worstAngle(a, m.Mixing()), 0, 4)
		for _, source := range m.Prior().Marginals() {
			near(t, name+": a prior's variance", source.Variance(), 1, 1e-12)
		}
	}
}

func TestUnequalGivenPriorsFindTheirOwnSources(t *testing.T) {
	prior := must(mogica.NewIMoGOf(
		mogica.Mixture1D{Weights: []float64{0.8, 0.2}, Variances: []float64{1, 400}},
		mogica.Mixture1D{Weights: []float64{0.7, 0.3}, Means: []float64{-0.3, 0.7}, Variances: []float64{0.01, 0.05}},
		mogica.Mixture1D{Weights: []float64{0.4, 0.6}, Variances: []float64{0.01, 1}}))
	for seed := range 4 {
		a := synth.Mixing(fit.Rand(uint64(seed), 0), 2, 3, 30)
		a.Apply(func(_, j int, v float64) float64 { return v / math.Sqrt(prior.Marginals()[j].Variance()) }, a)
		truth := must(mogica.NewML(a, prior, 0))
		x := truth.Sample(5000, 1)
		blind := must(mogica.FitML(t.Context(), x, mogica.Options{Prior: prior}))
		told := must(mogica.FitML(t.Context(), x, mogica.Options{Prior: prior, Start: truth}))
		near(t, "the score", blind.Status().Score, told.Status().Score, 1e-6)
	}
}

// sphericalQuadrature returns points and weights that stand for infinitely many
// draws from the two-dimensional SMoG with weights ½, ½ and variances 1 and small.
func sphericalQuadrature(small float64) (*mat.Dense, []float64) {
	var points, weights []float64
	const step, spokes = 0.04, 7
	for logRadius := -9.0; logRadius < 2.2; logRadius += step {
		radius := math.Exp(logRadius)
		mass := radius * radius * (math.Exp(-radius*radius/2) + math.Exp(-radius*radius/(2*small))/small)
		for k := range spokes {
			sin, cos := math.Sincos(2 * math.Pi * float64(k) / spokes)
			points, weights = append(points, radius*cos, radius*sin), append(weights, 1e4*mass)
		}
	}
	return mat.NewDense(len(weights), 2, points), weights
}

// The inflations are reference values, computed independently of this library.
func TestTheEBMsBiasWithInfiniteData(t *testing.T) {
	for small, inflations := range map[float64][]float64{
		0.5:  {1, 1.06125, 1.12554, 1.24774, 1.49781},
		0.1:  {1, 1.53011, 2.90919, 4.83703, 5.49997},
		0.01: {1, 1.15365, 46.03258, 49.99011, 50.5},
	} {
		x, weights := sphericalQuadrature(small)
		for i, sources := range []int{2, 3, 4, 6, 22} {
			prior := must(mogica.NewSMoG(sources, []float64{0.5, 0.5}, []float64{1, small}))
			m := must(mogica.FitEBM(t.Context(), x, mogica.Options{Prior: prior, Weights: weights}))
			near(t, fmt.Sprintf("the inflation at σ² = %g, D = %d", small, sources), must(m.Components())[0].Cov.Trace()/2, inflations[i], 1e-4*inflations[i])
		}
	}
}

func TestAWaveOfEachKindComesApart(t *testing.T) {
	s := mat.NewDense(4000, 3, nil)
	for i := range 4000 {
		time := float64(i) / 200
		s.SetRow(i, []float64{math.Sin(2 * time), math.Copysign(1, math.Sin(3*time)), math.Mod(time*1.13, 1)})
	}
	x := synth.Mix(s, synth.Mixing(fit.Rand(1, 0), 3, 3, 20))
	ml, ebm := must(mogica.FitML(t.Context(), x, mogica.Options{})), must(mogica.FitEBM(t.Context(), x, mogica.Options{}))
	sources := must(ml.Sources(x))
	if sdr := must(mogica.SDR(s, sources)); floats.Min(sdr) < 30 {
		t.Errorf("SDR %.1f dB", sdr)
	}
	if !mat.EqualApprox(sources, must(ebm.Sources(x)), 1e-9) {
		t.Error("ML and the EBM disagree on a square problem")
	}
	for i := range 3 {
		near(t, "a source's variance", stat.PopVariance(mat.Col(nil, i, sources), nil), 1, 1e-9)
	}
}

func TestOrderAndSignFollowTheRule(t *testing.T) {
	for _, d := range []int{3, 4} {
		_, x := problem(2, 5000, 3, d, synth.Sparse)
		loadings := must(mogica.FitML(t.Context(), x, mogica.Options{Sources: d})).Mixing()
		loadings.Apply(func(j, _ int, v float64) float64 { return v / stat.PopStdDev(mat.Col(nil, j, x), nil) }, loadings)
		for i, before := 0, math.Inf(1); i < d; i++ {
			column := mat.Col(nil, i, loadings)
			if floats.Norm(column, 2) > before || floats.Max(column) < -floats.Min(column) {
				t.Errorf("source %d breaks the rule:\n%.3f", i, mat.Formatted(loadings))
			}
			before = floats.Norm(column, 2)
		}
	}
}

func TestFitsFollowShiftsAndLinearMaps(t *testing.T) {
	cases := rapid.Custom(func(t *rapid.T) [3]int {
		return [3]int{rapid.IntRange(0, 1e6).Draw(t, "seed"), rapid.IntRange(2, 3).Draw(t, "channels"), rapid.IntRange(0, 1).Draw(t, "extra")}
	})
	for example := range 8 {
		c := cases.Example(example)
		m, d := c[1], c[1]+c[2]
		_, x := problem(c[0], 4000, m, d, synth.Sparse)
		rng := fit.Rand(uint64(c[0]), 1)
		b, shift := synth.Mixing(rng, m, m, 5), synth.Sources(rng, 1, m, synth.Gaussian).RawRowView(0)
		y := synth.Mix(x, b)
		y.Apply(func(_, j int, v float64) float64 { return v + 100*shift[j] }, y)
		before, after := must(mogica.FitML(t.Context(), x, mogica.Options{Sources: d})), must(mogica.FitML(t.Context(), y, mogica.Options{Sources: d}))
		logDet, _ := mat.LogDet(b)
		near(t, fmt.Sprint(c, " the score"), after.Status().Score, before.Status().Score-logDet, 1e-4)
		if sdr := must(mogica.SDR(must(before.Sources(x)), must(after.Sources(y)))); floats.Min(sdr) < 50 {
			t.Errorf("%v: the sources agree only to %.0f dB", c, sdr)
		}
	}
}

func TestFewerSourcesThanChannels(t *testing.T) {
	a, x := problem(1, 8000, 7, 3, synth.Laplace, synth.Uniform)
	m := must(mogica.FitML(t.Context(), withNoise(x, 0.1), mogica.Options{Sources: 3, LearnNoise: true}))
	near(t, "the worst angle", worstAngle(a, m.Mixing()), 0, 3)
	near(t, "the noise variance", m.NoiseVariance(), 0.01, 0.0005)
}

func TestNoiseGivenOrLearned(t *testing.T) {
	a, x := problem(1, 20000, 2, 3, synth.Sparse)
	withNoise(x, 0.2)
	for _, o := range []mogica.Options{{NoiseVariance: 0.04}, {LearnNoise: true}} {
		o.Prior = sparsePrior(3)
		m := must(mogica.FitML(t.Context(), x, o))
		near(t, "the worst angle", worstAngle(a, m.Mixing()), 0, 3)
		near(t, "the noise variance", m.NoiseVariance(), 0.04, 0.004)
	}
}

func TestHeldParametersStayExact(t *testing.T) {
	for _, d := range []int{3, 4} {
		a, x := problem(3, 4000, 3, d, synth.Sparse)
		guess := withNoise(mat.DenseCopyOf(a), 0.05)
		guess.SetCol(1, mat.Col(nil, 1, a))
		start := must(mogica.NewML(guess, sparsePrior(d), 0))
		for _, holdPrior := range []bool{true, false} {
			m := must(mogica.FitML(t.Context(), x, mogica.Options{Start: start, Hold: mogica.Hold{Sources: []int{1}, Mean: true, Prior: holdPrior}}))
			if !mat.Equal(m.Mixing().ColView(1), a.ColView(1)) || floats.Norm(m.Mean(), 1) != 0 || (m.Prior() == start.Prior()) != holdPrior {
				t.Errorf("a held parameter moved:\n%v", m)
			}
			near(t, "the status's score", m.Status().Score, must(m.Score(x)), 1e-9)
			near(t, "the worst angle", worstAngle(a, m.Mixing()), 0, 2)
			if !slices.IsSorted(m.Status().Trace) || m.Status().Trace[0] < must(start.Score(x)) {
				t.Errorf("the likelihood fell: %v", m.Status().Trace)
			}
		}
	}
}

func TestAWarmStartStaysPut(t *testing.T) {
	for _, d := range []int{2, 3} {
		_, x := problem(4, 4000, 2, d, synth.Sparse)
		first := must(mogica.FitML(t.Context(), x, mogica.Options{Sources: d}))
		again := must(mogica.FitML(t.Context(), x, mogica.Options{Start: first}))
		if !mat.EqualApprox(again.Mixing(), first.Mixing(), 1e-3) {
			t.Errorf("the mixing matrix moved from %v to %v", first.Mixing(), again.Mixing())
		}
	}
}

func TestGaussianSourcesAreNamed(t *testing.T) {
	_, x := problem(1, 5000, 4, 4, synth.Laplace, synth.Gaussian, synth.Uniform, synth.Gaussian)
	m := must(mogica.FitML(t.Context(), x, mogica.Options{}))
	if len(m.Unidentified()) != 2 || !strings.Contains(m.String(), "not identified") {
		t.Errorf("the summary is\n%v", m)
	}
}

func TestBadOptions(t *testing.T) {
	a, x := problem(1, 200, 2, 3, synth.Sparse)
	start := must(mogica.NewML(a, sparsePrior(3), 0))
	for words, o := range map[string]mogica.Options{
		"Sources is -1":       {Sources: -1},
		"the prior has 3":     {Sources: 4, Prior: sparsePrior(3)},
		"MaxIter":             {MaxIter: -1},
		"needs a Start":       {Hold: mogica.Hold{Prior: true}},
		"Hold.Sources lists":  {Start: start, Hold: mogica.Hold{Sources: []int{3}}},
		"Start has":           {Start: start, Sources: 2},
		"too many to sum":     {Prior: sparsePrior(40), Method: mogica.ExactSum},
		"factorised method":   {Sources: 3, Method: mogica.Factorised},
		"not one for this":    {Method: mogica.Sampling},
		"noise variance is -": {NoiseVariance: -1},
	} {
		_, err := mogica.FitML(t.Context(), x, o)
		refused(t, err, words)
	}
	_, err := mogica.FitEBM(t.Context(), x, mogica.Options{LearnNoise: true})
	refused(t, err, "no noise")
}

func TestSelectSourcesFindsTheTrueNumber(t *testing.T) {
	_, fewer := problem(1, 4000, 6, 3, synth.Laplace, synth.Uniform)
	_, square := problem(1, 4000, 2, 2, synth.Sparse)
	_, more := problem(1, 4000, 2, 3, synth.Sparse)
	for _, test := range []struct {
		x    *mat.Dense
		want int
	}{{withNoise(fewer, 0.1), 3}, {square, 2}, {more, 3}} {
		for _, heldOut := range []bool{false, true} {
			best, table, err := mogica.SelectSources(t.Context(), test.x, mogica.SelectOptions{HeldOut: heldOut})
			if err != nil {
				t.Fatal(err)
			}
			if _, d := best.Dims(); d != test.want || !table[d-1].Chosen {
				t.Errorf("held out %v: chose %d, want %d: %+v", heldOut, d, test.want, table)
			}
		}
	}
}

// With two channels a direction's error is one normal variable, so 1.96 standard errors cover 95% of fits.
func TestDirectionErrorsCover(t *testing.T) {
	for name, o := range map[string]mogica.Options{"square": {Sources: 2}, "given": {Sources: 3, Prior: sparsePrior(3)}, "learned": {Sources: 3}} {
		var covered, sum, count float64
		for seed := range 60 {
			a, x := problem(seed, 3000, 2, o.Sources, synth.Sparse)
			o.Starts = 3
			m := must(mogica.FitML(t.Context(), x, o))
			errs := must(m.DirectionErrors(t.Context(), x, nil))
			for i, angle := range must(mogica.ColumnAngles(m.Mixing(), a)) {
				if count, sum = count+1, sum+angle*angle/(errs[i]*errs[i]); angle < 1.96*errs[i] {
					covered++
				}
			}
		}
		near(t, name+": the coverage", covered/count, 0.95, 3*math.Sqrt(0.95*0.05/count))
		near(t, name+": the mean squared ratio", sum/count, 1, 3*math.Sqrt(2/count))
	}
}

func TestSelectSourcesRefusesApproximateScores(t *testing.T) {
	_, x := problem(1, 500, 4, 4, synth.Sparse)
	_, _, err := mogica.SelectSources(t.Context(), x, mogica.SelectOptions{Candidates: []int{4, 20}})
	refused(t, err, "only approximate")
}

func TestRowsOfWeightZeroMayBeTheMajority(t *testing.T) {
	_, x := problem(1, 100000, 2, 3, synth.Sparse)
	weights := slices.Concat(slices.Repeat([]float64{1}, 1000), make([]float64, 99000))
	weighted := must(mogica.FitML(t.Context(), x, mogica.Options{Sources: 3, Weights: weights}))
	alone := must(mogica.FitML(t.Context(), x.Slice(0, 1000, 0, 2), mogica.Options{Sources: 3}))
	near(t, "the score", weighted.Status().Score, alone.Status().Score, 1e-6)
}

func TestAGivenPriorNeedNotHaveMeanZero(t *testing.T) {
	source := mogica.Mixture1D{Weights: []float64{0.7, 0.3}, Means: []float64{3, 7}, Variances: []float64{0.2, 1}}
	prior := must(mogica.NewIMoGOf(source, source, source))
	for _, test := range []struct {
		channels int
		o        mogica.Options
	}{{3, mogica.Options{}}, {3, mogica.Options{NoiseVariance: 0.05}}, {2, mogica.Options{}}, {3, mogica.Options{NoiseVariance: 0.05, Method: mogica.MeanField}}} {
		a := synth.Mixing(fit.Rand(1, 0), test.channels, 3, 30)
		truth := must(mogica.NewML(a, prior, test.o.NoiseVariance))
		x := truth.Sample(4000, 1)
		test.o.Prior = prior
		m := must(mogica.FitML(t.Context(), x, test.o))
		near(t, "the score", must(m.Score(x)), must(truth.Score(x)), 0.02)
		near(t, "the status's score", m.Status().Score, must(m.Score(x)), 1e-8)
		near(t, "the worst angle", worstAngle(a, m.Mixing()), 0, 2)
		if _, err := mogica.FitEBM(t.Context(), x, mogica.Options{Prior: prior}); test.channels < 3 {
			refused(t, err, "Hold.Mean")
		}
	}
}

// The sources' sizes spread over seven decades, so a few loud samples drag the mean off the peak.
func TestVeryHeavyTailsKeepTheirLoudSamples(t *testing.T) {
	for seed := range 3 {
		rng := fit.Rand(uint64(seed), 7)
		s, a := synth.Sources(rng, 3000, 3, synth.Gaussian), synth.Mixing(rng, 2, 3, 40)
		s.Apply(func(_, _ int, v float64) float64 {
			u := rng.Float64()
			return v * math.Exp(8*u*u*u-8*math.Pow(rng.Float64(), 0.3))
		}, s)
		x := synth.Mix(s, a)
		m := must(mogica.FitML(t.Context(), x, mogica.Options{Sources: 3}))
		if sdr := must(mogica.SDR(s, must(m.Sources(x)))); floats.Min(sdr) < 10 {
			t.Errorf("the sources come back at %.1f dB", sdr)
		}
		near(t, "the status's score", m.Status().Score, must(m.Score(x)), 1e-6)
	}
}
