package screen

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/mogica/mogica/pkg/mogica/internal/block"
	"github.com/mogica/mogica/pkg/mogica/internal/ica/square"
	"github.com/mogica/mogica/pkg/mogica/internal/ica/squarefit"
	"github.com/mogica/mogica/pkg/mogica/internal/linalg"
	"github.com/mogica/mogica/pkg/mogica/internal/whiten"
)

// background returns those of the far rows that the background explains better
// than the model does. The others join the model, which may then explain more.
func (s *screening) background(rows block.Rows, far []int) []int {
	const rounds = 4
	for round := 0; len(far) > 0 && s.ctx.Err() == nil; round++ {
		kept := omit(rows, far)
		frame := s.frame(kept)
		if frame == nil {
			break
		}
		far = less(far, less(far, s.beyondTail(frame.View(rows))))
		if len(far) == 0 || round == rounds {
			break
		}
		if s.plainEvents(rows, far, frame) {
			return nil
		}
		before := len(far)
		if far = s.newJudge(kept, frame).unexplained(rows, far); len(far) == before {
			break
		}
	}
	return far
}

// plainEvents reports whether rough filters, at a small part of a pilot's cost, explain all the far rows.
// Any doubt is left to the pilot, and so are rows that hold enough variance to turn a source.
// The frame is that of the other rows.
func (s *screening) plainEvents(rows block.Rows, far []int, frame *whiten.Frame) bool {
	const harmless = 0.25 // of one source's variance
	kept := omit(rows, far)
	if frame.Rank < rows.M || !s.square(rows.M) {
		return false
	}
	var power float64
	var events [][]float64
	for _, t := range far {
		z := apply(frame.Map, floats.SubTo(make([]float64, rows.M), rows.Row(t), frame.Mean))
		power, events = power+rows.Weight(t)*floats.Dot(z, z), append(events, z)
	}
	data := frame.View(kept)
	if !(power < harmless*data.TotalWeight()) {
		return false
	}
	w, samples := squarefit.EventFilters(s.ctx, data, int(pilotRows(rows.M)), events)
	if w == nil {
		return false
	}
	// Each far row lies mostly along a known direction, so any basis will do for the rest.
	j := judge{frame, linalg.Product(w, frame.Map), slices.Repeat([]bool{true}, rows.M), leakage(samples)}
	return len(j.unexplained(rows, far)) == 0
}

// leakage is the error of filters fitted to so many samples. It has a sampling part, and a bias such as sensor noise gives.
func leakage(samples float64) float64 { return math.Sqrt(4/samples + 0.02*0.02) }

// judge weighs the explanations of a far row. They differ in where they expect
// it to point, and agree on its length.
type judge struct {
	frame    *whiten.Frame // with a coordinate for each channel
	filters  *mat.Dense    // from the channels to the sources
	distinct []bool        // for each source, whether it is not Gaussian, so that its direction is known
	leak     float64       // the error of the filters
}

// newJudge fits the rows. Directions that they leave empty count as Gaussian sources,
// and so do all of them if no square pilot can stand for the model.
func (s *screening) newJudge(rows block.Rows, frame *whiten.Frame) judge {
	samples := min(count(rows), pilotRows(rows.M))
	j := judge{frame, mat.DenseCopyOf(frame.Map), make([]bool, rows.M), leakage(samples)}
	if !s.square(frame.Rank) {
		return j
	}
	filters, priors := s.pilot(rows, samples)
	picks := block.View(rows, nil, nil).Pick(256)
	for i := 0; i < frame.Rank && len(priors) == frame.Rank; i++ {
		j.filters.SetRow(i, filters.RawRowView(i))
		// A source that changes slowly has fewer independent samples than rows.
		var change float64
		for _, t := range picks {
			if t > 0 && rows.Weight(t-1) > 0 {
				change += math.Pow(floats.Dot(filters.RawRowView(i), rows.Row(t))-floats.Dot(filters.RawRowView(i), rows.Row(t-1)), 2) / 256
			}
		}
		j.distinct[i] = square.Negentropy(priors[i]) > 0.02+20/min(samples, change*count(rows))
	}
	return j
}

