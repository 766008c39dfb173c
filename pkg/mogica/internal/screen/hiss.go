package screen

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/pkg/mogica/internal/kernel"
)

// faint is the greatest amplitude of hiss, as a part of the channels' deviations.
const faint = 0.2

// WithoutHiss sets aside the rows in which every channel is faint at once, and
// reports whether there were any. The sensors' own noise is all that such rows
// show, and learned priors would turn the sources to suit it.
//
// Sparse sources are often all faint too, but no more often than independence
// predicts. Telling the two apart takes a first fit of r: a mixing matrix whose
// columns are in the data's units, and the filters that undo it.
func (r Result) WithoutHiss(mixing, filters *mat.Dense) (Result, bool) {
	data := kernel.View(r.Rows, nil, nil)
	if data.Count() < fewestRows {
		return r, false
	}
	picks := data.Pick(int(min(probes, data.Count())))
	seen := mat.NewDense(len(picks), r.Rows.M, nil)
	for i, t := range picks {
		seen.SetRow(i, r.Rows.Row(t))
	}
	deviations := make([]float64, r.Rows.M)
	for j := range deviations {
		deviations[j] = floats.Norm(mixing.RawRowView(j), 2)
	}
	expected := shuffled(seen, r.Frame.Mean, mixing, filters)
	// The signal may pause, or the recording may drop out along with its offsets.
	for _, centre := range [][]float64{r.Frame.Mean, make([]float64, r.Rows.M)} {
		if b, ok := findHiss(seen, expected, centre, deviations); ok {
			dropped := r.drop(b.rows(r.Rows), 0)
			return r, dropped
		}
	}
	return r, false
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

// findHiss returns a ball about the centre that holds a distinct cluster of the
// rows seen, and far fewer of those expected.
func findHiss(seen, expected *mat.Dense, centre, deviations []float64) (ball, bool) {
	const shell = 0.6 // the most that doubling the radius may add
	for amplitude := faint; amplitude > faint/10; amplitude /= 2 {
		b := ball{centre, floats.ScaleTo(make([]float64, len(centre)), amplitude, deviations)}
		inside := b.holds(seen, 1)
		if len(inside) < fewestCopies {
			break
		}
		if !exceeds(len(inside), len(b.holds(expected, 1))) {
			continue
		}
		for step := 0; step < 6 && len(inside) > 0; step++ {
			b = ballOf(inside, deviations)
			inside = b.holds(seen, 1)
		}
		if floats.Norm(b.scales, 2) < faint*floats.Norm(deviations, 2) &&
			exceeds(len(b.holds(seen, 0.5)), len(b.holds(expected, 0.5))) &&
			float64(len(b.holds(seen, 2))) < (1+shell)*float64(len(inside)) {
			return b, true
		}
	}
	return ball{}, false
}

// exceeds reports whether one count is well above another, and not by chance.
func exceeds(count, other int) bool {
	a, b := float64(count), float64(other)
	return a > 1.25*b && a-b > 3*math.Sqrt(a+b)
}

// ball is the region that holds nearly all of a noise with the given centre and
// a scale for each channel. Channels of scale 0 are ignored.
type ball struct{ centre, scales []float64 }

// ballOf estimates the noise in the rows by medians, which the signal among them hardly moves.
func ballOf(rows [][]float64, deviations []float64) ball {
	const medianOfNormal = 0.6745 // of its absolute value
	b := ball{make([]float64, len(deviations)), make([]float64, len(deviations))}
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

// contains reports whether x is in the ball, once its radius is multiplied by size.
func (b ball) contains(x []float64, size float64) bool {
	// Gaussian noise passes this squared radius less than once in a thousand rows.
	limit, square := 9.0, 0.0
	for j, scale := range b.scales {
		if scale > 0 {
			u := (x[j] - b.centre[j]) / scale
			limit, square = limit+2.5, square+u*u
		}
	}
	return square < size*size*limit
}

// holds returns the rows of x that the ball contains at the given size.
func (b ball) holds(x *mat.Dense, size float64) (rows [][]float64) {
	for t := range x.RawMatrix().Rows {
		if row := x.RawRowView(t); b.contains(row, size) {
			rows = append(rows, row)
		}
	}
	return rows
}

// rows returns the indices of the rows in the ball that still count.
func (b ball) rows(all kernel.Rows) (found []int) {
	for t := range all.N {
		if all.Weight(t) > 0 && b.contains(all.Row(t), 1) {
			found = append(found, t)
		}
	}
	return found
}
