package screen

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/pkg/mogica/internal/block"
	"github.com/mogica/mogica/pkg/mogica/internal/simd"
)

// far returns the rows that lie beyond the tail of the others. Such rows inflate
// the covariance that measures them, so it is estimated again without them until
// they stay the same (the concentration steps of Rousseeuw and Van Driessen 1999).
func (s *screening) far(rows block.Rows) []int {
	const steps = 8
	far := s.extremeCells(rows)
	for step := 0; step < steps && s.ctx.Err() == nil && s.frame(omit(rows, far)) != nil; step++ {
		before := far
		if far = s.beyondTail(s.last.View(rows)); far == nil || slices.Equal(far, before) {
			break
		}
	}
	return far
}

// extremeCells returns the rows with a value beyond the tail of its channel. If all the
// rows could be whitened, it gives up when these are too rare to hide each other.
func (s *screening) extremeCells(rows block.Rows) (found []int) {
	data := block.View(rows, nil, nil)
	n := int(data.Count())
	few := data.Pick(min(n, 95))
	medians, scales, values := make([]float64, rows.M), mat.NewDense(rows.M, rows.M, nil), make([]float64, len(few))
	for j := range medians {
		for i, t := range few {
			values[i] = rows.Row(t)[j]
		}
		slices.Sort(values)
		// A railed channel repeats its extreme value, which must not set the scale.
		lo, hi, middle := values[0], values[len(values)-1], values[len(values)/2]
		inner := slices.DeleteFunc(values, func(v float64) bool { return v != middle && (v == lo || v == hi) })
		// Two thirds of a Gaussian lie within a deviation. A channel at rest has no scale, but its squares must not overflow.
		deviation, most := math.Inf(1), 2*len(inner)/3
		for i, v := range inner[most:] {
			deviation = min(deviation, (v-inner[i])/2)
		}
		medians[j] = middle
		scales.Set(j, j, 1/cmp.Or(deviation, 1e100))
	}
	data = block.View(rows, medians, scales)
	if probes := max(1024, 64*rows.M); s.last != nil && n > probes && len(s.beyondTail(data.Select(data.Pick(probes), nil))) < 2 {
		return nil
	}
	if found = s.beyondTail(data); count(omit(rows, found)) < 0.54*float64(n) { // half the rows of a discrete channel may be at its ends
		return nil
	}
	return found
}

// tailStart is the length at which the tail begins, in so many dimensions.
func tailStart(dimensions int) float64 { return math.Sqrt(max(25, 3*float64(dimensions))) }

// beyondTail returns the standardised samples that lie past the first wide gap in their lengths. The rows of
// a pop or a burst would fill that gap, so each run of them counts once, at its peak (runs declustering).
func (s *screening) beyondTail(data *block.Data) (found []int) {
	type sample struct {
		t            int
		length, peak float64 // the peak of a run is held by its last row
	}
	start, blocks := tailStart(data.Dim()), make([][]sample, block.Count(data.N()))
	data.EachSquare(func(b block.Block, squares []float64) {
		own, least := &blocks[b.Start/simd.Width], start*start
		for t, square := range squares {
			if !(square <= least) && b.Weights[t] > 0 {
				*own = append(*own, sample{b.Start + t, math.Sqrt(square), math.Sqrt(square)})
			}
		}
	})
	tail := slices.Concat(blocks...)
	for i := 1; i < len(tail); i++ {
		if tail[i].t == tail[i-1].t+1 {
			tail[i].peak, tail[i-1].peak = max(tail[i].peak, tail[i-1].peak), 0
		}
	}
	// Only a square pilot can tell the sources' own events from faults, so without one the gap must be wider.
	end, gap, excess := 2*start, 2.5, 0.0
	if s.square(data.Dim()) {
		gap = 2
	}
	for reached := 0.0; reached < end; {
		reached, excess = end, 0
		for _, p := range tail {
			if p.length <= reached {
				excess += max(0, p.length*p.length-4*start*start)
			}
			if p.peak <= reached {
				end = max(end, gap*p.peak)
			}
		}
	}
	// Whatever its shape, a tail that holds as much variance as a whole source could capture the fit.
	if excess > float64(data.N()) && s.square(data.Dim()) {
		end = 2 * start
	}
	for _, p := range tail {
		if !(p.length <= end) {
			found = append(found, p.t)
		}
	}
	return found
}

// withNeighbours adds to the faults the rest of each pop or burst: the rows in the tail that
// adjoin a fault, and are at least a tenth as far out. Judged singly, they would pass for signal.
func (s *screening) withNeighbours(rows block.Rows, faults, far []int) []int {
	if len(faults) == 0 || s.frame(omit(rows, far)) == nil {
		return faults
	}
	data, z, kept := s.last.View(rows), make([]float64, rows.M), omit(rows, faults)
	length := func(t int) float64 { data.At(z, t); return floats.Norm(z, 2) }
	for i := 0; i < len(faults); i++ {
		for _, t := range []int{faults[i] - 1, faults[i] + 1} {
			if t >= 0 && t < rows.N && kept.Weights[t] > 0 && length(t) > max(tailStart(rows.M), length(faults[i])/10) {
				faults, kept.Weights[t] = append(faults, t), 0
			}
		}
	}
	return faults
}
