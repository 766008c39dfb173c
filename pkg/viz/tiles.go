package viz

import (
	"fmt"
	"math"
	"slices"

	"github.com/go-gota/gota/dataframe"
)

// Tiles draws each row of the frame as a grey picture, width pixels wide, with
// perRow pictures in a row (0 chooses). The numeric columns are its pixels, row
// by row from the top. Signed pictures have mid-grey at zero; if no pixel is
// negative, zero is white. Each has its own contrast unless [Figure.SameScale] follows.
func Tiles(df dataframe.DataFrame, width, perRow int) *Figure {
	build := func(l *layer, p *panel) error { return buildTiles(l, p, width, perRow) }
	return newFigure(&layer{df: df, cols: numericNames(df), build: build}, "", "").Equal().NoAxes().FlipY()
}

func buildTiles(l *layer, p *panel, width, perRow int) error {
	pixels, err := l.numbers()
	if err != nil {
		return err
	}
	if width < 1 || len(pixels) == 0 || len(pixels)%width != 0 {
		return fmt.Errorf("%d columns do not make pictures %d pixels wide: each row must be one picture", len(pixels), width)
	}
	n, height := l.df.Nrow(), len(pixels)/width
	if perRow <= 0 {
		perRow = max(10, int(math.Ceil(math.Sqrt(2*float64(n)))))
	}
	perRow = min(perRow, n)
	g := grid{xs: Times(perRow*(width+1)-1, 1), ys: Times((n+perRow-1)/perRow*(height+1)-1, 1)}
	g.z = slices.Repeat([]float64{math.NaN()}, len(g.xs)*len(g.ys))
	var all axis
	peaks := make([]float64, n)
	for _, col := range pixels {
		all.include(col...)
		for t, v := range col {
			if finite(v) {
				peaks[t] = max(peaks[t], math.Abs(v))
			}
		}
	}
	for k, col := range pixels {
		for t, v := range col {
			if l.sameScale {
				peaks[t] = max(-all.lo, all.hi)
			}
			v /= max(peaks[t], math.SmallestNonzeroFloat64)
			shade := (1 + v) / 2
			if all.lo >= 0 {
				shade = 0.96 * (1 - v)
			}
			g.z[(t/perRow*(height+1)+k/width)*len(g.xs)+t%perRow*(width+1)+k%width] = shade
		}
	}
	p.x.cover(g.xs)
	p.y.cover(g.ys)
	p.add(l, "", keyNone, func(v view, _ style) {
		g.paint(v, greys.at)
		for t := range n { // Without a border, a white picture would look missing.
			x, y := float64(t%perRow*(width+1))-0.5, float64(t/perRow*(height+1))-0.5
			from, to := v.at(x, y), v.at(x+float64(width), y+float64(height))
			v.stroke(style{color: faded(inks[Grey], 0.5)}, thinWidth/2, corners(rect(from.X, from.Y, to.X, to.Y))...)
		}
	})
	return nil
}
