package mogica_test

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/pkg/mogica"
	"github.com/mogica/mogica/pkg/mogica/internal/fit"
	"github.com/mogica/mogica/pkg/mogica/internal/synth"
)

// autoregressive is a source of about unit variance with one pole. It keeps its state, so it serves one column.
func autoregressive(pole float64, innovation synth.Shape) synth.Shape {
	var state float64
	return func(rng *rand.Rand, t int) float64 {
		if t == 0 {
			state = rng.NormFloat64()
		}
		state = pole*state + math.Sqrt(1-pole*pole)*innovation(rng, t)
		return state
	}
}

// sinusoid has unit variance, and a phase that is drawn at the first row.
func sinusoid(cyclesPerRow float64) synth.Shape {
	var phase float64
	return func(rng *rand.Rand, t int) float64 {
		if t == 0 {
			phase = rng.Float64()
		}
		return math.Sqrt2 * math.Sin(2*math.Pi*(cyclesPerRow*float64(t)+phase))
	}
}

func withPoles(innovation synth.Shape, poles ...float64) (shapes []synth.Shape) {
	for _, pole := range poles {
		shapes = append(shapes, autoregressive(pole, innovation))
	}
	return shapes
}

// timeSeries mixes one source of each shape.
func timeSeries(seed uint64, n int, shapes ...synth.Shape) (x, a *mat.Dense) {
	rng, d := fit.Rand(seed, 0), len(shapes)
	a = synth.Mixing(rng, d, d, 40)
	return synth.Mix(synth.Sources(rng, n, d, shapes...), a), a
}

// fitAngles returns the model, and the error of each of its columns in degrees.
func fitAngles(t *testing.T, x, a *mat.Dense, o mogica.Options) (*mogica.ML, []float64) {
	t.Helper()
	model, err := mogica.FitML(t.Context(), x, o)
	if err != nil {
		t.Fatal(err)
	}
	angles, err := mogica.ColumnAngles(model.Mixing(), a)
	if err != nil {
		t.Fatal(err)
	}
	return model, angles
}

func TestTimeSeparatesWhatSingleRowsCannot(t *testing.T) {
	const seeds = 7
	for name, c := range map[string]struct {
		n      int
		shapes []synth.Shape
		noise  float64
		median float64 // of the worst column's error
	}{
		"harmonics":        {10000, []synth.Shape{sinusoid(0.008), sinusoid(0.016), sinusoid(0.024)}, 0, 0.1},
		"noisy harmonics":  {10000, []synth.Shape{sinusoid(0.008), sinusoid(0.016), sinusoid(0.024)}, 0.05, 1.5},
		"mains":            {10000, []synth.Shape{sinusoid(0.05), sinusoid(0.15), synth.Laplace, synth.Laplace}, 0, 1.5},
		"one spectrum":     {5000, withPoles(synth.Laplace, 0.95, 0.95, 0.95), 0, 3},
		"distinct spectra": {5000, withPoles(synth.Gaussian, 0.99, 0.9, 0.5), 0, 5},
		"long":             {50000, withPoles(synth.Gaussian, 0.95, 0.5), 0, 1},
	} {
		var worst []float64
		var covered, directions int
		for seed := range uint64(seeds) {
			x, a := timeSeries(seed, c.n, c.shapes...)
			rng := fit.Rand(seed, 1)
			x.Apply(func(_, _ int, v float64) float64 { return v + c.noise*rng.NormFloat64() }, x)
			model, angles := fitAngles(t, x, a, mogica.Options{})
			stated, err := model.DirectionErrors(t.Context(), x, nil)
			if err != nil || len(model.Unidentified()) > 0 {
				t.Fatalf("%s, seed %d: error %v; %v", name, seed, err, model)
			}
			for i, angle := range angles {
				if directions++; angle < max(3*stated[i], 0.01) {
					covered++
				}
			}
			worst = append(worst, slices.Max(angles))
		}
		// Below a degree, a leak does not show across lags, and the fit of single rows stands.
		if slices.Sort(worst); worst[seeds/2] > c.median || worst[seeds-1] > max(4*c.median, 1) || 10*covered < 9*directions {
			t.Errorf("%s: worst angles %.2g; %d of %d are within three stated errors", name, worst, covered, directions)
		}
	}
}

