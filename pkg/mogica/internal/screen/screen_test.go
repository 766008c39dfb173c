package screen

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/pkg/mogica/internal/fit"
	"github.com/mogica/mogica/pkg/mogica/internal/kernel"
	"github.com/mogica/mogica/pkg/mogica/internal/synth"
	"github.com/mogica/mogica/pkg/mogica/internal/whiten"
)

func mixed(seed uint64, d int, shapes ...synth.Shape) *mat.Dense {
	rng := fit.Rand(seed, 0)
	return synth.Mix(synth.Sources(rng, 3000, d, shapes...), synth.Mixing(rng, d, d, 20))
}

func candidates(t *testing.T, rows kernel.Rows) []Result {
	t.Helper()
	frame, err := whiten.Data(rows, 0)
	if err != nil {
		t.Fatal(err)
	}
	return Candidates(rows, frame)
}

func TestOrdinaryDataAreLeftAlone(t *testing.T) {
	coin := func(rng *rand.Rand, _ int) float64 { return math.Floor(rng.Float64() + 0.2) }
	counts := func(rng *rand.Rand, _ int) float64 { return math.Round(3 * rng.NormFloat64()) }
	for i, shape := range []synth.Shape{synth.Laplace, synth.Sparse, synth.Bimodal, synth.Gamma, coin, counts} {
		for seed := range uint64(20) {
			if got := candidates(t, kernel.RowsOf(mixed(seed, 2+int(seed%4), shape))); len(got) > 1 || got[0].Groups != nil {
				t.Errorf("shape %d, seed %d: %d rows set aside", i, seed, len(got[0].SetAside()))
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
	got := candidates(t, kernel.RowsOf(x))[0]
	if rows := got.SetAside(); len(got.Groups) != 3 || !slices.Equal(rows, want) {
		t.Errorf("%d groups of %d rows", len(got.Groups), len(rows))
	}
}

func TestAHeavyRowIsARepeatedOne(t *testing.T) {
	rows := kernel.RowsOf(mixed(1, 3, synth.Laplace))
	rows.Weights = slices.Repeat([]float64{1}, rows.N)
	rows.Weights[9] = 300
	if _, _, got, err := Whiten(rows, 0); err != nil || !slices.Equal(got, []int{9}) {
		t.Errorf("set aside %v, error %v", got, err)
	}
}

func TestSpikesGetASecondChance(t *testing.T) {
	x := mixed(1, 3, synth.Laplace)
	for i := range 4 {
		x.Set(i, 0, 200)
	}
	got := candidates(t, kernel.RowsOf(x))
	if len(got) != 2 || len(got[0].SetAside()) != 4 || got[1].Groups != nil {
		t.Errorf("%d candidates, of which the first sets aside %v", len(got), got[0].SetAside())
	}
}
