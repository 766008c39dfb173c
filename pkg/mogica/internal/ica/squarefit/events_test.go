package squarefit

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/pkg/mogica/internal/block"
	"github.com/mogica/mogica/pkg/mogica/internal/fit"
	"github.com/mogica/mogica/pkg/mogica/internal/linalg"
	"github.com/mogica/mogica/pkg/mogica/internal/synth"
	"github.com/mogica/mogica/pkg/mogica/internal/whiten"
)

// Most of the sources are Gaussian, so no search could find them all.
func TestEventsLeadToTheirOwnSources(t *testing.T) {
	const d = 20
	rng := fit.Rand(1, 0)
	rows := block.RowsOf(synth.Sources(rng, 6000, d, synth.Laplace, synth.Gaussian, synth.Gaussian, synth.Gaussian))
	frame, err := whiten.Data(rows, 0)
	if err != nil {
		t.Fatal(err)
	}
	event := func(height float64, sources ...int) []float64 {
		x, z := append([]float64(nil), rows.Row(rng.IntN(rows.N))...), make([]float64, d)
		for _, i := range sources {
			x[i] = height
		}
		linalg.Apply(z, frame.Map, x, nil)
		return z
	}
	w, _ := EventFilters(t.Context(), frame.View(rows), rows.N, [][]float64{event(20, 4), event(-25, 12), event(-30, 4)})
	if w == nil || !mat.EqualApprox(linalg.Product(w, w.T()), identity(d), 1e-10) {
		t.Fatal("three events of two sources give no orthogonal filters")
	}
	for k, source := range []int{4, 12} {
		gains := linalg.Product(w, frame.Map).RawRowView(k)
		if cosine := math.Abs(gains[source]) / floats.Norm(gains, 2); cosine < 0.98 { // the sampling error alone takes about 0.01
			t.Errorf("filter %d has the cosine %.3f with source %d", k, cosine, source)
		}
	}
	for name, z := range map[string][]float64{"four sources at once": event(20, 0, 4, 8, 12), "a Gaussian source": event(30, 1)} {
		if w, _ := EventFilters(t.Context(), frame.View(rows), rows.N, [][]float64{z}); w != nil {
			t.Errorf("%s passed for an event", name)
		}
	}
}
