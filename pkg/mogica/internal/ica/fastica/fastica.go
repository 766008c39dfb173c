package fastica

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/pkg/mogica/internal/block"
	"github.com/mogica/mogica/pkg/mogica/internal/parallel"
	"github.com/mogica/mogica/pkg/mogica/internal/simd"
)

// ManySources is the number from which the matrix products take most of a pass, and a random start lies on a plateau.
const ManySources = 12

// LeanToLongest moves random filters of unit length towards the longest samples, one from each of d
// stretches, if the tails are heavy. Among many sources such a sample lies far nearer to
// one of them than a random direction does. If ctx is cancelled the filters stay as they are.
func LeanToLongest(ctx context.Context, s *block.Singles, w *mat.Dense) {
	const lean = 4 // the length of the sample beside that of the random part
	d, squares := s.Dim(), simd.NewBlock(block.Count(s.N()))
	err := s.Each(ctx, nil, parallel.Job{Cost: 4 * d, Scratch: simd.Width}, func(worker *parallel.Worker, z []float32, b block.Block) {
		for row := range slices.Chunk(z, simd.Width) {
			simd.Widen(worker.Scratch, row)
			simd.AddTimes(squares[b.Start:][:simd.Width], worker.Scratch, worker.Scratch)
		}
	})
	longest, reached, kurtosis := make([]int, d), 0.0, -float64(d*(d+2))
	for t, stretch := 0, -1; t < s.N(); t++ {
		weight := s.Weights.Weight(t) / s.Weights.TotalWeight()
		if weight == 0 {
			continue
		}
		if next := min(int((reached+weight/2)*float64(d)), d-1); next > stretch || squares[t] > squares[longest[stretch]] {
			stretch, longest[next] = next, t
		}
		reached, kurtosis = reached+weight, kurtosis+weight*squares[t]*squares[t]
	}
	// This is Mardia's excess kurtosis, which is the sum of the sources' own.
	if err != nil || !(kurtosis > 0) {
		return
	}
	for i, t := range longest {
		row, scale := w.RawRowView(i), lean/math.Sqrt(squares[t]+1)
		for j := range row {
			row[j] += scale * s.At(t, j)
		}
	}
}

// Blended iterates from w with a blend of the two parts of the score for each source, until
// the sources that stand out stop moving. It also reports whether at most one could be Gaussian.
//
// The first steps use the odd part alone: a sum of sinusoids whose frequencies
// are in simple ratios is skewed, and would attract the even one.
//
// Among many sources, a symmetric one that has stopped is left out of the later steps.
func Blended(ctx context.Context, s *block.Singles, w *mat.Dense) (*mat.Dense, bool) {
	const costlySteps = 40 // with fewer sources, leaving some out saves less than the rougher start costs
	d, count := s.Dim(), s.Weights.Count()
	w = mat.DenseCopyOf(w)
	units := unitsOf(w, rational)
	found, calm, blending := 0, 0, false
	for n := 0; n < 34+d/2 && len(units) > 0 && step(ctx, s, units, count); n++ {
		skewed := false
		found, calm = d-len(units), calm+1
		for _, u := range units {
			if skewed = skewed || u.skewed(d); u.standsOut(d) {
				if found++; u.moved(d, count) {
					calm = 0
				}
			}
		}
		// While few are found, calm may be only the plateau.
		settled := calm > 0 && found >= d-1 || calm > 3+(d-found)/8
		// Skewed sources leave a saddle slowly, so they get a second look.
		if settled && (!skewed || blending && calm > 2) {
			break
		}
		if blending = blending || settled || n >= 3+d/8; blending {
			for i, u := range units {
				units[i].score = u.blend()
			}
		}
		units = slices.DeleteFunc(units, func(u unit) bool {
			return d >= costlySteps && u.standsOut(d) && !u.skewed(d) && !u.delicate(d, count) && !u.moved(d, count)
		})
	}
	return w, found >= d-1
}

// Nearest iterates each row of w, of unit length, on its own (Hyvärinen's one-unit rule). It
// reports whether they all soon stop at sources that stand out.
func Nearest(ctx context.Context, s *block.Singles, w *mat.Dense) bool {
	const steps = 8
	units, count := unitsOf(w, rational), s.Weights.Count()
	for range steps {
		_, next := update(ctx, s, units, count)
		if next == nil {
			return false
		}
		for i := range units {
			floats.Scale(1/floats.Norm(next.RawRowView(i), 2), next.RawRowView(i))
		}
		move(units, next)
		if !slices.ContainsFunc(units, func(u unit) bool { return !u.standsOut(s.Dim()) || !(u.cosine > precise) }) {
			return true
		}
	}
	return false
}

// chance returns the evidence that a search of d Gaussian dimensions finds.
func chance(d int) float64 { return 2.5 + math.Sqrt(float64(d)) }

func (e evidence) standsOut(d int) bool { return math.Hypot(e.peak, e.skew) > chance(d) }

func (e evidence) skewed(d int) bool { return math.Abs(e.skew) >= chance(d) }

// delicate reports whether a source needs a precise start. Few sources get one, since steps are cheap
// and harmonics can be a saddle of the likelihood. So do rare events, whose likelihood has many optima.
func (e evidence) delicate(d int, count float64) bool {
	return d < ManySources || e.peak > math.Sqrt(count)
}

// moved reports whether the last step was large enough to matter.
func (u unit) moved(d int, count float64) bool {
	if u.delicate(d, count) {
		return u.cosine < precise
	}
	return u.cosine < 0.995
}

// precise is the cosine of a step of about a degree.
const precise = 0.9998

// Plain iterates from w to convergence. It begins with the kurtosis, which has no plateau where
// rare large values are mixed, and ends with the tapered score, which is more precise. Unlike
// [Blended] it is not misled by their chance skew.
func Plain(ctx context.Context, s *block.Singles, w *mat.Dense) *mat.Dense {
	const cubicSteps, steps, still = 8, 40, 1 - 1e-5
	w = mat.DenseCopyOf(w)
	units := unitsOf(w, cubic)
	for n := 0; n < steps && step(ctx, s, units, 1); n++ {
		if n >= cubicSteps && !slices.ContainsFunc(units, func(u unit) bool { return u.cosine < still }) {
			break
		}
		for i := 0; n+1 == cubicSteps && i < len(units); i++ {
			units[i].score = rational
		}
	}
	return w
}
