package mogica_test

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/mogica/mogica/pkg/mogica"
	"github.com/mogica/mogica/pkg/mogica/internal/fit"
	"github.com/mogica/mogica/pkg/mogica/internal/synth"
)

// throughPole filters each column by y_t = x_t + pole·y_{t−1}, in place.
func throughPole(x *mat.Dense, pole float64) *mat.Dense {
	for t := 1; t < x.RawMatrix().Rows; t++ {
		floats.AddScaled(x.RawRowView(t), pole, x.RawRowView(t-1))
	}
	return x
}

// rowsAt returns the listed rows of x.
func rowsAt(x *mat.Dense, n int, row func(t int) int) *mat.Dense {
	picked := mat.NewDense(n, x.RawMatrix().Cols, nil)
	picked.Apply(func(t, j int, _ float64) float64 { return x.At(row(t), j) }, picked)
	return picked
}

func hasCause(v mogica.Verdict, causes ...mogica.Cause) bool {
	return slices.ContainsFunc(v.Doubts, func(d mogica.Doubt) bool { return slices.Contains(causes, d.Cause) })
}

func TestHopelessFitsAreFlaggedWithTheirCause(t *testing.T) {
	for name, c := range map[string]struct {
		make   func(seed int) *mat.Dense
		causes []mogica.Cause // any one will do
	}{
		"slow Gaussian sources": {func(seed int) *mat.Dense {
			_, x := problem(seed, 10000, 4, 4, synth.Gaussian)
			return throughPole(x, 0.99)
		}, []mogica.Cause{mogica.SlowSources, mogica.GaussianSources}},
		"20 rows of 16 channels": {func(seed int) *mat.Dense {
			_, x := problem(seed, 20, 16, 16, synth.Laplace)
			return x
		}, []mogica.Cause{mogica.FewRows}},
		"50 copies of 30 rows": {func(seed int) *mat.Dense {
			_, x := problem(seed, 30, 4, 4, synth.Laplace)
			order := fit.Rand(uint64(seed), 1).Perm(1500)
			return rowsAt(x, 1500, func(t int) int { return order[t] % 30 })
		}, []mogica.Cause{mogica.RepeatedRows}},
	} {
		flagged, all := 0, 0
		for seed := range 10 {
			m := must(mogica.FitML(t.Context(), c.make(seed), mogica.Options{}))
			_, d := m.Dims()
			flagged, all = flagged+len(m.Unidentified()), all+d
			if v := m.Verdict(); v.Trustworthy || !hasCause(v, c.causes...) || !strings.HasPrefix(m.String(), v.String()) {
				t.Errorf("%s, seed %d:\n%v", name, seed, m)
			}
		}
		if 10*flagged < 9*all {
			t.Errorf("%s: %d of %d directions are flagged", name, flagged, all)
		}
	}
}

func TestDriftIsNamedWhenTheRowsAreTakenSingly(t *testing.T) {
	a := mat.NewDense(3, 3, []float64{1, 0.6, 0.3, 0.5, 1, 0.4, 0.2, 0.7, 1})
	for seed := range uint64(100) {
		rng := fit.Rand(seed, 1)
		x := synth.Mix(synth.Sources(rng, 5000, 3, synth.Laplace), a)
		walk := throughPole(synth.Sources(rng, 5000, 3, synth.Gaussian), 1)
		for j := range 3 {
			column := mat.Col(nil, j, walk)
			walk.SetCol(j, floats.ScaleTo(column, 3/stat.StdDev(column, nil), column))
		}
		x.Add(x, walk)
		m := must(mogica.FitML(t.Context(), x, mogica.Options{Time: mogica.TimeNever}))
		if angle := worstAngle(a, m.Mixing()); angle > 10 && !strings.Contains(m.String(), "high-pass") {
			t.Errorf("seed %d is %.0f° off:\n%v", seed, angle, m)
		}
	}
}

func TestWellPosedFitsAreTrusted(t *testing.T) {
	sine := func(_ *rand.Rand, t int) float64 { return math.Sin(0.004 * float64(t)) }
	for seed := range 30 {
		n, d := []int{1000, 5000, 20000}[seed%3], 2+seed%5
		_, x := problem(seed, n, d, d, synth.Laplace, synth.Uniform, synth.Gamma, synth.Gaussian, sine, synth.Sparse)
		if seed%4 == 0 {
			order := fit.Rand(0, 0).Perm(n)
			slices.SortFunc(order, func(s, t int) int { return int(math.Copysign(1, x.At(s, 1)-x.At(t, 1))) })
			x = rowsAt(x, n, func(t int) int { return order[t] })
		}
		if m := must(mogica.FitML(t.Context(), x, mogica.Options{})); !m.Verdict().Trustworthy {
			t.Errorf("seed %d:\n%v", seed, m)
		}
	}
}