// unexplained returns, in order, the far rows that are not events of a source.
func (j judge) unexplained(rows block.Rows, far []int) []int {
	var strays, lone []int
	var recurring bool
	faults := j.coded(rows, far)
	for _, l := range j.lines(rows, less(far, faults)) {
		odds, recurs := 1./3, l.recurs(rows)
		if recurs { // as an event is expected to
			odds *= 100
		}
		x := floats.ScaleTo(make([]float64, rows.M), 1/math.Sqrt(l.power), l.sum)
		y := apply(j.filters, x)
		event, channel, anywhere := j.event(y), j.channel(x, y), isotropic(floats.Norm(y, 2), len(y))
		switch {
		case event+math.Log(odds) > anywhere && event > channel:
			if recurring = recurring || recurs; !recurs {
				lone = append(lone, l.rows...)
			}
		case channel > anywhere:
			faults = append(faults, l.rows...)
		default:
			strays = append(strays, l.rows...)
		}
	}
	if recurring { // lone events wait for a pilot that knows the others
		faults = append(faults, lone...)
	}
	// Many rows that point everywhere are the signal, at its loudest: all the more if the rest is only noise.
	most := 0.1
	if !slices.Contains(j.distinct, true) {
		most = 0.01
	}
	if n := count(rows); len(strays) > 10 && n-count(omit(rows, strays)) > most*n {
		strays = strays[:len(strays)/2] // the farther half waits for the next round
	}
	return slices.Sorted(slices.Values(append(faults, strays...)))
}

// coded returns the far rows that share a channel's extreme value, although they differ otherwise.
// Such a value is the end of a sensor's range, or a code for a missing reading.
func (j judge) coded(rows block.Rows, far []int) (faults []int) {
	for c, mean := range j.frame.Mean {
		distance := func(t int) float64 { return math.Abs(rows.Row(t)[c] - mean) }
		extreme := slices.MaxFunc(far, func(a, b int) int { return cmp.Compare(distance(a), distance(b)) })
		ties := slices.DeleteFunc(slices.Clone(far), func(t int) bool { return distance(t) < distance(extreme) })
		remote := distance(extreme) > 10*floats.Norm(j.frame.Back.RawRowView(c), 2) && !slices.Contains(j.frame.Constant, c)
		if remote && len(ties) > 2 && !equal(rows, ties) {
			faults = append(faults, ties...)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(faults)))
}

// equal reports whether the listed rows are all copies of one.
func equal(rows block.Rows, list []int) bool {
	return !slices.ContainsFunc(list, func(t int) bool { return !floats.Equal(rows.Row(t), rows.Row(list[0])) })
}

// less returns the rows of a list that are not in a sorted one.
func less(list, sorted []int) []int {
	return slices.DeleteFunc(slices.Clone(list), func(t int) bool { _, ok := slices.BinarySearch(sorted, t); return ok })
}

// line is far rows that point the same way. Their sum, weighted by their
// lengths along the line and divided by √power, is one row that is as far out as
// all of them together, and no more noisy than one.
type line struct {
	rows   []int
	axis   []float64 // the whitened direction of the first and farthest row
	length float64   // of that row
	sum    []float64
	power  float64
	level  bool // whether the rows have about one length
}

// recurs reports whether the line is more than copies of one row, or one run at a steady level.
func (l *line) recurs(rows block.Rows) bool {
	return !equal(rows, l.rows) && (!l.level || slices.Max(l.rows)-slices.Min(l.rows) >= 2*len(l.rows))
}