func TestSlowGaussianSourcesOfOneSpectrumAreNotIdentified(t *testing.T) {
	for seed := range uint64(5) {
		x, a := timeSeries(seed, 5000, withPoles(synth.Gaussian, 0.99, 0.99, 0.99)...)
		for _, time := range []mogica.Time{mogica.TimeAutomatic, mogica.TimeAlways} {
			if model, _ := fitAngles(t, x, a, mogica.Options{Time: time}); len(model.Unidentified()) != 3 {
				t.Errorf("seed %d, option %d: %v", seed, time, model)
			}
		}
	}
}

// Single rows leave harmonics several degrees off, and must not win for the white sources beside them.
func TestHarmonicsBesideWhiteSourcesUseTime(t *testing.T) {
	for seed := range uint64(30) {
		x, a := timeSeries(100+seed, 10000, sinusoid(0.05), sinusoid(0.15), synth.Laplace, synth.Laplace)
		if model, angles := fitAngles(t, x, a, mogica.Options{}); !model.UsedTime() && slices.Max(angles) > 3 {
			t.Errorf("seed %d: single rows are kept, with angles %.2g", seed, angles)
		}
	}
}

func TestTimeSeesThroughDrift(t *testing.T) {
	const n = 5000
	for name, drift := range map[string]func(size float64) synth.Shape{
		"a random walk": func(float64) synth.Shape { return autoregressive(0.9995, synth.Gaussian) },
		"settling": func(size float64) synth.Shape {
			return func(_ *rand.Rand, t int) float64 { return 3 * size * math.Exp(-3*float64(t)/n) }
		},
		"a step": func(size float64) synth.Shape {
			return func(_ *rand.Rand, t int) float64 { return 2 * size * float64(2*t/n) }
		},
	} {
		var worst []float64
		for seed := range uint64(7) {
			x, a := timeSeries(seed, n, synth.Laplace, synth.Laplace, synth.Laplace)
			x.Add(x, synth.Sources(fit.Rand(seed, 1), n, 3, drift(1), drift(-2), drift(0.5)))
			_, angles := fitAngles(t, x, a, mogica.Options{})
			worst = append(worst, slices.Max(angles))
		}
		if slices.Sort(worst); worst[len(worst)/2] > 5 || slices.Max(worst) > 15 {
			t.Errorf("%s: worst angles %.2g", name, worst)
		}
	}
}

// confidentlyWrong reports whether a trusted direction is off by over 10° and three stated errors.
func confidentlyWrong(t *testing.T, model *mogica.ML, x *mat.Dense, angles []float64) bool {
	stated := must(model.DirectionErrors(t.Context(), x, nil))
	return slices.ContainsFunc(model.Verdict().Trusted, func(i int) bool { return angles[i] > max(10, 3*stated[i]) })
}

func TestHumOrANoisyChannelLeavesSlowSourcesRightOrInDoubt(t *testing.T) {
	const n, seeds = 4000, 20
	for name, added := range map[string]func(rng *rand.Rand, row, j int) float64{
		"hum": func(_ *rand.Rand, row, j int) float64 {
			return 0.08 * float64(j+1) * math.Sin(1.2*float64(row)+0.4*float64(j))
		},
		"a noisy channel": func(rng *rand.Rand, _, j int) float64 { return 0.4 * float64(j/2) * rng.NormFloat64() },
	} {
		var wrong, better int
		for seed := range uint64(seeds) {
			x, a := timeSeries(seed, n, withPoles(synth.Laplace, 0.9, 0.7, 0.9)...)
			rng := fit.Rand(seed, 1)
			x.Apply(func(row, j int, v float64) float64 { return v + added(rng, row, j) }, x)
			model, angles := fitAngles(t, x, a, mogica.Options{})
			if confidentlyWrong(t, model, x, angles) {
				wrong++
				t.Logf("%s, seed %d: angles %.2g, stated %.2g, time %v", name, seed, angles, must(model.DirectionErrors(t.Context(), x, nil)), model.UsedTime())
			}
			if _, single := fitAngles(t, x, a, mogica.Options{Time: mogica.TimeNever}); slices.Max(angles) < slices.Max(single) {
				better++
			}
		}
		if wrong > 1 || better < seeds/3 {
			t.Errorf("%s: of %d fits, %d are wrong with no doubt raised, and %d are better than without time", name, seeds, wrong, better)
		}
	}
}

