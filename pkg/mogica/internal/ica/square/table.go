package square

import (
	"math"
	"slices"

	"github.com/mogica/mogica/pkg/mogica/internal/simd"
	"github.com/mogica/mogica/pkg/mogica/internal/source/scalar"
)

// Table is a density whose score is continuous, and linear within each cell of
// a grid. Its sums are a histogram: the weight, Σy and Σy² of each cell.
type Table struct {
	simd.Grid
	Lines   []float64 // for each cell, a and b in ψ = a + b·y
	Heights []float64 // for each cell, c in ln p = c − a·y − b·y²/2
}

// NewTable interpolates the score of m between the knots of g.
func NewTable(g simd.Grid, m scalar.Mixture) *Table {
	var rows [MixtureRows * simd.Width]float64
	var room [2][usualKnots]float64
	e, knots, score, centre := NewMixture(m), AppendKnots(room[0][:0], g), room[1][:0], 0.0
	for lo := 0; lo < len(knots); lo += simd.Width {
		e.At(rows[:], knots[lo:])
		if score = append(score, simd.Row(rows[:], ScoreRow)...); lo <= g.Below {
			centre = simd.Row(rows[:], logProbRow)[g.Below%simd.Width]
		}
	}
	return Interpolate(g, knots, score, centre)
}

// usualKnots is as many as the finest histogram has.
const usualKnots = 2 * simd.Width

// AppendKnots appends the edges of the cells, padded to whole rows of a block.
func AppendKnots(knots []float64, g simd.Grid) []float64 {
	for cell := range g.Cells() + 1 {
		knots = append(knots, g.Knot(cell))
	}
	return append(knots, simd.Zeros()[:-len(knots)&(simd.Width-1)]...)
}

// Interpolate returns the table that has the given score at each knot, and the
// given log-density at the centre.
func Interpolate(g simd.Grid, knots, score []float64, logProb float64) *Table {
	n := g.Cells()
	storage := make([]float64, 3*n)
	t := &Table{Grid: g, Lines: storage[: 2*n : 2*n], Heights: storage[2*n:]}
	var integral, offset float64 // of ψ from the first knot
	for cell := range n {
		lo, hi := knots[cell], knots[cell+1]
		a, b := score[cell], (score[cell+1]-score[cell])/(hi-lo)
		switch {
		case b < 0 && cell == 0: // the tails must fall for ever
			a, b = score[1], 0
		case b < 0 && cell == n-1:
			b = 0
		}
		a -= b * lo
		if cell == g.Below {
			offset = logProb + integral
		}
		t.Lines[2*cell], t.Lines[2*cell+1] = a, b
		t.Heights[cell] = lo*(a+b*lo/2) - integral
		integral += (hi - lo) * (a + b*(lo+hi)/2)
	}
	for cell := range n {
		t.Heights[cell] += offset
	}
	return t
}

// Cost implements Scorer.
func (t *Table) Cost() int { return 30 }

// Slots implements Scorer.
func (t *Table) Slots() int { return simd.CellSums * t.Cells() }

// Score implements Scorer.
func (t *Table) Score(psi, y, weights, sums, _ []float64) {
	t.LookUp(psi, y, weights, t.Lines, sums)
}

// Summarise implements Scorer.
func (t *Table) Summarise(sums []float64) Summary {
	var logProb, scoreTimesY, slope, slopeTimesY2, power float64 // as fields they would not stay in registers
	lines := t.Lines
	for _, height := range t.Heights {
		line, cell := (*[2]float64)(lines), (*[simd.CellSums]float64)(sums)
		n, linear, quadratic := cell[0], line[0]*cell[1], line[1]*cell[2]
		logProb += height*n - linear - quadratic/2
		scoreTimesY += linear + quadratic
		slope += line[1] * n
		slopeTimesY2 += quadratic
		power += cell[2]
		lines, sums = lines[2:], sums[simd.CellSums:]
	}
	return Summary{LogProb: logProb, ScoreTimesY: scoreTimesY, Slope: slope, SlopeTimesY2: slopeTimesY2, Power: power}
}

// BinsOf returns the occupied cells of a histogram whose weights sum to one,
// with counts that sum to count.
func BinsOf(sums []float64, count float64) scalar.Bins { return BinsIn(nil, sums, count) }

// BinsIn is [BinsOf], stored in room if that is large enough. The length of sums always is.
func BinsIn(room, sums []float64, count float64) scalar.Bins {
	cells, used := len(sums)/simd.CellSums, 0
	storage := slices.Grow(room[:0], 3*cells)[:3*cells]
	counts, means, variances := storage[:cells], storage[cells:2*cells], storage[2*cells:]
	for ; len(sums) >= simd.CellSums; sums = sums[simd.CellSums:] {
		if n := sums[0]; n > 0 {
			mean, spread := sums[1]/n, sums[2]/n
			if spread -= mean * mean; spread < 0 {
				spread = 0
			}
			counts[used], means[used], variances[used] = n*count, mean, spread
			used++
		}
	}
	return scalar.Bins{Counts: counts[:used:used], Means: means[:used:used], Variances: variances[:used:used]}
}

// Extent returns about the least and the greatest value in b.
func Extent(b scalar.Bins) (lo, hi float64) {
	last := len(b.Means) - 1
	return b.Means[0] - 2*math.Sqrt(b.Variances[0]), b.Means[last] + 2*math.Sqrt(b.Variances[last])
}

// Bulk returns the width of the range that holds all but the rarest values.
func Bulk(b scalar.Bins, count float64) float64 {
	lo, hi := 0, len(b.Counts)-1
	for tail := b.Counts[lo]; tail < 0.02*count; tail += b.Counts[lo] {
		lo++
	}
	for tail := b.Counts[hi]; tail < 0.02*count; tail += b.Counts[hi] {
		hi--
	}
	return b.Means[hi] - b.Means[lo] + 4*math.Sqrt(max(b.Variances[lo], b.Variances[hi]))
}
