package viz

import (
	"image/color"
	"math"

	"gonum.org/v1/plot/vg"
)

// A Color is one of the palette's colours: Okabe and Ito's set, which stays
// distinct under the common kinds of colour blindness, with a dark wine and a grey.
type Color int

// Series take the colours from Blue to Wine in this order.
const (
	Blue Color = iota + 1
	Red
	Green
	Orange
	Purple
	Sky
	Black
	Wine
	Grey
)

var inks = [...]color.NRGBA{
	Blue: {0, 114, 178, 255}, Red: {213, 94, 0, 255}, Green: {0, 158, 115, 255}, Orange: {230, 159, 0, 255},
	Purple: {204, 121, 167, 255}, Sky: {86, 180, 233, 255}, Black: {34, 34, 34, 255}, Wine: {136, 34, 85, 255},
	Grey: {128, 128, 128, 255},
}

var (
	white     = color.NRGBA{255, 255, 255, 255}
	gridColor = color.NRGBA{234, 234, 234, 255}
)

const (
	tickSize   vg.Length = 7.5
	labelSize  vg.Length = 8.5
	titleSize  vg.Length = 10
	lineWidth  vg.Length = 1.3
	thinWidth  vg.Length = 0.6
	markerSize vg.Length = 2.3
	gap        vg.Length = 4

	pageWidth = 6.5 // inches
	screenDPI = 120
	printDPI  = 300
)

// A style is how one series looks. Shapes vary with colours, for grey print.
type style struct {
	color  color.NRGBA
	shape  int
	dashes []vg.Length
	crowd  int // the most rows in a layer of this series, which sets the size of its points
}

var dashPatterns = [][]vg.Length{nil, {4.5, 2.5}, {1.3, 1.8}, {6, 2, 1.3, 2}}

// nthStyle returns the style of series n. Dashes change when colours run out.
func nthStyle(n int) style {
	return style{color: inks[Blue+Color(n)%Wine], shape: n, dashes: dashPatterns[n/int(Wine)%len(dashPatterns)]}
}

func faded(c color.NRGBA, opacity float64) color.NRGBA {
	c.A = uint8(math.Round(255 * opacity))
	return c
}

// A ramp is a colour scale, given by evenly spaced stops.
type ramp []color.NRGBA

var (
	// sequential follows viridis, whose lightness rises steadily.
	sequential = ramp{{68, 1, 84, 255}, {71, 45, 123, 255}, {59, 82, 139, 255}, {44, 114, 142, 255}, {33, 145, 140, 255},
		{40, 174, 128, 255}, {94, 201, 98, 255}, {173, 220, 48, 255}, {253, 231, 37, 255}}
	diverging = ramp{{8, 60, 120, 255}, {86, 160, 210, 255}, {246, 246, 246, 255}, {235, 140, 80, 255}, {140, 35, 10, 255}}
	greys     = ramp{{0, 0, 0, 255}, white}
)

// at returns the colour a fraction t along the ramp, or nothing for NaN.
// Its 65 steps keep PNG files small.
func (r ramp) at(t float64) color.NRGBA {
	if math.IsNaN(t) {
		return color.NRGBA{}
	}
	t = math.Round(64*min(max(t, 0), 1)) / 64 * float64(len(r)-1)
	i := min(int(t), len(r)-2)
	mix := func(a, b uint8) uint8 { return uint8(float64(a) + (t-float64(i))*(float64(b)-float64(a)) + 0.5) }
	return color.NRGBA{mix(r[i].R, r[i+1].R), mix(r[i].G, r[i+1].G), mix(r[i].B, r[i+1].B), 255}
}
