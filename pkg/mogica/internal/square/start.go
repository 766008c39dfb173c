package square

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// tanhTable is the score of the logistic density, which tells peaked sources
// from flat ones before anything is known about them.
var tanhTable = func() *table {
	g := grid{scale: 1, density: 8, below: 22, above: 22}
	knots := g.knots()
	score := make([]float64, len(knots))
	for i, y := range knots {
		score[i] = math.Tanh(y)
	}
	return interpolate(g, knots, score, 0)
}()

// randomFilters returns random combinations of the samples. Unlike a random
// matrix, they turn with the data, so the whole fit does.
func randomFilters(s *sample, rng *rand.Rand) *mat.Dense {
	d := s.dim()
	rows := s.rows(2*d + 16)
	combinations := mat.NewDense(d, rows.N, nil)
	combinations.Apply(func(_, _ int, _ float64) float64 { return rng.NormFloat64() }, combinations)
	w := product(combinations, mat.NewDense(rows.N, d, rows.Data))
	// These rows may not span the space.
	w.Apply(func(_, _ int, v float64) float64 { return v + 1e-8*rng.NormFloat64() }, w)
	return w
}

// fixedPoint improves the filters w of s by Hyvärinen's symmetric fixed-point
// iteration, which crosses the plateau around a random start in a few long
// steps. With a nil w it starts at random. It also reports whether every source
// stands clear of the sampling noise.
func fixedPoint(ctx context.Context, s *sample, w *mat.Dense, rng *rand.Rand) (*mat.Dense, bool) {
	white, ok := (&sample{data: s.data, weights: s.weights, total: s.total, count: s.count}).whitened(ctx)
	if !ok {
		return w, false
	}
	d := s.dim()
	var turned *mat.Dense
	if w == nil {
		turned = randomFilters(white, rng)
	} else {
		turned = white.inward(s.outward(w))
	}
	if turned, ok = orthogonalise(turned); !ok {
		return w, false
	}
	densities := slices.Repeat([]density{tanhTable}, d)
	// For a Gaussian source, E[y·tanh y − tanh′ y] has a deviation of 0.13/√n,
	// and searching d dimensions for a large one finds more.
	noise := 0.13 * (3 + math.Sqrt(float64(d))) / math.Sqrt(s.count)
	var found, calm int
	for iteration := 0; iteration < 30+d/2; iteration++ {
		p, err := white.measure(ctx, turned, densities, true)
		if err != nil {
			break
		}
		next, signs := p.pull, make([]float64, d)
		found = 0
		for i := range d {
			floats.AddScaled(next.RawRowView(i), -p.summaries[i].slope, turned.RawRowView(i))
			signs[i] = floats.Dot(next.RawRowView(i), turned.RawRowView(i))
		}
		if next, ok = orthogonalise(next); !ok {
			break
		}
		calm++
		for i, contrast := range signs {
			if math.Abs(contrast) > noise {
				found++
				if math.Abs(floats.Dot(next.RawRowView(i), turned.RawRowView(i))) < 0.995 {
					calm = 0
				}
			}
		}
		turned = next
		if calm > 0 && found >= d-1 || calm > 4+d/8 {
			break
		}
	}
	return s.inward(white.outward(turned)), found >= d-1
}
