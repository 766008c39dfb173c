package temporal

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/pkg/mogica/internal/block"
)

func TestDetrendedRemovesALineAndKeepsAFastWave(t *testing.T) {
	const n = 1024
	wave := func(row int) float64 { return math.Sin(math.Pi / 4 * float64(row)) }
	x := mat.NewDense(n, 2, nil)
	x.Apply(func(row, j int, _ float64) float64 { return 3 + 0.01*float64(row) + float64(j)*wave(row) }, x)
	rows := Detrended(t.Context(), block.View(block.RowsOf(x), nil, nil))
	for row := range n {
		if got := rows.Row(row); math.Abs(got[0]) > 1e-12 || math.Abs(got[1]-wave(row)) > 1e-12 {
			t.Fatalf("row %d is %v, want 0 and %v", row, got, wave(row))
		}
	}
}