func TestRowsThatAreLoudTogetherDoNotDecideTheFit(t *testing.T) {
	const n = 6000
	for name, change := range map[string]func(rng *rand.Rand, row int, v float64) float64{
		"a change of gain": func(_ *rand.Rand, row int, v float64) float64 { return v * float64(1+2*(row/4000)) },
		"bursts": func(rng *rand.Rand, row int, v float64) float64 {
			return v + 15*float64(row%3000/2940)*rng.NormFloat64()
		},
	} {
		for seed := range uint64(6) {
			x, a := timeSeries(seed, n, synth.Uniform, synth.Uniform, synth.Laplace)
			rng := fit.Rand(seed, 1)
			x.Apply(func(row, _ int, v float64) float64 { return change(rng, row, v) }, x)
			model, angles := fitAngles(t, x, a, mogica.Options{})
			if stated := must(model.DirectionErrors(t.Context(), x, nil)); slices.Max(angles) > 5 || slices.Max(stated) > 5 {
				t.Errorf("%s, seed %d: angles %.2g, stated %.2g", name, seed, angles, stated)
			}
		}
	}
}

func TestSortingSlowGaussianSourcesDoesNotIdentifyThem(t *testing.T) {
	for seed := range uint64(8) {
		x, a := timeSeries(seed, 4000, withPoles(synth.Gaussian, 0.98, 0.98, 0.98, 0.98)...)
		order := make([]int, 4000)
		floats.Argsort(mat.Col(nil, 0, x), order)
		x.PermuteRows(order, false)
		if model, angles := fitAngles(t, x, a, mogica.Options{}); confidentlyWrong(t, model, x, angles) {
			t.Errorf("seed %d: angles %.2g; %v", seed, angles, model)
		}
	}
}

func TestReadingsThatAreHeldCountOnce(t *testing.T) {
	for seed := range uint64(4) {
		x, a := timeSeries(seed, 2500, withPoles(synth.Gaussian, 0.9, 0.5, -0.3)...)
		held := mat.NewDense(10_000, 3, nil)
		held.Apply(func(row, j int, _ float64) float64 { return x.At(row/4, j) }, held)
		model, angles := fitAngles(t, held, a, mogica.Options{})
		for i, stated := range must(model.DirectionErrors(t.Context(), held, nil)) {
			if angles[i] > 4*stated || stated > 15 {
				t.Errorf("seed %d: direction %d is %.2g° off, with a stated error of %.2g°", seed, i, angles[i], stated)
			}
		}
	}
}

func TestTimeIsLeftAloneWhereItCannotHelp(t *testing.T) {
	sortedBy := func(noise float64) func(*mat.Dense, *rand.Rand) {
		return func(x *mat.Dense, rng *rand.Rand) {
			keys := mat.Col(nil, 0, x)
			for row := range keys {
				keys[row] += noise * rng.NormFloat64()
			}
			order := make([]int, len(keys))
			floats.Argsort(keys, order)
			x.PermuteRows(order, false)
		}
	}
	independent := []synth.Shape{synth.Laplace, synth.Uniform, synth.Gamma}
	for name, c := range map[string]struct {
		shapes []synth.Shape
		change func(*mat.Dense, *rand.Rand)
	}{
		"independent rows":          {independent, func(*mat.Dense, *rand.Rand) {}},
		"unrelated sinusoids":       {[]synth.Shape{sinusoid(0.01234), sinusoid(0.0771), sinusoid(0.1419)}, func(*mat.Dense, *rand.Rand) {}},
		"sorted":                    {independent, sortedBy(0)},
		"sorted by a hidden column": {independent, sortedBy(0.2)},
		"an echo": {withPoles(synth.Sparse, 0.5, 0.3, 0.6), func(x *mat.Dense, _ *rand.Rand) {
			for row := 2; row < x.RawMatrix().Rows; row++ {
				x.Set(row, 0, x.At(row, 0)+0.4*x.At(row-2, 1))
			}
		}},
	} {
		for seed := range uint64(5) {
			x, a := timeSeries(seed, 4000, c.shapes...)
			c.change(x, fit.Rand(seed, 1))
			model, _ := fitAngles(t, x, a, mogica.Options{})
			single, _ := fitAngles(t, x, a, mogica.Options{Time: mogica.TimeNever})
			if model.UsedTime() || !mat.Equal(model.Mixing(), single.Mixing()) {
				t.Errorf("%s, seed %d: %v", name, seed, model)
			}
		}
	}
}

// checkRemembersTime checks that a model which used time has the same errors and summary after it is saved.
func checkRemembersTime(t *testing.T, model *mogica.ML, x *mat.Dense) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "model.json")
	if err := model.Save(path); err != nil {
		t.Fatal(err)
	}
	loaded, err := mogica.LoadML(path)
	if err != nil {
		t.Fatal(err)
	}
	before, _ := model.DirectionErrors(t.Context(), x, nil)
	after, err := loaded.DirectionErrors(t.Context(), x, nil)
	if err != nil || !loaded.UsedTime() || loaded.String() != model.String() || !floats.EqualApprox(before, after, 1e-6) {
		t.Errorf("error %v; the errors were %v, and are %v", err, before, after)
	}
}