// lines groups the far rows by leader clustering (Hartigan 1975), farthest first.
func (j judge) lines(rows block.Rows, far []int) (lines []*line) {
	const compared = 256
	singles := make([]line, len(far))
	for i, t := range far {
		x := floats.SubTo(make([]float64, rows.M), rows.Row(t), j.frame.Mean)
		z := apply(j.frame.Map, x)
		length := floats.Norm(z, 2)
		singles[i] = line{rows: []int{t}, axis: floats.ScaleTo(z, 1/length, z), length: length, sum: x}
	}
	slices.SortStableFunc(singles, func(a, b line) int { return cmp.Compare(b.length, a.length) })
	across := float64(rows.M - 1)
	for _, p := range singles {
		i := slices.IndexFunc(lines[:min(len(lines), compared)], func(l *line) bool {
			cosine, ratio := floats.Dot(p.axis, l.axis), p.length/l.length
			return p.length*p.length*(1-cosine*cosine) < (across+4*math.Sqrt(2*across)+2)*(1+ratio*ratio)
		})
		if i < 0 {
			i, lines = len(lines), append(lines, &line{axis: p.axis, length: p.length, sum: make([]float64, rows.M)})
		}
		l, weight := lines[i], rows.Weight(p.rows[0])
		along := floats.Dot(p.axis, l.axis) * p.length / l.length
		l.rows, l.power, l.level = append(l.rows, p.rows...), l.power+weight*along*along, along > 0.9
		floats.AddScaled(l.sum, weight*along, p.sum)
	}
	return lines
}

// event returns the log-density of the other sources, if the largest of y has an
// event and the filters leak it into them. Among Gaussian sources it may point anywhere.
func (j judge) event(y []float64) float64 {
	const tailIndex = 0.25 // events are less often enormous than faults are
	var gaussian, others []float64
	for i, v := range y {
		if j.distinct[i] {
			others = append(others, math.Abs(v))
		} else {
			gaussian = append(gaussian, v)
		}
	}
	length := floats.Norm(gaussian, 2)
	logProb := isotropic(length, len(gaussian))
	if slices.Sort(others); others != nil && floats.Max(others) > length {
		length, logProb, others = floats.Max(others), 0, append(gaussian, others[:len(others)-1]...)
	}
	return logProb + ordinary(others, math.Hypot(1, length*j.leak), 3) - tailIndex*math.Log(length/10)
}

// channel returns the log-density of the rest of the centred row x, whose sources are y,
// if the channel whose axis lies nearest is at fault.
func (j judge) channel(x, y []float64) float64 {
	along := make([]float64, len(x))
	for c := range x {
		axis := mat.Col(nil, c, j.filters)
		along[c] = math.Abs(floats.Dot(axis, y)) / floats.Norm(axis, 2)
	}
	c := floats.MaxIdx(along)
	if slices.Contains(j.frame.Constant, c) {
		return math.Inf(-1) // the far rows are all that the channel has
	}
	rest, axis := slices.Clone(x), mat.Col(nil, c, j.filters)
	rest[c] = 0
	rest = apply(j.filters, rest)
	floats.AddScaled(rest, -floats.Dot(rest, axis)/floats.Dot(axis, axis), axis)
	return ordinary(rest, 1, 8) - ordinary([]float64{0}, 1, 8) // it has one dimension fewer than it has entries
}

// ordinary returns the log-density, by Student's t, of values of sources that have no event.
func ordinary(values []float64, scale, freedom float64) (logProb float64) {
	for _, v := range values {
		logProb += distuv.StudentsT{Sigma: scale, Nu: freedom}.LogProb(v)
	}
	return logProb
}

// isotropic returns the log-density of a point that lies anywhere on a half-sphere in d dimensions.
func isotropic(radius float64, d int) float64 {
	gamma, _ := math.Lgamma(float64(d) / 2)
	return gamma - float64(d)/2*math.Log(math.Pi) - float64(d-1)*math.Log(radius)
}

func apply(m *mat.Dense, x []float64) []float64 {
	y := make([]float64, m.RawMatrix().Rows)
	linalg.Apply(y, m, x, nil)
	return y
}
