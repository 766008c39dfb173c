package viz

import (
	"fmt"
	"math"

	"github.com/go-gota/gota/dataframe"
	"gonum.org/v1/plot/vg"
)

// Histogram draws the density of a column, so that a probability density can be
// laid over it. With bins = 0 it chooses their number. The bins span the data,
// or XRange if that is set; rows outside still count towards the total.
func Histogram(df dataframe.DataFrame, x string, bins int) *Figure {
	build := func(l *layer, p *panel) error { return buildHistogram(l, p, bins) }
	return newFigure(&layer{df: df, cols: []string{x}, build: build, groups: true}, x, "density")
}

func buildHistogram(l *layer, p *panel, bins int) error {
	if bins < 0 || bins > 10000 {
		return fmt.Errorf("%d bins: use 1 to 10000, or 0 to have them chosen", bins)
	}
	values, err := numbers(l.df, l.cols[0])
	if err != nil {
		return err
	}
	groups, err := l.split()
	if err != nil {
		return err
	}
	if bins == 0 {
		bins = min(int(2*math.Cbrt(float64(len(values)/len(groups))))+3, 120)
	}
	span := axis{label: l.cols[0], log: p.x.log, fixed: p.x.fixed, lo: p.x.lo, hi: p.x.hi, tight: true}
	span.include(values...)
	if err := span.settle(); err != nil {
		return err
	}
	edges := Linspace(span.from, span.to, bins+1)
	if span.log {
		edges = Logspace(math.Pow(10, span.from), math.Pow(10, span.to), bins+1)
	}
	p.x.include(edges...)
	p.y.include(0)
	for _, g := range groups {
		heights := densities(pick(g, values), &span, edges)
		p.y.include(heights...)
		p.add(l, g.label, keyPatch, func(v view, s style) {
			steps := []vg.Point{v.floor(edges[0], 0)}
			for k, h := range heights {
				steps = append(steps, v.floor(edges[k], h), v.floor(edges[k+1], h))
			}
			steps = append(steps, v.floor(edges[bins], 0))
			v.fill(faded(s.color, 0.35), steps...)
			v.stroke(s, thinWidth, steps...)
		})
	}
	return nil
}

func densities(values []float64, span *axis, edges []float64) []float64 {
	heights := make([]float64, len(edges)-1)
	total := 0.0
	for _, v := range values {
		if t := span.fraction(v); t >= 0 && t <= 1 {
			heights[min(int(t*float64(len(heights))), len(heights)-1)]++
		}
		if !math.IsNaN(v) {
			total++
		}
	}
	for k := range heights {
		heights[k] /= max(total, 1) * (edges[k+1] - edges[k])
	}
	return heights
}
