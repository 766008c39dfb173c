package squarefit

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/pkg/mogica/internal/fit"
	"github.com/mogica/mogica/pkg/mogica/internal/linalg"
)

// subsamples returns growing subsamples of s that are worth a stage of their own.
func subsamples(s *sample) []*sample {
	const growth = 8
	var samples []*sample
	for n := int(min(s.count, 1e9)) / growth; n >= max(4000, startSize(s.dim())); n /= growth {
		if n < s.data.N() {
			s = s.draw(n)
			samples = append(samples, s)
		}
	}
	slices.Reverse(samples)
	return samples
}

// startSize is the number of samples from which the fixed-point iteration
// finds sources as far from Gaussian as Laplace's.
func startSize(d int) int { return max(1000, 120*d, 3*d*d/4) }

// firstRotation is findRotation on growing samples, as far as the first that shows all the sources.
// It also returns the last sample that it tried.
func firstRotation(ctx context.Context, samples []*sample, rng *rand.Rand) (w *mat.Dense, s *sample) {
	whole := samples[len(samples)-1]
	first := whole
	// If the whole is ready in single precision, a subsample must be much smaller to repay its own copy.
	if n := startSize(whole.dim()); whole.singles == nil || whole.count >= 3*float64(n) {
		first = whole.draw(n)
	}
	for _, s = range slices.Compact(append([]*sample{first}, samples...)) {
		var distinct bool
		if w, distinct = findRotation(ctx, s, w, rng); distinct {
			break
		}
	}
	return w, s
}

// search returns the best of the blind starts. The samples are in growing order.
func (f *fitter) search(ctx context.Context, samples []*sample) (best *model) {
	whole := samples[len(samples)-1]
	for start := range max(f.Starts, 1) {
		w, s := firstRotation(ctx, samples, fit.Rand(f.Seed, start))
		m := newModel(cmp.Or(w, identity(whole.dim())), nil)
		s = f.fastest(ctx, s)
		f.roughStage(s, true).smoothedSteps(ctx, m)
		// Several starts are compared on the whole sample. A single one leaves that to the caller.
		for _, next := range samples {
			if next.count >= s.count && (next != whole || f.Starts > 1) {
				f.roughStage(f.fastest(ctx, next), true).learn(ctx, m)
			}
		}
		if best == nil || whole.likelihood(ctx, m) > whole.likelihood(ctx, best) {
			best = m
		}
	}
	return best
}

// searchAround returns the filters w of s with the sources that are not held
// found afresh, in the space that the held directions leave. Whoever holds the
// directions that they know has to make up the others, and an ascent from those
// can end in a false optimum.
func (f *fitter) searchAround(ctx context.Context, s *sample, w *mat.Dense) *mat.Dense {
	d := s.dim()
	var held, free []int
	for i, h := range f.held {
		if h {
			held = append(held, i)
		} else {
			free = append(free, i)
		}
	}
	if len(held) == 0 || len(free) < 2 {
		return w
	}
	directions := f.form.Convert(w)
	basis := mat.DenseCopyOf(completed(rowsOf(directions, held)).Slice(len(held), d, 0, d))

	left := s.picked(int(min(s.count, float64(4*startSize(d))))).projected(basis)
	rotation, _ := findRotation(ctx, left, linalg.Product(rowsOf(w, free), transpose(basis)), nil)
	found := linalg.Product(rotation, basis)
	normalise(found)
	for k, i := range free {
		directions.SetRow(i, found.RawRowView(k))
	}
	return cmp.Or(f.form.Convert(directions), w)
}
