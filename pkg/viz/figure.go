package viz

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/go-gota/gota/dataframe"
)

// A Figure is one pair of axes with its layers, or a grid of [Panels].
// Its methods change it and return it, so that they chain.
type Figure struct {
	title         string
	x, y          axis
	shades        shading
	equal         bool
	layers        []*layer
	width, height float64 // inches; 0 lets the content choose

	panels         []*Figure
	columns        int
	shareX, shareY bool

	err error
}

// A layer is a frame, the columns to draw from it, and the way to draw them.
type layer struct {
	df   dataframe.DataFrame
	cols []string
	// build turns the layer into marks on a panel.
	build func(l *layer, p *panel) error

	label, by      string
	spread, lo, hi string // columns of error bars and bands
	text           string // column of labels beside points
	color          Color
	dashed         bool
	markers        bool
	sameScale      bool
	groups, errors bool // whether By, and Err and Band, apply
}

func newFigure(l *layer, xLabel, yLabel string) *Figure {
	return &Figure{layers: []*layer{l}, x: axis{label: xLabel}, y: axis{label: yLabel}}
}

func (f *Figure) fail(err error) *Figure {
	f.err = cmp.Or(f.err, err)
	return f
}

// each applies change to f, or to every panel of a grid.
func (f *Figure) each(change func(*Figure)) *Figure {
	if f.panels == nil {
		change(f)
	}
	for _, p := range f.panels {
		change(p)
	}
	return f
}

// last applies change to the newest layer of each panel.
func (f *Figure) last(change func(*layer)) *Figure {
	return f.each(func(p *Figure) {
		if len(p.layers) > 0 {
			change(p.layers[len(p.layers)-1])
		}
	})
}

// push gives each panel its own copy of l.
func (f *Figure) push(l layer) *Figure {
	return f.each(func(p *Figure) {
		own := l
		p.layers = append(p.layers, &own)
	})
}

// Panels arranges figures in a grid with the given number of columns. Title and
// Size apply to the grid; other methods apply to each of its panels.
func Panels(columns int, figures ...*Figure) *Figure {
	f := &Figure{columns: min(columns, len(figures))}
	if f.columns < 1 {
		return f.fail(errors.New("a grid needs at least one column and one figure"))
	}
	for _, p := range figures {
		if p == nil || p.panels != nil {
			return f.fail(errors.New("a panel must be a single figure, not nil or a grid"))
		}
		own := *p
		own.layers = nil
		f.panels = append(f.panels, own.Add(p))
	}
	return f
}

// Add draws the layers of other figures on top. The axes stay f's own.
func (f *Figure) Add(others ...*Figure) *Figure {
	for _, o := range others {
		if o == nil || o.panels != nil {
			return f.fail(errors.New("only a single figure can be added, not nil or a grid"))
		}
		f.fail(o.err)
		for _, l := range o.layers {
			f.push(*l)
		}
	}
	return f
}

// ShareAxes gives all panels the same ranges on both axes.
func (f *Figure) ShareAxes() *Figure { f.shareX, f.shareY = true, true; return f }

// ShareX gives all panels the same horizontal range.
func (f *Figure) ShareX() *Figure { f.shareX = true; return f }

// ShareY gives all panels the same vertical range.
func (f *Figure) ShareY() *Figure { f.shareY = true; return f }

// Title sets the heading. Text is drawn as given: write σ² and not LaTeX.
func (f *Figure) Title(text string) *Figure { f.title = text; return f }

// Size sets the width and height in inches, from 1 to 30 each.
func (f *Figure) Size(width, height float64) *Figure {
	if !(min(width, height) >= 1 && max(width, height) <= 30) {
		return f.fail(fmt.Errorf("size %g × %g: each side must be 1 to 30 inches", width, height))
	}
	f.width, f.height = width, height
	return f
}

// XLabel replaces the horizontal axis's label, which starts as the column's name.
func (f *Figure) XLabel(text string) *Figure { return f.each(func(p *Figure) { p.x.label = text }) }

// YLabel replaces the vertical axis's label.
func (f *Figure) YLabel(text string) *Figure { return f.each(func(p *Figure) { p.y.label = text }) }

// XRange fixes the horizontal axis. It runs backwards if left > right.
func (f *Figure) XRange(left, right float64) *Figure {
	return f.each(func(p *Figure) { p.x.fix(left, right) })
}

// YRange fixes the vertical axis. It runs backwards if bottom > top.
func (f *Figure) YRange(bottom, top float64) *Figure {
	return f.each(func(p *Figure) { p.y.fix(bottom, top) })
}

// FlipX makes the horizontal axis run backwards, as for a limit taken towards 0.
func (f *Figure) FlipX() *Figure { return f.each(func(p *Figure) { p.x.flipped = true }) }

// FlipY makes the vertical axis run downwards, as the rows of a matrix do.
func (f *Figure) FlipY() *Figure { return f.each(func(p *Figure) { p.y.flipped = true }) }

