package square

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mogica/mogica/pkg/mogica/internal/kernel"
)

// aside is a point whose rows take no part in finding the directions.
type aside struct {
	rows   []int
	z      []float64 // in the units of the data
	weight float64
	width  float64 // the variance of the component that will describe it
}

// rowsOf returns the rows that were set aside, in order.
func rowsOf(asides []aside) []int {
	var rows []int
	for _, a := range asides {
		rows = append(rows, a.rows...)
	}
	slices.Sort(rows)
	return slices.Compact(rows)
}

// screen sets aside what says nothing about the directions but would dominate
// a learned prior: a few isolated outliers, and rows that repeat among ordinary
// data, such as digital silence. What is left has mean zero and unit covariance.
func screen(ctx context.Context, s *sample) (*sample, []aside) {
	var asides []aside
	setAside := func(groups [][]int, width float64) bool {
		rest, ok := s.without(slices.Concat(groups...)).whitened(ctx)
		if !ok {
			return false
		}
		for _, rows := range groups {
			a := aside{rows: rows, z: make([]float64, s.dim()), width: width}
			s.data.At(a.z, rows[0])
			for _, t := range rows {
				a.weight += s.weight(t)
			}
			asides = append(asides, a)
		}
		s = rest
		return true
	}
	// One outlier can hide a smaller one.
	for range 3 {
		tallest, centred := s.survey(ctx)
		if !centred {
			if moved, ok := s.whitened(ctx); ok {
				s = moved
				continue
			}
		}
		if rows := s.outliers(tallest); rows == nil || !setAside(rows, 1) {
			break
		}
	}
	if groups := s.repeats(ctx); groups != nil {
		setAside(groups, 1e-3)
	}
	return s, asides
}

// survey returns the greatest squared length in each block, and whether the mean is zero.
func (s *sample) survey(ctx context.Context) (tallest []float64, centred bool) {
	d := s.dim()
	tallest = make([]float64, (s.data.N()+kernel.Width-1)/kernel.Width)
	job := kernel.Job{Cost: 4*d + 20, Scratch: (d + 1) * kernel.Width, Sum: make([]float64, d)}
	ones := slices.Repeat([]float64{1}, d)
	_ = s.each(ctx, job, func(w *kernel.Worker, b kernel.Block) { // a cancelled survey finds nothing
		squares, lengths := w.Scratch[:d*kernel.Width], kernel.Row(w.Scratch, d)
		for i := range d {
			kernel.Weigh(kernel.Row(squares, i), kernel.Row(b.X, i), kernel.Row(b.X, i))
		}
		kernel.Mul(lengths, ones, squares)
		kernel.Outer(w.Sum, b.Weights, b.X)
		var most float64
		for t, length := range lengths {
			if length > most && b.Weights[t] > 0 {
				most = length
			}
		}
		tallest[b.Start/kernel.Width] = most
	})
	return tallest, floats.Norm(job.Sum, 2) < 1e-6*s.total
}

// outliers returns the few rows, if any, that lie several times as far out as
// all the others and hold a noticeable part of the variance.
func (s *sample) outliers(tallest []float64) [][]int {
	const most, gap, leverage = 8, 2.5, 0.01
	unit := s.count / s.total
	threshold := max(leverage*s.count, 100, 6*float64(s.dim()))
	if floats.Max(tallest) < threshold {
		return nil
	}
	type row struct {
		t      int
		length float64
	}
	var far []row
	blocks, z := make([]int, len(tallest)), make([]float64, s.dim())
	floats.Argsort(tallest, blocks)
	for _, block := range blocks[max(len(blocks)-most-1, 0):] {
		for t := block * kernel.Width; t < min((block+1)*kernel.Width, s.data.N()); t++ {
			if s.weight(t) > 0 {
				s.at(z, t)
				far = append(far, row{t, floats.Dot(z, z)})
			}
		}
	}
	slices.SortStableFunc(far, func(a, b row) int { return cmp.Compare(b.length, a.length) })
	var groups [][]int
	isolated, count := 0, 0.0
	for i, r := range far[:min(most, len(far)-1)] {
		if count += unit * s.weight(r.t); r.length < threshold || count > min(most, 1+s.count/500) {
			break
		}
		groups = append(groups, []int{r.t})
		if r.length > gap*gap*far[i+1].length {
			isolated = i + 1
		}
	}
	if isolated == 0 {
		return nil
	}
	return groups[:isolated]
}

// repeats returns the rows at each of the few points that hold a noticeable
// part of the sample. It returns nil if most other rows repeat too, for then
// the sources are discrete and every row counts.
func (s *sample) repeats(ctx context.Context) [][]int {
	const probes, most, share, least = 400, 3, 0.005, 20
	radius := 0.015 * math.Sqrt(float64(s.dim()))
	if s.dim() == 1 || s.count < 2*least {
		return nil
	}
	n := int(min(probes, s.count))
	clusters := cluster(s.rows(n), radius)
	rest, repeated := n, 0
	for i, c := range clusters {
		if i < most {
			rest -= c.size
		} else {
			repeated += c.size
		}
	}
	if 2*repeated >= rest {
		return nil
	}
	var groups [][]int
	for _, c := range clusters[:min(most, len(clusters))] {
		rows := s.near(ctx, c.centre, radius)
		var weight float64
		for _, t := range rows {
			weight += s.weight(t) / s.total
		}
		if weight > share && weight*s.count >= least {
			groups = append(groups, rows)
		}
	}
	return groups
}

type clump struct {
	centre []float64
	size   int
}

// cluster returns the points, over two radii apart, that have three or more
// rows within the radius, largest first.
func cluster(rows kernel.Rows, radius float64) []clump {
	keys, order := make([]float64, rows.N), make([]int, rows.N)
	for t := range keys {
		keys[t] = rows.Row(t)[0]
	}
	floats.Argsort(keys, order)
	var clumps []clump
	taken := make([]bool, rows.N)
	for i, t := range order {
		if taken[i] {
			continue
		}
		c := clump{rows.Row(t), 1}
		for j := i + 1; j < rows.N && keys[j]-keys[i] < radius; j++ {
			if !taken[j] && within(c.centre, rows.Row(order[j]), radius) {
				taken[j] = true
				c.size++
			}
		}
		overlaps := func(other clump) bool { return within(c.centre, other.centre, 2*radius) }
		if c.size >= 3 && !slices.ContainsFunc(clumps, overlaps) {
			clumps = append(clumps, c)
		}
	}
	slices.SortStableFunc(clumps, func(a, b clump) int { return b.size - a.size })
	return clumps
}

func within(a, b []float64, radius float64) bool {
	room := radius * radius
	for i := range a {
		if room -= (a[i] - b[i]) * (a[i] - b[i]); room < 0 {
			return false
		}
	}
	return true
}

// near returns the rows within a radius of a point, in order.
func (s *sample) near(ctx context.Context, point []float64, radius float64) []int {
	found := make([][]int, (s.data.N()+kernel.Width-1)/kernel.Width)
	_ = s.each(ctx, kernel.Job{Cost: 20, Scratch: len(point)}, func(w *kernel.Worker, b kernel.Block) { // fewer rows if cancelled
		z := w.Scratch[:len(point)]
		for t := range b.N {
			if math.Abs(b.X[t]-point[0]) > radius {
				continue
			}
			for i := range z {
				z[i] = b.X[i*kernel.Width+t]
			}
			if within(z, point, radius) {
				found[b.Start/kernel.Width] = append(found[b.Start/kernel.Width], b.Start+t)
			}
		}
	})
	return slices.Concat(found...)
}
