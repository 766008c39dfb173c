package report

import (
	"bytes"
	"fmt"
	"image/color"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	vgdraw "gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
)

// The kinds of mark, in the order that they are drawn.
const (
	goalMark = iota
	pureMark
	metMark
	missedMark
	markKinds
)

// draw plots each speed-up on a logarithmic axis, a case to a line, and returns a PNG.
func draw(records []Record) ([]byte, error) {
	marks, labels := placeMarks(records)
	p := plot.New()
	p.X.Label.Text = "Speed-up over the peer (left of 1× is a loss)"
	p.X.Scale, p.X.Tick.Marker, p.Y.Tick.Marker = plot.LogScale{}, ratioTicks(), plot.ConstantTicks(labels)
	p.Y.Tick.Length, p.Y.Width, p.Legend.Top = 0, 0, true
	for _, font := range []*vgdraw.TextStyle{&p.X.Label.TextStyle, &p.X.Tick.Label, &p.Y.Tick.Label, &p.Legend.TextStyle} {
		font.Font.Variant, font.Font.Size = "Sans", 9
	}
	grid := plotter.NewGrid()
	grid.Horizontal.Color, grid.Vertical.Color = color.Gray{Y: 238}, color.Gray{Y: 220}
	even, err := plotter.NewLine(plotter.XYs{{X: 1, Y: 4}, {X: 1, Y: -float64(len(labels))}})
	if err != nil {
		return nil, err
	}
	p.Add(grid, even)
	names := [markKinds]string{"goal", "pure Go", "fastest path", "fastest path, a goal missed"}
	styles := [markKinds]vgdraw.GlyphStyle{
		{Color: color.Black, Radius: 3.5, Shape: vgdraw.PlusGlyph{}},
		{Color: color.Gray{Y: 110}, Radius: 2.5, Shape: vgdraw.RingGlyph{}},
		{Color: color.RGBA{G: 114, B: 178, A: 255}, Radius: 3.2, Shape: vgdraw.CircleGlyph{}},
		{Color: color.RGBA{R: 213, G: 94, A: 255}, Radius: 3.2, Shape: vgdraw.BoxGlyph{}},
	}
	for kind, points := range marks {
		dots, err := plotter.NewScatter(points)
		if err != nil {
			return nil, err
		}
		dots.GlyphStyle = styles[kind]
		p.Add(dots)
		p.Legend.Add(names[kind], dots)
	}
	p.X.Min, p.X.Max = min(p.X.Min/1.3, 0.5), max(p.X.Max*1.3, 10)
	canvas := vgimg.NewWith(vgimg.UseWH(9*vg.Inch, vg.Length(100+12*len(labels))), vgimg.UseDPI(120))
	p.Draw(vgdraw.Crop(vgdraw.New(canvas), 6, -10, 6, -6))
	var png bytes.Buffer
	_, err = vgimg.PngCanvas{Canvas: canvas}.WriteTo(&png)
	return png.Bytes(), err
}

// placeMarks gives a line to each suite's title, and to each peer of each of its cases.
func placeMarks(records []Record) (marks [markKinds]plotter.XYs, labels []plot.Tick) {
	line := func(label string) { labels = append(labels, plot.Tick{Value: -float64(len(labels)), Label: label}) }
	put := func(kind int, ratio float64) {
		if ratio > 0 {
			marks[kind] = append(marks[kind], plotter.XY{X: ratio, Y: labels[len(labels)-1].Value})
		}
	}
	for _, r := range records {
		m, titled := r.Machine, false
		for _, c := range r.cases() {
			for _, peer := range c[0].Peers {
				if !titled {
					line(" ")
					line("— " + r.Title + " —")
					titled = true
				}
				line(c[0].Case + " · " + peer.Peer)
				alone, kind := c[0], metMark
				if alone.Peers = append(alone.Peers[:0:0], peer); len(misses(alone, m.Path, m.Cores)) > 0 {
					kind = missedMark
				}
				put(kind, speedUp(alone, peer))
				put(goalMark, goal(alone, peer, m.Path, m.Cores))
				put(pureMark, speedUp(c.on("purego", m.Cores), peer))
			}
		}
	}
	return marks, labels
}

func ratioTicks() plot.ConstantTicks {
	var ticks plot.ConstantTicks
	for _, v := range []float64{0.01, 0.1, 0.3, 1, 3, 10, 30, 100, 1000, 10000} {
		ticks = append(ticks, plot.Tick{Value: v, Label: fmt.Sprintf("%g×", v)})
	}
	return ticks
}
