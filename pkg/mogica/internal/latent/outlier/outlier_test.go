package outlier

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/pkg/mogica/internal/fit"
	"github.com/mogica/mogica/pkg/mogica/internal/latent/table"
)

func TestOutliersAreToldFromGroups(t *testing.T) {
	const rows, columns, tables = 1000, 3, 8
	// after gives the value v in the first n rows, and a standard normal one after them.
	after := func(n int, v func(rng *rand.Rand, j int) float64) func(*rand.Rand, int, int) float64 {
		return func(rng *rand.Rand, i, j int) float64 {
			if i < n {
				return v(rng, j)
			}
			return rng.NormFloat64()
		}
	}
	for _, c := range []struct {
		name        string
		least, most float64 // outliers in the average table
		cell        func(rng *rand.Rand, i, j int) float64
	}{
		{"small counts", 0, 1, func(rng *rand.Rand, _, _ int) float64 { return math.Floor(0.6 * rng.ExpFloat64()) }},
		{"an overload in a rare flag", 0.5, 1, func(rng *rand.Rand, i, j int) float64 {
			if i == 0 && j == 0 {
				return 1e6
			}
			return []float64{math.Floor(rng.Float64() + 0.05), rng.NormFloat64()}[min(j, 1)]
		}},
		{"log-normal amounts", 0, 28, func(rng *rand.Rand, _, _ int) float64 { return math.Exp(rng.NormFloat64()) }},
		{"a wide group to one side", 0, 3, after(70, func(rng *rand.Rand, _ int) float64 { return 60 + 30*rng.NormFloat64() })},
		{"scatter", 79, 80, after(80, func(rng *rand.Rand, _ int) float64 { return 1000 * rng.NormFloat64() })},
		{"scatter nearby", 65, 80, after(80, func(rng *rand.Rand, _ int) float64 { return 8 * rng.NormFloat64() })},
		{"a wide handful", 20, 20, after(20, func(rng *rand.Rand, _ int) float64 { return 2000 + 20*rng.NormFloat64() })},
		{"a code", 30, 30, after(30, func(rng *rand.Rand, j int) float64 { return []float64{-9999, rng.NormFloat64()}[min(j, 1)] })},
	} {
		var found float64
		for seed := range uint64(tables) {
			rng, x := fit.Rand(seed, 0), mat.NewDense(rows, columns, nil)
			x.Apply(func(i, j int, _ float64) float64 { return c.cell(rng, i, j) }, x)
			read, err := table.Read(t.Context(), x, nil, nil, table.Needs{})
			if err != nil {
				t.Fatal(err)
			}
			outliers, _ := Find(t.Context(), read)
			found += float64(len(outliers)) / tables
		}
		if found < c.least || found > c.most {
			t.Errorf("%s: %g outliers, want %g to %g", c.name, found, c.least, c.most)
		}
	}
}
