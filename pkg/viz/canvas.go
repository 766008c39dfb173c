package viz

import (
	"image"
	"image/color"
	imagedraw "image/draw"
	"math"
	"slices"

	"golang.org/x/image/vector"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// A canvas is a gonum/plot canvas that clips to its rectangle.
type canvas struct {
	draw.Canvas
	dpi    float64     // of the output, or of pictures embedded in vector output
	pixels *image.RGBA // the output, if it is a raster
}

func (c canvas) within(r vg.Rectangle) canvas {
	c.Rectangle = r
	return c
}

func pt(x, y vg.Length) vg.Point { return vg.Point{X: x, Y: y} }

func rect(x0, y0, x1, y1 vg.Length) vg.Rectangle {
	return vg.Rectangle{Min: pt(min(x0, x1), min(y0, y1)), Max: pt(max(x0, x1), max(y0, y1))}
}

func visible(p vg.Point) bool { return finite(float64(p.X)) && finite(float64(p.Y)) }

// runs splits points at those that are not finite.
func runs(points []vg.Point) [][]vg.Point {
	var all [][]vg.Point
	start := 0
	for i := 0; i <= len(points); i++ {
		if i == len(points) || !visible(points[i]) {
			if i > start {
				all = append(all, points[start:i])
			}
			start = i + 1
		}
	}
	return all
}

// stroke joins the points, with gaps at those that are not finite.
func (c canvas) stroke(s style, width vg.Length, points ...vg.Point) {
	line := draw.LineStyle{Color: s.color, Width: width, Dashes: s.dashes}
	for _, run := range runs(points) {
		run = c.thin(run)
		// The rasteriser's time grows as the square of a path's length, so long
		// ones go in pieces, which overlap to hide the joins.
		piece := len(run)
		if c.pixels != nil {
			piece = 48
		}
		line.DashOffs = 0
		for i := 0; i < len(run)-1; i += piece {
			c.StrokeLines(line, c.ClipLinesXY(run[i:min(i+piece+2, len(run))])...)
			for k := i + 1; s.dashes != nil && k <= i+piece && k < len(run); k++ {
				step := run[k].Sub(run[k-1])
				line.DashOffs += vg.Length(math.Hypot(float64(step.X), float64(step.Y)))
			}
		}
	}
}

// thin replaces consecutive points within one column of pixels by the first,
// the two extremes and the last, which cover the same ink.
func (c canvas) thin(points []vg.Point) []vg.Point {
	if len(points) < 1000 { // quick to draw anyway, and a small circle would get a flat side
		return points
	}
	pixel := vg.Inch / vg.Length(c.dpi)
	var kept []vg.Point
	for start, end := 0, 0; start < len(points); start = end {
		low, high := start, start
		for ; end < len(points) && max(points[end].X-points[start].X, points[start].X-points[end].X) < pixel; end++ {
			if points[end].Y < points[low].Y {
				low = end
			} else if points[end].Y > points[high].Y {
				high = end
			}
		}
		previous := -1
		for _, i := range [...]int{start, min(low, high), max(low, high), end - 1} {
			if i != previous {
				kept, previous = append(kept, points[i]), i
			}
		}
	}
	return kept
}

func (c canvas) fill(ink color.NRGBA, corners ...vg.Point) {
	corners = c.ClipPolygonXY(corners)
	if c.pixels == nil || len(corners) < 1000 {
		c.FillPolygon(ink, corners)
		return
	}
	// The canvas's own rasteriser takes many seconds over a long, jagged outline.
	size := c.pixels.Rect.Size()
	outline := vector.NewRasterizer(size.X, size.Y)
	for i, p := range corners {
		if x, y := float32(p.X.Dots(c.dpi)), float32(float64(size.Y)-p.Y.Dots(c.dpi)); i == 0 {
			outline.MoveTo(x, y)
		} else {
			outline.LineTo(x, y)
		}
	}
	outline.ClosePath()
	outline.Draw(c.pixels, c.pixels.Rect, image.NewUniform(ink), image.Point{})
}

func corners(r vg.Rectangle) []vg.Point {
	return []vg.Point{r.Min, pt(r.Max.X, r.Min.Y), r.Max, pt(r.Min.X, r.Max.Y), r.Min}
}

// markerShapes are regular polygons: a disc, a square, a triangle, a diamond
// and an inverted triangle, of about equal area.
var markerShapes = []struct{ sides, turn, scale float64 }{
	{16, 0, 1}, {4, 0.125, 1.22}, {3, 0.25, 1.45}, {4, 0, 1.25}, {3, 0.75, 1.45},
}

func (c canvas) marker(s style, radius vg.Length, at vg.Point) {
	shape := markerShapes[s.shape%len(markerShapes)]
	points := make([]vg.Point, int(shape.sides))
	for i := range points {
		sin, cos := math.Sincos(2 * math.Pi * (shape.turn + float64(i)/shape.sides))
		points[i] = at.Add(pt(vg.Length(cos), vg.Length(sin)).Scale(radius * vg.Length(shape.scale)))
	}
	c.FillPolygon(s.color, points)
}

// picture returns a clear image with one pixel for each of the rectangle's.
func (c canvas) picture() *image.NRGBA {
	return image.NewNRGBA(image.Rect(0, 0, max(1, c.dots(c.Max.X)-c.dots(c.Min.X)), max(1, c.dots(c.Max.Y)-c.dots(c.Min.Y))))
}

func (c canvas) dots(l vg.Length) int { return int(math.Round(l.Dots(c.dpi))) }

// paste draws an image from picture over the rectangle.
func (c canvas) paste(img *image.NRGBA) {
	if c.pixels == nil {
		c.SetColor(white) // PDF applies the current opacity to images too.
		c.DrawImage(c.Rectangle, img)
		return
	}
	corner := image.Pt(c.dots(c.Min.X), c.pixels.Rect.Dy()-c.dots(c.Max.Y))
	imagedraw.Draw(c.pixels, img.Rect.Add(corner), img, image.Point{}, imagedraw.Over)
}

// cloud draws many translucent dots as one picture, in time proportional to
// their number and with a file size that does not grow with it.
func (c canvas) cloud(ink color.NRGBA, radius vg.Length, opacity float64, points []vg.Point) {
	img := c.picture()
	w, h := img.Rect.Dx(), img.Rect.Dy()
	scale := vg.Length(c.dpi) / vg.Inch
	hits := make([]int32, w*h)
	for _, p := range points {
		if c.Contains(p) {
			hits[min(int((c.Max.Y-p.Y)*scale), h-1)*w+min(int((p.X-c.Min.X)*scale), w-1)]++
		}
	}
	r := float64(radius * scale)
	cover := make([]int32, w*h)
	for k, n := range hits {
		if n == 0 {
			continue
		}
		x, y := k%w, k/w
		for v := max(y-int(r), 0); v <= min(y+int(r), h-1); v++ {
			reach := int(math.Sqrt(r*r - float64((v-y)*(v-y))))
			for u := max(x-reach, 0); u <= min(x+reach, w-1); u++ {
				cover[v*w+u] += n
			}
		}
	}
	// Opacity grows with the logarithm of the count, so dense regions keep their structure.
	densest := math.Log(float64(max(slices.Max(cover), 12)))
	for k, n := range cover {
		if n > 0 {
			density := math.Round(12*math.Log(float64(n))/densest) / 12
			img.SetNRGBA(k%w, k/w, faded(ink, opacity+(1-opacity)*density))
		}
	}
	c.paste(img)
}
