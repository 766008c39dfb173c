package viz

import (
	"fmt"
	"math"
	"slices"

	"github.com/go-gota/gota/dataframe"
	"gonum.org/v1/plot/vg"
)

// A grid holds z at every pair of sorted, distinct xs and ys, and NaN elsewhere.
type grid struct {
	xs, ys []float64
	z      []float64 // row by row, x fastest
}

func distinct(values []float64) []float64 {
	out := slices.Compact(slices.Clone(values))
	slices.Sort(out)
	return slices.Compact(out)
}

func newGrid(xs, ys, zs []float64) (grid, error) {
	g := grid{xs: distinct(xs), ys: distinct(ys)}
	for _, v := range slices.Concat(g.xs, g.ys) {
		if !finite(v) {
			return g, fmt.Errorf("a grid cannot have a point at %g", v)
		}
	}
	n := len(g.xs) * len(g.ys)
	if n > 1000 && n > 8*len(zs) {
		return g, fmt.Errorf("%d rows with %d different x and %d different y are not a grid", len(zs), len(g.xs), len(g.ys))
	}
	g.z = slices.Repeat([]float64{math.NaN()}, n)
	for k, z := range zs {
		i, _ := slices.BinarySearch(g.xs, xs[k])
		j, _ := slices.BinarySearch(g.ys, ys[k])
		if !math.IsNaN(g.z[j*len(g.xs)+i]) {
			return g, fmt.Errorf("row %d repeats a point of the grid: summarise or filter first", k+1)
		}
		g.z[j*len(g.xs)+i] = z
	}
	return g, nil
}

// Contour draws the curves on which column z equals each level. The rows form
// a grid over x and y, as from [FromGrid]. With no levels it spreads seven
// over z's range; give them to make panels comparable.
func Contour(df dataframe.DataFrame, x, y, z string, levels ...float64) *Figure {
	build := func(l *layer, p *panel) error { return buildContour(l, p, levels) }
	return newFigure(&layer{df: df, cols: []string{x, y, z}, build: build, groups: true}, x, y)
}

func buildContour(l *layer, p *panel, levels []float64) error {
	cols, err := l.numbers()
	if err != nil {
		return err
	}
	groups, err := l.split()
	if err != nil {
		return err
	}
	if len(levels) == 0 {
		var z axis
		z.include(cols[2]...)
		levels = Linspace(z.lo, z.hi, 9)[1:8]
	}
	p.x.tight, p.y.tight = true, true
	for _, part := range groups {
		g, err := newGrid(pick(part, cols[0]), pick(part, cols[1]), pick(part, cols[2]))
		if err != nil {
			return err
		}
		p.x.include(g.xs...)
		p.y.include(g.ys...)
		p.add(l, part.label, keyLine, func(v view, s style) {
			for _, level := range levels {
				for _, path := range g.contours(level) {
					points := make([]vg.Point, len(path))
					for i, e := range path {
						points[i] = v.at(g.crossing(e, level))
					}
					v.stroke(s, 1, points...)
				}
			}
		})
	}
	return nil
}

// An edge joins a point of the grid above a level to a neighbour that is not.
type edge struct{ above, below int }

func (g grid) crossing(e edge, level float64) (x, y float64) {
	t := (g.z[e.above] - level) / (g.z[e.above] - g.z[e.below])
	n := len(g.xs)
	return (1-t)*g.xs[e.above%n] + t*g.xs[e.below%n], (1-t)*g.ys[e.above/n] + t*g.ys[e.below/n]
}

// contours returns each curve at a level as the edges that it crosses.
func (g grid) contours(level float64) [][]edge {
	starts, next := g.march(level)
	entered := map[edge]bool{}
	for _, e := range next {
		entered[e] = true
	}
	var paths [][]edge
	for _, loops := range []bool{false, true} { // Open curves go first, from their ends.
		for _, e := range starts {
			if _, ok := next[e]; !ok || entered[e] != loops {
				continue
			}
			path := []edge{e}
			for to, ok := next[e]; ok; to, ok = next[e] {
				delete(next, e)
				path, e = append(path, to), to
			}
			paths = append(paths, path)
		}
	}
	return paths
}

// march is marching squares. Going round a cell, it links each edge that rises
// through the level to an edge that falls through it.
func (g grid) march(level float64) (starts []edge, next map[edge]edge) {
	next = map[edge]edge{}
	n := len(g.xs)
	for k := 0; k+n+1 < len(g.z); k++ {
		cell := [4]int{k, k + 1, k + n + 1, k + n}
		mean := (g.z[k] + g.z[k+1] + g.z[k+n] + g.z[k+n+1]) / 4
		if k%n == n-1 || !finite(mean) {
			continue
		}
		above := func(i int) bool { return g.z[cell[i&3]] > level }
		step := 1
		if mean > level { // At a saddle, the centre decides which corners join.
			step = -1
		}
		for i := range 4 {
			if above(i) || !above(i+1) {
				continue
			}
			j := i + step
			for !above(j) || above(j+1) {
				j += step
			}
			rise := edge{cell[(i+1)&3], cell[i]}
			starts, next[rise] = append(starts, rise), edge{cell[j&3], cell[(j+1)&3]}
		}
	}
	return starts, next
}
