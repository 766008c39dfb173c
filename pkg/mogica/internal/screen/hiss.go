package screen

import (
	"math"
	"math/rand/v2"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/pkg/mogica/internal/kernel"
)

// faint is the greatest amplitude of hiss that shows in single rows, as a part of the channels' deviations.
const faint = 0.2

// WithoutHiss sets aside the pauses, or else the rows in which every channel is faint
// at once, and reports whether there were any. The sensors' own noise is all
// that such rows show, and learned priors would turn the sources to suit it.
//
// Sparse sources are often all faint too, but no more often than independence
// predicts. Telling the two apart takes a first fit of r: a mixing matrix whose
// columns are in the data's units, and the filters that undo it.
func (r Result) WithoutHiss(mixing, filters *mat.Dense) (Result, bool) {
	data := kernel.View(r.Rows, nil, nil)
	if data.Count() < fewestRows {
		return r, false
	}
	deviations := make([]float64, r.Rows.M)
	for j := range deviations {
		deviations[j] = floats.Norm(mixing.RawRowView(j), 2)
	}
	if rows := r.pauses(deviations); rows != nil {
		dropped := r.drop(rows, 0)
		return r, dropped
	}
	draw := func(n float64) trial {
		picks := data.Pick(int(min(n, data.Count())))
		seen := mat.NewDense(len(picks), r.Rows.M, nil)
		for i, t := range picks {
			seen.SetRow(i, r.Rows.Row(t))
		}
		return trial{seen, sync.OnceValue(func() *mat.Dense { return shuffled(seen, r.Frame.Mean, mixing, filters) }), deviations}
	}
	glance := draw(probes)
	// The signal may pause, or the recording may drop out along with its offsets.
	for _, centre := range [][]float64{r.Frame.Mean, make([]float64, r.Rows.M)} {
		if glance.suspects(centre, 0.5) == nil {
			continue
		}
		if b, ok := draw(8 * probes).hiss(centre); ok {
			dropped := r.drop(b.rows(r.Rows), 0)
			return r, dropped
		}
	}
	return r, false
}

// trial is some of the rows, and what they would be if the sources were independent.
type trial struct {
	seen       *mat.Dense
	expected   func() *mat.Dense
	deviations []float64 // of the channels
}

// suspects returns the balls about a centre that hold a cluster of the rows
// seen, and fewer of those expected by at least z standard errors.
func (t trial) suspects(centre []float64, z float64) (found []ball) {
	const fewest = 6
	widest := ball{centre, floats.ScaleTo(make([]float64, len(centre)), faint, t.deviations)}
	seen := widest.distances(t.seen)
	expected := sync.OnceValue(func() []float64 { return widest.distances(t.expected()) })
	for size := 1.0; size > 0.1; size /= 2 {
		inside := below(seen, size)
		// Even on a line, twice the radius holds twice as many ordinary rows.
		if inside >= fewest && below(seen, 2*size) < 1.9*inside && exceeds(inside, below(expected(), size), z) {
			found = append(found, ball{centre, floats.ScaleTo(make([]float64, len(centre)), size, widest.scales)})
		}
	}
	return found
}

// hiss returns the first suspect that, once it is fitted to its cluster, is
// faint, distinct, and fuller than chance allows.
func (t trial) hiss(centre []float64) (ball, bool) {
	for _, b := range t.suspects(centre, 3) {
		for range 6 {
			b = b.refitted(t.seen, t.deviations)
		}
		seen := b.distances(t.seen)
		if floats.Norm(b.scales, 2) < faint*floats.Norm(t.deviations, 2) && below(seen, 2) < 1.6*below(seen, 1) &&
			exceeds(below(seen, 0.5), below(b.distances(t.expected()), 0.5), 3) {
			return b, true
		}
	}
	return ball{}, false
}

// exceeds reports whether a count is above another by a tenth, and by z standard errors.
func exceeds(count, other, z float64) bool {
	return count > 1.1*other && count-other > z*math.Sqrt(count+other)
}

// below counts the values that are less than a limit.
func below(values []float64, limit float64) float64 {
	return float64(floats.Count(func(v float64) bool { return v < limit }, values))
}

// shuffled returns the rows of x with each source's values in an order of its own.
func shuffled(x *mat.Dense, mean []float64, mixing, filters *mat.Dense) *mat.Dense {
	var sources, out mat.Dense
	n, _ := x.Dims()
	out.CloneFrom(x)
	for t := range n {
		floats.Sub(out.RawRowView(t), mean)
	}
	sources.Mul(filters, out.T())
	rng := rand.New(rand.NewPCG(0, 0))
	for i := range sources.RawMatrix().Rows {
		s := sources.RawRowView(i)
		rng.Shuffle(n, func(a, b int) { s[a], s[b] = s[b], s[a] })
	}
	out.Mul(sources.T(), mixing.T())
	for t := range n {
		floats.Add(out.RawRowView(t), mean)
	}
	return &out
}

// ball is the region that holds nearly all of a noise with the given centre and
// a scale for each channel. Channels of scale 0 are ignored.
type ball struct{ centre, scales []float64 }

// refitted estimates the noise from the rows of x in the ball by medians, which
// the signal among them hardly moves.
func (b ball) refitted(x *mat.Dense, deviations []float64) ball {
	const medianOfNormal = 0.6745 // of its absolute value
	var rows [][]float64
	for t, distance := range b.distances(x) {
		if distance < 1 {
			rows = append(rows, x.RawRowView(t))
		}
	}
	if rows == nil {
		return b
	}
	b = ball{make([]float64, len(deviations)), make([]float64, len(deviations))}
	values := make([]float64, len(rows))
	for j, deviation := range deviations {
		for i, row := range rows {
			values[i] = row[j]
		}
		b.centre[j] = median(values)
		for i, v := range values {
			values[i] = math.Abs(v - b.centre[j])
		}
		if deviation > 0 {
			b.scales[j] = max(median(values)/medianOfNormal, 1e-3*deviation)
		}
	}
	return b
}

// median sorts the values.
func median(values []float64) float64 {
	slices.Sort(values)
	return values[len(values)/2]
}

// distance returns how far x is from the centre, in radii.
func (b ball) distance(x []float64) float64 {
	square, channels := b.square(x)
	// Gaussian noise passes this squared radius less than once in a thousand rows.
	return math.Sqrt(square / (9 + 2.5*channels))
}

// square returns the sum of x's standardised squares, and their number.
func (b ball) square(x []float64) (sum, channels float64) {
	for j, scale := range b.scales {
		if scale > 0 {
			u := (x[j] - b.centre[j]) / scale
			sum, channels = sum+u*u, channels+1
		}
	}
	return sum, channels
}

func (b ball) distances(x *mat.Dense) []float64 {
	distances := make([]float64, x.RawMatrix().Rows)
	for t := range distances {
		distances[t] = b.distance(x.RawRowView(t))
	}
	return distances
}

// rows returns the indices of the rows in the ball that still count.
func (b ball) rows(all kernel.Rows) (found []int) {
	for t := range all.N {
		if all.Weight(t) > 0 && b.distance(all.Row(t)) < 1 {
			found = append(found, t)
		}
	}
	return found
}