// LogX makes the horizontal axis logarithmic.
func (f *Figure) LogX() *Figure { return f.each(func(p *Figure) { p.x.log = true }) }

// LogY makes the vertical axis logarithmic.
func (f *Figure) LogY() *Figure { return f.each(func(p *Figure) { p.y.log = true }) }

// LogLog makes both axes logarithmic.
func (f *Figure) LogLog() *Figure { return f.LogX().LogY() }

// Equal gives a unit the same length on both axes, so that angles are true.
func (f *Figure) Equal() *Figure { return f.each(func(p *Figure) { p.equal = true }) }

// NoAxes hides the frame, ticks and axis labels, as for a picture or a scalp map.
func (f *Figure) NoAxes() *Figure {
	return f.each(func(p *Figure) { p.x.hidden, p.y.hidden = true, true })
}

// By splits the last layer (lines, points, bars, a histogram or contours) into
// one labelled series for each value in the column.
func (f *Figure) By(column string) *Figure { return f.last(func(l *layer) { l.by = column }) }

// Label names the last layer in the legend.
func (f *Figure) Label(text string) *Figure { return f.last(func(l *layer) { l.label = text }) }

// Color sets the last layer's colour.
func (f *Figure) Color(c Color) *Figure {
	if c < Blue || c > Grey {
		return f.fail(fmt.Errorf("no colour %d: use one of the constants", c))
	}
	return f.last(func(l *layer) { l.color = c })
}

// Dashed draws the last layer's lines with dashes.
func (f *Figure) Dashed() *Figure { return f.last(func(l *layer) { l.dashed = true }) }

// Markers marks each point of the last [Line].
func (f *Figure) Markers() *Figure { return f.last(func(l *layer) { l.markers = true }) }

// Err adds error bars of y ± column to the last lines, points or bars.
func (f *Figure) Err(column string) *Figure { return f.last(func(l *layer) { l.spread = column }) }

// Band shows the interval between two columns: shaded behind the last [Line],
// and as error bars on points or bars.
func (f *Figure) Band(low, high string) *Figure {
	return f.last(func(l *layer) { l.lo, l.hi = low, high })
}

// Text writes a column's values beside the points of the last [Scatter] or [Line].
func (f *Figure) Text(column string) *Figure { return f.last(func(l *layer) { l.text = column }) }

// SameScale draws all of the last [Traces] or [Tiles] on one scale.
func (f *Figure) SameScale() *Figure { return f.last(func(l *layer) { l.sameScale = true }) }

// leaves returns the figures that have axes.
func (f *Figure) leaves() []*Figure {
	if f.panels == nil {
		return []*Figure{f}
	}
	return f.panels
}

// used lists the columns that the layer draws from.
func (l *layer) used() []string {
	var names []string
	for _, name := range slices.Concat(l.cols, []string{l.by, l.spread, l.lo, l.hi, l.text}) {
		if name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// check finds the mistakes that every kind of layer can hold.
func (l *layer) check() error {
	switch {
	case l.df.Err != nil:
		return l.df.Err
	case l.df.Nrow() == 0:
		return errors.New("the frame has no rows")
	case l.by != "" && !l.groups:
		return errors.New("only Line, Scatter, Bars, Histogram and Contour can be followed by By")
	case l.spread+l.lo+l.hi+l.text != "" && !l.errors:
		return errors.New("only Line, Scatter and Bars can be followed by Err, Band or Text")
	}
	for _, name := range l.used() {
		if !slices.Contains(l.df.Names(), name) {
			_, err := column(l.df, name)
			return err
		}
	}
	return nil
}

// A group is the rows that share one value of the By column.
type group struct {
	label string
	rows  []int // nil means all
}

// maxGroups is far more than a legend can tell apart. It catches By on a measurement.
const maxGroups = 64

// split returns the layer's groups in order of first appearance.
func (l *layer) split() ([]group, error) {
	if l.by == "" {
		return []group{{label: l.label}}, nil
	}
	var groups []group
	index := map[string]int{}
	prefix := ""
	if slices.Contains(numericNames(l.df), l.by) {
		prefix = l.by + " = "
	}
	for row, value := range texts(l.df.Col(l.by)) {
		k, seen := index[value]
		if !seen {
			if k = len(groups); k == maxGroups {
				return nil, fmt.Errorf("column %q has more than %d different values, too many for By", l.by, maxGroups)
			}
			index[value] = k
			groups = append(groups, group{label: joinLabels(l.label, prefix+value)})
		}
		groups[k].rows = append(groups[k].rows, row)
	}
	return groups, nil
}

func joinLabels(a, b string) string {
	if a == "" || b == "" {
		return a + b
	}
	return a + ", " + b
}

// pick returns the group's share of a column, which may be absent.
func pick[T any](g group, values []T) []T {
	if g.rows == nil || values == nil {
		return values
	}
	out := make([]T, len(g.rows))
	for i, row := range g.rows {
		out[i] = values[row]
	}
	return out
}
