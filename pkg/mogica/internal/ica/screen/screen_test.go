package screen

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/pkg/mogica/internal/block"
	"github.com/mogica/mogica/pkg/mogica/internal/fit"
	"github.com/mogica/mogica/pkg/mogica/internal/synth"
	"github.com/mogica/mogica/pkg/mogica/internal/whiten"
)

func mixed(seed uint64, d int, shapes ...synth.Shape) *mat.Dense {
	rng := fit.Rand(seed, 0)
	return synth.Mix(synth.Sources(rng, 3000, d, shapes...), synth.Mixing(rng, d, d, 20))
}

func setAside(t *testing.T, rows block.Rows) []int {
	t.Helper()
	kept, err := Rows(t.Context(), rows, Options{})
	if err != nil {
		t.Fatal(err)
	}
	return kept.SetAside
}

func TestOrdinaryDataAreLeftAlone(t *testing.T) {
	coin := func(rng *rand.Rand, _ int) float64 { return math.Floor(rng.Float64() + 0.2) }
	counts := func(rng *rand.Rand, _ int) float64 { return math.Round(3 * rng.NormFloat64()) }
	for i, shape := range []synth.Shape{synth.Laplace, synth.Sparse, synth.Bimodal, synth.Gamma, coin, counts} {
		for seed := range uint64(20) {
			if got := setAside(t, block.RowsOf(mixed(seed, 2+int(seed%4), shape))); got != nil {
				t.Errorf("shape %d, seed %d: %d rows set aside", i, seed, len(got))
			}
		}
	}
}

func TestOddRowsAreFound(t *testing.T) {
	x := mixed(1, 3, synth.Laplace)
	x.SetRow(0, []float64{1e5, 0, 0})
	x.SetRow(1, []float64{100, 0, 0})
	want := []int{0, 1}
	for i := 2; i < 100; i++ {
		want = append(want, i)
		x.SetRow(i, []float64{1, 2, 3})
	}
	if got := setAside(t, block.RowsOf(x)); !slices.Equal(got, want) {
		t.Errorf("set aside %v", got)
	}
}

func TestRoughFiltersKeepOnlyASmallEventOfOneSource(t *testing.T) {
	for _, c := range []struct {
		name    string
		sources []float64
		want    bool
	}{
		{"an event", []float64{0, 0, 20, 0, 0, 0}, true},
		{"a glitch", []float64{8, -8, 8, 8, -8, 8}, false},
		{"an event that could turn a source", []float64{0, 0, 200, 0, 0, 0}, false},
	} {
		rng, far := fit.Rand(1, 0), []int{7}
		sources := synth.Sources(rng, 3000, 6, synth.Laplace)
		sources.SetRow(far[0], c.sources)
		rows := block.RowsOf(synth.Mix(sources, synth.Mixing(rng, 6, 6, 20)))
		frame, err := whiten.Complete(omit(rows, far))
		if err != nil {
			t.Fatal(err)
		}
		if got := (&screening{ctx: t.Context()}).plainEvents(rows, far, frame); got != c.want {
			t.Errorf("%s is kept without a pilot: %v", c.name, got)
		}
	}
}

func TestAHeavyRowIsARepeatedOne(t *testing.T) {
	rows := block.RowsOf(mixed(1, 3, synth.Laplace))
	rows.Weights = slices.Repeat([]float64{1}, rows.N)
	rows.Weights[9] = 300
	if got := setAside(t, rows); !slices.Equal(got, []int{9}) {
		t.Errorf("set aside %v", got)
	}
}
