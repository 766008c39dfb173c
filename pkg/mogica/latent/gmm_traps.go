package latent

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/pkg/mogica/internal/check"
	"github.com/mogica/mogica/pkg/mogica/internal/kernel"
)

// A trap is a single point that is foreign to the data, and would cost them a
// component or distort one, whichever optimum were chosen. Distance from the mean
// alone cannot tell: in a mixture a small, distant group is as real as a large one.
// So traps are not screening, which judges rows against one whitened cloud before
// a fit and would set such a group aside. They are judged one at a time, during the search.
const (
	farOut       = 20.0 // deviations from every component, beyond the usual √M
	outside      = 6.0  // deviations from the mean of all rows
	manyRepeats  = 10.0 // times as many as any other row has
	paddingShare = 0.01 // of the rows
)

// evidentTrap returns a trap that shows before any mixture is fitted, if there is one.
func (f *mixtureFitter) evidentTrap(sketch kernel.Rows, k int) []float64 {
	if point := f.padding(sketch, k); point != nil {
		return point
	}
	return f.stray(sketch, k)
}

// padding returns the row that makes up a good part of the table, if no other
// is repeated nearly as often. The sketch nominates it.
func (f *mixtureFitter) padding(sketch kernel.Rows, k int) []float64 {
	t := f.table
	if _, most, second := census(sketch); most < paddingShare*t.total/2 || most < manyRepeats*second/4 {
		return nil
	}
	point, most, second := census(t.Rows)
	if most < paddingShare*t.total || most < manyRepeats*second || !f.canSpare(point, k) {
		return nil
	}
	return slices.Clone(point)
}

// stray returns the farthest row, if it is one of a few that lie far outside the
// data and beyond a wide gap. Even where such a row wins no component of its own,
// it stretches one. The sketch nominates it.
func (f *mixtureFitter) stray(sketch kernel.Rows, k int) []float64 {
	const few, gap = 3, 2.5
	t := f.table
	if !f.farInAColumn(sketch.Row(floats.MaxIdx(t.distances(sketch, f.scale))), sketch) {
		return nil
	}
	distances := t.distances(t.Rows, f.scale)
	point := t.Row(floats.MaxIdx(distances))
	for range few {
		last := floats.Max(distances)
		for i, d := range distances {
			if d == last { // repeats go together
				distances[i] = 0
			}
		}
		if last > gap*gap*floats.Max(distances) && f.farInAColumn(point, sketch) && f.canSpare(point, k) {
			return slices.Clone(point)
		}
	}
	return nil
}

// farInAColumn reports whether a point is many deviations from the mean of some
// column, and many of its steps too: the rare value of a flag is no outlier.
func (f *mixtureFitter) farInAColumn(point []float64, sketch kernel.Rows) bool {
	for j, variance := range f.table.variance {
		d := math.Abs(point[j] - f.table.mean[j])
		if variance > 0 && d > farOut*math.Sqrt(variance) && d > farOut*resolution(sketch, j) {
			return true
		}
	}
	return false
}

// trap returns the point that a component of g has taken for itself, if it lies
// far from the others or is repeated much more often than any other row.
func (f *mixtureFitter) trap(g *gaussians) []float64 {
	t, rank := f.table, g.rank()
	for k, weight := range g.weights {
		alone := f.narrow(g.root(k)) == rank
		if f.family.shared() {
			alone = weight*float64(t.N) < 1.5
		}
		if !alone {
			continue
		}
		point := nearestRow(t.Rows, g.mean(k), f.scale)
		foreign := f.outlying(g, k, point)
		if !foreign && weight*float64(t.N) > manyRepeats/2 {
			commonest, most, second := census(t.Rows)
			foreign = floats.Same(point, commonest) && most >= manyRepeats*second
		}
		if foreign && f.canSpare(point, len(g.weights)) {
			return slices.Clone(point)
		}
	}
	return nil
}

