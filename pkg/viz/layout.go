package viz

import (
	"cmp"
	"errors"
	"fmt"

	"gonum.org/v1/plot/vg"
)

// A page is a figure laid out: a title, a grid of panels and a legend.
type page struct {
	size    vg.Point
	title   []string
	panels  []*panel
	boxes   []vg.Rectangle
	columns int
	legend  legend
}

func (f *Figure) layOut() (*page, error) {
	panels, err := f.buildPanels()
	if err != nil {
		return nil, fmt.Errorf("viz: %w", err)
	}
	g := &page{panels: panels, columns: max(f.columns, 1)}
	width := pageWidth
	if len(panels) == 1 && panels[0].equal && panels[0].aspect() > 0.7 {
		width = 4
	}
	g.size.X = vg.Length(cmp.Or(f.width, width)) * vg.Inch
	g.title = wrap(f.title, titleSize, g.size.X-6*gap)
	g.legend = newLegend(assignStyles(panels), g.size.X-2*gap)
	top := gap/2 + vg.Length(len(g.title))*leading*titleSize
	rows := vg.Length((len(panels) + g.columns - 1) / g.columns)

	cell := pt(g.size.X/vg.Length(g.columns), 0)
	m := g.measure(cell.X, func(*panel) vg.Point { return pt(cell.X*0.8, cell.X*0.6) })
	if cell.Y = (vg.Length(f.height)*vg.Inch - top - g.legend.height()) / rows; f.height == 0 {
		cell.Y = g.naturalHeight(cell.X-m.left-m.right, rows) + m.top + m.bottom
	}
	m = g.measure(cell.X, func(p *panel) vg.Point { return p.inner(vg.Rectangle{Max: cell}, m).Size() })
	g.size.Y = top + rows*cell.Y + g.legend.height()
	if min(cell.X-m.left-m.right, cell.Y-m.top-m.bottom) < 10 || g.size.Y > 60*vg.Inch {
		return nil, errors.New("viz: the panels and their labels do not fit: use fewer, or a larger Size")
	}
	for i, p := range panels {
		corner := pt(vg.Length(i%g.columns)*cell.X, g.size.Y-top-vg.Length(i/g.columns+1)*cell.Y)
		g.boxes = append(g.boxes, p.inner(vg.Rectangle{Min: corner, Max: corner.Add(cell)}, m))
	}
	return g, nil
}

// measure returns margins that suit every panel, so that their axes line up.
func (g *page) measure(cellWidth vg.Length, size func(*panel) vg.Point) margins {
	var m margins
	for _, p := range g.panels {
		s := size(p)
		own := p.measure(pt(max(s.X, 10), max(s.Y, 10)), cellWidth*0.8)
		m = margins{max(m.left, own.left), max(m.right, own.right), max(m.bottom, own.bottom), max(m.top, own.top)}
	}
	return m
}

// naturalHeight is the height of axes of the given width when no size is set.
func (g *page) naturalHeight(width, rows vg.Length) vg.Length {
	var height vg.Length
	for _, p := range g.panels {
		switch {
		case p.equal:
			height = max(height, min(width*p.aspect(), 4.5*vg.Inch))
		case p.height > 0:
			height = max(height, vg.Length(p.height)*vg.Inch)
		case rows == 1:
			height = max(height, min(0.85*width, 2.5*vg.Inch))
		default:
			height = max(height, min(0.75*width, 1.5*vg.Inch))
		}
	}
	return height
}

func (f *Figure) buildPanels() ([]*panel, error) {
	if f.err != nil {
		return nil, f.err
	}
	var panels []*panel
	for i, leaf := range f.leaves() {
		p := &panel{x: leaf.x, y: leaf.y, shades: leaf.shades, equal: leaf.equal}
		if leaf != f {
			p.title = leaf.title
		}
		if i > 0 && f.shareX {
			p.x.follow(&panels[i-1].x)
		}
		if i > 0 && f.shareY {
			p.y.follow(&panels[i-1].y)
		}
		if err := p.build(leaf); err != nil {
			return nil, err
		}
		panels = append(panels, p)
	}
	last := *panels[len(panels)-1]
	for _, p := range panels {
		if f.shareX {
			p.x.follow(&last.x)
		}
		if f.shareY {
			p.y.follow(&last.y)
		}
		if err := p.settle(); err != nil {
			return nil, err
		}
	}
	return panels, nil
}

// follow takes over the scale, range and categories that another axis has so
// far, unless only this one was given a scale or a range.
func (a *axis) follow(other *axis) {
	own := *a
	*a = *other
	a.label, a.hidden = own.label, own.hidden
	a.log, a.flipped = a.log || own.log, a.flipped || own.flipped
	if own.fixed && !a.fixed {
		a.fixed, a.lo, a.hi = true, own.lo, own.hi
	}
}

func (g *page) draw(c canvas) {
	c.fill(white, corners(c.Rectangle)...)
	c.heading(g.title, titleSize, rect(g.boxes[0].Min.X, 0, g.boxes[g.columns-1].Max.X, g.size.Y-gap))
	for i, p := range g.panels {
		p.draw(c, g.boxes[i])
	}
	g.legend.draw(c)
}