func TestAModelThatUsedTimeDescribesSingleRowsAndRemembers(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	x, a := timeSeries(0, 5000, withPoles(synth.Gaussian, 0.95, 0.7, 0)...)
	model, _ := fitAngles(t, x, a, mogica.Options{})
	score, err := model.Score(x)
	if err != nil || math.Abs(score-model.Status().Score) > 1e-9 || !strings.Contains(model.String(), "order of the rows") {
		t.Errorf("score %v, error %v; %v", score, err, model)
	}
	if single, _ := fitAngles(t, x, a, mogica.Options{Time: mogica.TimeNever}); single.UsedTime() || math.Abs(single.Status().Score-score) > 0.02 {
		t.Errorf("score %v, and without time %v", score, single)
	}

	checkRemembersTime(t, model, x)

	runtime.GOMAXPROCS(8)
	if again, _ := fitAngles(t, x, a, mogica.Options{}); !mat.Equal(again.Mixing(), model.Mixing()) {
		t.Error("the fit depends on the number of threads")
	}
	if warm, _ := fitAngles(t, x, a, mogica.Options{Start: model}); !mat.EqualApprox(warm.Mixing(), model.Mixing(), 0.01) {
		t.Errorf("a warm start moved from %.3g to %.3g", model.Mixing().RawMatrix().Data, warm.Mixing().RawMatrix().Data)
	}
}

func TestRowsOfWeightZeroBreakTheSeries(t *testing.T) {
	x, a := timeSeries(0, 5000, withPoles(synth.Laplace, 0.95, 0.95, 0.95)...)
	weights := slices.Repeat([]float64{1}, 5000)
	for row := 50; row < 5000; row += 100 {
		x.SetRow(row, []float64{3, -3, 3})
		weights[row] = 0
	}
	if _, angles := fitAngles(t, x, a, mogica.Options{Weights: weights}); slices.Max(angles) > 5 {
		t.Errorf("angles %.2g", angles)
	}
}

func TestAGapBreaksTheSeriesEvenIfItHoldsMostRows(t *testing.T) {
	const n = 5000
	weights := slices.Repeat([]float64{1}, n)
	clear(weights[1000:4000])
	for seed := range uint64(8) {
		x, a := timeSeries(seed, n, synth.Laplace, synth.Laplace, synth.Laplace)
		x.Apply(func(row, j int, v float64) float64 { return v + []float64{1, -2, 0.5}[j]*10*float64(row)/n }, x)
		if _, angles := fitAngles(t, x, a, mogica.Options{Weights: weights}); slices.Max(angles) > 10 {
			t.Errorf("seed %d: angles %.2g", seed, angles)
		}
	}
}

func TestTimeOptionsThatCannotBeMet(t *testing.T) {
	x, _ := timeSeries(0, 1000, synth.Laplace, synth.Uniform)
	for want, c := range map[string]struct {
		x mat.Matrix
		o mogica.Options
	}{
		"option Time is 7":  {x, mogica.Options{Time: 7}},
		"needs a noiseless": {x, mogica.Options{Time: mogica.TimeAlways, Sources: 3}},
		"needs 100 rows":    {x.Slice(0, 12, 0, 2), mogica.Options{Time: mogica.TimeAlways}},
	} {
		if _, err := mogica.FitML(t.Context(), c.x, c.o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error %v, want %q", err, want)
		}
	}
}

func TestAFitThatIsCancelledBeforeItUsesTimeSaysSo(t *testing.T) {
	x, _ := timeSeries(0, 5000, withPoles(synth.Laplace, 0.95, 0.9)...)
	steps, stop := 0, 0
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	o := mogica.Options{Time: mogica.TimeNever, Progress: func(mogica.Progress) {
		if steps++; steps == stop {
			cancel()
		}
	}}
	if _, err := mogica.FitML(ctx, x, o); err != nil {
		t.Fatal(err)
	}
	steps, stop, o.Time = 0, steps, mogica.TimeAutomatic
	if model, err := mogica.FitML(ctx, x, o); model == nil || !errors.Is(err, context.Canceled) {
		t.Errorf("error %v; %v", err, model)
	}
}