// Holding each reading for nine rows adds no information, so it must not shrink the errors threefold.
func TestRepeatedRowsDoNotShrinkTheErrors(t *testing.T) {
	for _, d := range []int{2, 3} {
		_, x := problem(1, 2000, 2, d, synth.Sparse)
		errorsOf := func(x *mat.Dense) float64 {
			m := must(mogica.FitML(t.Context(), x, mogica.Options{Sources: d}))
			return mat.Sum(mat.NewVecDense(d, must(m.DirectionErrors(t.Context(), x, nil))))
		}
		once := errorsOf(x)
		held := withNoise(rowsAt(x, 18000, func(t int) int { return t / 9 }), 1e-4)
		near(t, "the ratio of the errors with held readings", errorsOf(held)/once, 1, 0.3)
		near(t, "the ratio of the errors with a table appended to itself", errorsOf(rowsAt(x, 18000, func(t int) int { return t % 2000 }))/once, 1, 0.3)
	}
}

func TestErrorsIncludeTheBiasFromNoise(t *testing.T) {
	covered := 0
	for seed := range 10 {
		a, x := problem(seed, 50000, 3, 3, synth.Laplace)
		m := must(mogica.FitML(t.Context(), withNoise(x, 0.25), mogica.Options{}))
		errs := must(m.DirectionErrors(t.Context(), x, nil))
		for i, angle := range must(mogica.ColumnAngles(m.Mixing(), a)) {
			if angle < 3*errs[i] {
				covered++
			}
		}
	}
	if covered < 27 {
		t.Errorf("%d of 30 directions lie within three errors", covered)
	}
}

func TestSurplusSourcesAreNamed(t *testing.T) {
	a, x := problem(1, 3000, 2, 3, synth.Sparse)
	if m := must(mogica.FitML(t.Context(), x, mogica.Options{Sources: 3, Method: mogica.MeanField})); !m.Verdict().Trustworthy {
		t.Errorf("the fit is %.1f° off:\n%v", worstAngle(a, m.Mixing()), m)
	}
	m, _ := mogica.FitML(t.Context(), x, mogica.Options{Sources: 14, Starts: 1, MaxIter: 12}) // capped, to be quick
	if !hasCause(m.Verdict(), mogica.UnresolvedSources) || len(m.Unidentified()) < 8 {
		t.Errorf("with 14 sources for 3:\n%v", m)
	}
}

func TestTheVerdictIsSaved(t *testing.T) {
	_, x := problem(1, 3000, 3, 3, synth.Gaussian, synth.Gaussian, synth.Uniform)
	m := must(mogica.FitML(t.Context(), x, mogica.Options{}))
	var loaded mogica.ML
	if err := json.Unmarshal(must(json.Marshal(m)), &loaded); err != nil {
		t.Fatal(err)
	}
	if v := loaded.Verdict(); !reflect.DeepEqual(v, m.Verdict()) || len(v.Trusted) != 1 || !hasCause(v, mogica.GaussianSources) || !strings.HasPrefix(v.String(), "verdict: trust only source ") {
		t.Errorf("the verdict\n%v\ncame back as\n%v", m.Verdict(), v)
	}
	if capped, _ := mogica.FitML(t.Context(), x, mogica.Options{Sources: 4, MaxIter: 1}); !hasCause(capped.Verdict(), mogica.StoppedEarly) {
		t.Errorf("after one iteration:\n%v", capped)
	}
}

func TestDirectionErrorsAreAnglesWhateverTheData(t *testing.T) {
	for _, n := range []int{4, 7, 130, 1000} {
		for _, spoil := range []func(x *mat.Dense, weights []float64){
			func(x *mat.Dense, _ []float64) { x.Set(2, 1, 9.9e37) },
			func(x *mat.Dense, _ []float64) { x.SetCol(1, mat.Col(nil, 0, x)) },
			func(_ *mat.Dense, weights []float64) { clear(weights[:n-4]) },
			func(_ *mat.Dense, weights []float64) { weights[n-1] = 1e6 },
		} {
			for _, o := range []mogica.Options{{}, {KeepAll: true}, {Sources: 3, Starts: 1}} {
				_, x := problem(1, n, 2, 2, synth.Laplace)
				o.Weights = slices.Repeat([]float64{1}, n)
				spoil(x, o.Weights)
				m, _ := mogica.FitML(t.Context(), x, o)
				if m == nil {
					continue // refused
				}
				errs, err := m.DirectionErrors(t.Context(), x, o.Weights)
				if err != nil && m.Method() == mogica.Factorised || slices.ContainsFunc(errs, func(e float64) bool { return !(e >= 0 && e <= 90) }) {
					t.Errorf("%d rows: errors %v, and %v, for\n%v", n, errs, err, m)
				}
			}
		}
	}
}
