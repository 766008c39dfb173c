package assign

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat/combin"

	"github.com/mogica/mogica/pkg/mogica/internal/fit"
	"github.com/mogica/mogica/pkg/mogica/internal/synth"
)

func TestCheapestMatchesTryingEveryChoice(t *testing.T) {
	rng := fit.Rand(1, 0)
	for range 200 {
		rows := 1 + rng.IntN(5)
		cols := rows + rng.IntN(2)
		costs := synth.Sources(rng, rows, cols, synth.Gaussian)
		total := func(choice []int) (sum float64) {
			for i, j := range choice {
				sum += costs.At(i, j)
			}
			return sum
		}
		least := math.Inf(1)
		for _, choice := range combin.Permutations(cols, rows) {
			least = min(least, total(choice))
		}
		got := Cheapest(costs)
		if math.Abs(total(got)-least) > 1e-12 || len(slices.Compact(slices.Sorted(slices.Values(got)))) != rows {
			t.Fatalf("choice %v costs %g; the least is %g", got, total(got), least)
		}
	}
}