// repeatUnder returns the commonest row, if it is at least twice as common as any
// other and makes up a good part of a collapsed component. A few repeats are
// harmless until then, and in discrete columns they are ordinary.
func (f *mixtureFitter) repeatUnder(d *density) []float64 {
	t, collapsed := f.table, f.collapsed(d.gaussians)
	if collapsed == nil || f.blurred(t.Rows).isBlurred() {
		return nil
	}
	point, most, second := census(t.Rows)
	if most < 2*second || !f.canSpare(point, len(d.weights)) {
		return nil
	}
	offset := make([]float64, f.m)
	for _, k := range collapsed {
		// No member of a component is farther out, squared, than one over its share.
		share := most / (d.weights[k] * t.total)
		if share > 0.25 && share*d.squaredLength(k, floats.SubTo(offset, point, d.mean(k))) < 1 {
			return slices.Clone(point)
		}
	}
	return nil
}

// canSpare reports whether point is a whole row, and enough others remain for k components.
func (f *mixtureFitter) canSpare(point []float64, k int) bool {
	return !floats.HasNaN(point) && check.Distinct(f.table.Rows, 2*k*(f.size()/f.m+1)) == nil
}

// census returns the row with the greatest total weight over its repeats, that
// weight, and the next greatest.
func census(rows kernel.Rows) (commonest []float64, most, second float64) {
	weights, leader := make(map[uint64]float64, min(rows.N, 1<<12)), uint64(0)
	for i := range rows.N {
		var hash uint64
		for _, v := range rows.Row(i) {
			hash = (hash ^ hash>>29 ^ math.Float64bits(v+0)) * 0x9e3779b97f4a7c15
		}
		weights[hash] += rows.Weight(i)
		switch w := weights[hash]; {
		case w > most && hash == leader:
			commonest, most = rows.Row(i), w
		case w > most:
			commonest, most, second, leader = rows.Row(i), w, most, hash
		case hash != leader:
			second = max(second, w)
		}
	}
	return commonest, most, second
}

// outlying reports whether a point lies outside the data as a whole, and far from
// every component but k. Both distances are in each column's standard deviations.
func (f *mixtureFitter) outlying(g *gaussians, k int, point []float64) bool {
	t, extreme := f.table, 0.0
	for j, variance := range t.variance {
		if d := point[j] - t.mean[j]; variance > 0 {
			extreme = max(extreme, d*d/max(variance-d*d*g.weights[k], 0)) // the variance without the point
		}
	}
	limit, sound := farOut+math.Sqrt(float64(g.rank())), 0.0
	for c, weight := range g.weights {
		if c == k || f.narrow(g.root(c)) > 0 {
			continue
		}
		distance := 0.0
		for j, floor := range f.floors {
			if row, d := f.lower(g.root(c), j), point[j]-g.mean(c)[j]; floor > 0 {
				distance += d * d / floats.Dot(row, row)
			}
		}
		if sound += weight; distance < limit*limit {
			return false
		}
	}
	return extreme > outside*outside && sound > 0.9
}

// nearestRow returns the complete row nearest to a point, in units of scale.
func nearestRow(rows kernel.Rows, point, scale []float64) []float64 {
	best, least := 0, math.Inf(1)
	for i := range rows.N {
		distance := 0.0
		for j, v := range rows.Row(i) {
			distance += math.Abs(v-point[j]) / scale[j]
		}
		if distance < least {
			best, least = i, distance
		}
	}
	return rows.Row(best)
}

func among(points [][]float64, row []float64) bool {
	return slices.ContainsFunc(points, func(p []float64) bool { return floats.Same(p, row) })
}

// without returns the table less every row that equals one of the points.
func (t *table) without(points [][]float64) (*table, error) {
	return newTable(filter(t.Rows, func(i int) bool { return !among(points, t.Row(i)) }), needs{covariance: t.cov != nil})
}

// rowsAt lists the rows of x that equal one of the points.
func rowsAt(x mat.Matrix, points [][]float64) (list []int) {
	if points == nil {
		return nil
	}
	rows := kernel.RowsOf(x)
	for i := range rows.N {
		if among(points, rows.Row(i)) {
			list = append(list, i)
		}
	}
	return list
}
