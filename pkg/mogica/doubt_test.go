package mogica_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/pkg/mogica"
	"github.com/mogica/mogica/pkg/mogica/internal/fit"
	"github.com/mogica/mogica/pkg/mogica/internal/synth"
)

// switching is a source that changes between two levels every 15 rows or so. It keeps its state, so it serves one column.
func switching() synth.Shape {
	level := 1.0
	return func(rng *rand.Rand, _ int) float64 {
		if rng.IntN(15) == 0 {
			level = -level
		}
		return level + 0.15*rng.NormFloat64()
	}
}

func TestAMovingBaselineIsNotTakenForASource(t *testing.T) {
	const n = 3000
	for name, baseline := range map[string]func(u float64) float64{
		"a ramp": func(u float64) float64 { return 5 * u },
		"a step": func(u float64) float64 { return 2 * math.Floor(u+0.6) },
	} {
		var right int
		for seed := range uint64(8) {
			x, a := timeSeries(seed, n, sinusoid(0.031), sinusoid(0.0743), autoregressive(0.5, synth.Laplace))
			x.Apply(func(row, j int, v float64) float64 { return v + []float64{1, -2, 0.5}[j]*baseline(float64(row)/n) }, x)
			if model, angles := fitAngles(t, x, a, mogica.Options{}); slices.Max(angles) < 5 && strings.Contains(model.String(), "baseline") {
				if right++; right == 1 {
					checkRemembersTime(t, model, x)
				}
			}
		}
		if right < 7 {
			t.Errorf("%s: %d of 8 fits remove it and are within 5°", name, right)
		}
	}
}

func TestASlowSourceIsNotTakenForABaseline(t *testing.T) {
	for seed := range uint64(8) {
		x, a := timeSeries(seed, 3000, sinusoid(0.0007), synth.Laplace, sinusoid(0.0743))
		if model, angles := fitAngles(t, withNoise(x, 0.01), a, mogica.Options{}); slices.Max(angles) > 5 {
			t.Errorf("seed %d: angles %.2g\n%v", seed, angles, model)
		}
	}
}

func TestFitsThatTheDataCannotDecideAreRightOrInDoubt(t *testing.T) {
	const seeds = 20
	for name, record := range map[string]func(seed uint64) (x, a *mat.Dense){
		"a few switches": func(seed uint64) (x, a *mat.Dense) {
			return timeSeries(seed, 60, switching(), switching(), switching(), switching())
		},
		"too smooth to predict exactly": func(seed uint64) (x, a *mat.Dense) {
			x, a = timeSeries(seed, 3000, synth.Laplace, synth.Laplace, synth.Laplace)
			for range 4 {
				throughPole(x, 0.9)
			}
			return x, a
		},
		"one spectrum, with a noisy channel": func(seed uint64) (x, a *mat.Dense) {
			x, a = timeSeries(seed, 3000, withPoles(synth.Gaussian, 0.95, 0.95)...)
			rng := fit.Rand(seed, 1)
			x.Apply(func(_, j int, v float64) float64 { return v + 0.25*float64(j)*rng.NormFloat64() }, x)
			return x, a
		},
	} {
		var wrong int
		for seed := range uint64(seeds) {
			x, a := record(seed)
			if model, angles := fitAngles(t, x, a, mogica.Options{}); confidentlyWrong(t, model, x, angles) {
				wrong++
			}
		}
		if wrong > seeds/10 {
			t.Errorf("%s: %d of %d fits are wrong with no doubt raised", name, wrong, seeds)
		}
	}
}

func TestADirectionThatRestsOnOneEventIsInDoubt(t *testing.T) {
	event := func(rng *rand.Rand, row int) float64 {
		return 0.05*rng.NormFloat64() + 20*math.Exp(-math.Abs(float64(row-205)))
	}
	x, _ := timeSeries(0, 1000, event, synth.Laplace, synth.Uniform)
	if model := must(mogica.FitML(t.Context(), x, mogica.Options{KeepAll: true})); len(model.Unidentified()) != 1 {
		t.Errorf("want one source in doubt:\n%v", model)
	}
}

func TestErrorsGrowWhenDistortionLeavesTheSourcesDependent(t *testing.T) {
	stated := func(x *mat.Dense) float64 {
		return slices.Min(must(must(mogica.FitML(t.Context(), x, mogica.Options{})).DirectionErrors(t.Context(), x, nil)))
	}
	var clean, saturated float64
	for seed := range uint64(10) {
		x, _ := timeSeries(seed, 5000, switching(), switching(), switching())
		clean += stated(x)
		x.Apply(func(_, _ int, v float64) float64 { return 3 * math.Tanh(v/3) }, x)
		saturated += stated(x)
	}
	if saturated < 1.3*clean {
		t.Errorf("the least stated errors sum to %.2g°, and to %.2g° without saturation", saturated, clean)
	}
}

// The innovations of such a recording are far smaller than the noise that the separate filters allow for.
func TestOversampledSourcesAreIdentified(t *testing.T) {
	for seed := range uint64(4) {
		x, a := timeSeries(seed, 5000, synth.Sparse, synth.Sparse, synth.Sparse)
		for range 3 {
			throughPole(x, 0.8)
		}
		if model, angles := fitAngles(t, x, a, mogica.Options{}); slices.Max(angles) > 3 || len(model.Unidentified()) > 0 {
			t.Errorf("seed %d: angles %.2g\n%v", seed, angles, model)
		}
	}
}
