package fastica

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/pkg/mogica/internal/block"
	"github.com/mogica/mogica/pkg/mogica/internal/linalg"
	"github.com/mogica/mogica/pkg/mogica/internal/parallel"
	"github.com/mogica/mogica/pkg/mogica/internal/simd"
)

// score is odd·y·g(y) + even·g(y), where g(y) = y²/(1 + taper·y²). The odd part tells peaked
// sources from flat ones, and the even one finds skew. Each does so through the contrast
// E[y·ψ − ψ′], which is zero for a Gaussian of unit variance.
//
// With the usual taper the odd part is, but for a linear term, the rational function that
// Tichavský, Koldovský and Oja (2007) put in the place of tanh. With none it gives the kurtosis.
type score struct{ odd, even, taper float32 }

var (
	rational = score{odd: 1, taper: 0.25}
	cubic    = score{odd: 1}
)

// For a Gaussian and the usual taper, these are the variance of each part of the score less
// its linear term, and the deviation of its contrast at a fixed variance.
const (
	oddPower, oddNoise   = 0.507, 1.488
	evenPower, evenNoise = 0.411, 1.160
)

// evidence is a source's two contrasts, in standard deviations.
type evidence struct{ peak, skew float64 }

// blend returns the score that best matches the source's own.
func (e evidence) blend() score {
	// Most sources are about symmetric, so skew that could be chance counts for less.
	a, b := e.peak*oddNoise/oddPower, e.skew*evenNoise/evenPower*e.skew*e.skew/(e.skew*e.skew+8)
	norm := math.Sqrt(a*a*oddPower + b*b*evenPower)
	if !(norm > 0) {
		return rational
	}
	return score{float32(a / norm), float32(b / norm), rational.taper}
}

// unit is one filter of an iteration.
type unit struct {
	filter []float64
	score
	// These describe its last step: the evidence before it, and the cosine of its angle.
	evidence
	cosine float64
}

// unitsOf returns a unit for each row of w, whose memory they share.
func unitsOf(w *mat.Dense, c score) []unit {
	units := make([]unit, w.RawMatrix().Rows)
	for i := range units {
		units[i] = unit{filter: w.RawRowView(i), score: c}
	}
	return units
}

// step turns orthonormal units within the space that they span, and reports whether it could.
// Their evidence is that of count observations.
func step(ctx context.Context, s *block.Singles, units []unit, count float64) bool {
	k, d := len(units), s.Dim()
	w, next := update(ctx, s, units, count)
	if next == nil {
		return false
	}
	if k < d {
		next = linalg.Product(next, w.T())
	}
	if !linalg.Orthogonalise(next) {
		return false
	}
	if k < d {
		next = linalg.Product(next, w)
	}
	move(units, next)
	return true
}

// move gives the units the rows of next as their filters.
func move(units []unit, next *mat.Dense) {
	for i, u := range units {
		units[i].cosine = floats.Dot(next.RawRowView(i), u.filter)
		copy(u.filter, next.RawRowView(i))
	}
}

// update returns the filters of the units, and what the fixed-point rule makes of each
// alone, at no particular length. It sets their evidence. They are nil if ctx is cancelled.
func update(ctx context.Context, s *block.Singles, units []unit, count float64) (w, next *mat.Dense) {
	k, d := len(units), s.Dim()
	w = mat.NewDense(k, d, nil)
	for i, u := range units {
		w.SetRow(i, u.filter)
	}
	job := parallel.Job{Cost: k * (d/2 + 8), Sum: make([]float64, k*(d+simd.RationalSums))}
	err := s.Each(ctx, w, job, func(worker *parallel.Worker, y []float32, b block.Block) {
		values, weights := s.Block(b)
		for i := range units {
			c := units[i].score
			simd.RationalScore(y[i*simd.Width:], weights, worker.Sum[k*d+i*simd.RationalSums:], c.odd, c.even, c.taper)
		}
		simd.OuterSingle(worker.Sum[:k*d], y, values)
	})
	if err != nil {
		return nil, nil
	}
	floats.Scale(1/float64(s.N()), job.Sum)
	next, root := mat.NewDense(k, d, job.Sum[:k*d]), math.Sqrt(count)
	for i, u := range units {
		means, odd, even := job.Sum[k*d+i*simd.RationalSums:], float64(u.odd), float64(u.even)
		peak, skew := means[0]-means[1], means[2]-means[3]
		units[i].evidence = evidence{root * peak / oddNoise, root * skew / evenNoise}
		floats.AddScaled(next.RawRowView(i), -odd*means[1]-even*means[3], u.filter)
		// Keeping each source's sign keeps its blend valid.
		floats.Scale(math.Copysign(1, odd*peak+even*skew), next.RawRowView(i))
	}
	return w, next
}
