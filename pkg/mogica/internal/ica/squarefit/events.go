package squarefit

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/pkg/mogica/internal/block"
	"github.com/mogica/mogica/pkg/mogica/internal/ica/fastica"
)

// EventFilters returns orthonormal filters for white data, of which the first are those of the sources
// that the events point along, and the number of samples that found them: about n at most. The events are
// rows that the data lack, in the same coordinates. It returns nil unless each lies mostly along one source.
//
// An event is a close start for its own source, so the other sources need not be found.
func EventFilters(ctx context.Context, data *block.Data, n int, events [][]float64) (w *mat.Dense, samples float64) {
	var lines [][]float64
	for _, z := range events {
		if !alongAny(z, lines) {
			if len(lines) == data.Dim() {
				return nil, 0
			}
			lines = append(lines, floats.ScaleTo(make([]float64, len(z)), 1/floats.Norm(z, 2), z))
		}
	}
	all := newSample(data)
	all.exact = true
	all = all.draw(n)
	for _, s := range slices.Compact([]*sample{all.draw(startSize(data.Dim())), all}) {
		if w = nearestSources(ctx, s, lines); w == nil {
			continue
		}
		found := slices.Collect(slices.Chunk(w.RawMatrix().Data[:len(lines)*data.Dim()], data.Dim()))
		if !slices.ContainsFunc(events, func(z []float64) bool { return !alongAny(z, found) }) {
			return w, s.count
		}
	}
	return nil, 0
}

// alongAny reports whether over half of the square of z lies along one of the unit vectors.
func alongAny(z []float64, axes [][]float64) bool {
	return slices.ContainsFunc(axes, func(axis []float64) bool {
		along := floats.Dot(z, axis)
		return 2*along*along > floats.Dot(z, z)
	})
}

// nearestSources returns an orthogonal matrix that begins with the source of s nearest to each line, or nil if there is none.
func nearestSources(ctx context.Context, s *sample, lines [][]float64) *mat.Dense {
	white, ok := s.whitenedSingles(ctx)
	if !ok {
		return nil
	}
	w := white.inward(mat.NewDense(len(lines), s.dim(), slices.Concat(lines...)))
	if normalise(w); !fastica.Nearest(ctx, white.singles, w) {
		return nil
	}
	return completed(white.outward(w))
}
