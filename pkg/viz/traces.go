package viz

import (
	"errors"
	"fmt"
	"math"

	"github.com/go-gota/gota/dataframe"
)

// Traces stacks signals one above another, against column t. With no names it
// draws every other numeric column. Each fills its own lane unless
// [Figure.SameScale] follows. Added to other Traces, signals of the same name
// share a lane and the first one's scale, which compares before with after.
func Traces(df dataframe.DataFrame, t string, signals ...string) *Figure {
	if len(signals) == 0 {
		signals = numericNames(df, t)
	}
	return newFigure(&layer{df: df, cols: append([]string{t}, signals...), build: buildTraces}, t, "")
}

// A lane is the middle and the extent of a signal.
type lane struct{ middle, extent float64 }

func laneOf(values []float64) lane {
	var a axis
	a.include(values...)
	return lane{(a.lo + a.hi) / 2, a.hi - a.lo}
}

func buildTraces(l *layer, p *panel) error {
	cols, err := l.numbers()
	if err != nil {
		return err
	}
	times, signals, names := cols[0], cols[1:], l.cols[1:]
	if len(signals) == 0 {
		return errors.New("the frame has no signal to draw")
	}
	if len(signals) > 300 {
		return fmt.Errorf("%d signals are more than the 300 that fit: is the matrix transposed?", len(signals))
	}
	lanes, tallest := make([]lane, len(signals)), 0.0
	for j, values := range signals {
		lanes[j] = laneOf(values)
		tallest = max(tallest, lanes[j].extent)
	}
	if p.lanes == nil {
		p.lanes = map[string]lane{}
	}
	for j, at := range p.y.place(names) {
		own, ok := p.lanes[names[j]]
		if !ok {
			if own = lanes[j]; l.sameScale {
				own.extent = tallest
			}
			p.lanes[names[j]] = own
		}
		for i, v := range signals[j] {
			signals[j][i] = at - 0.9*(v-own.middle)/max(own.extent, math.SmallestNonzeroFloat64)
		}
	}
	p.x.include(times...)
	p.x.tight, p.y.flipped, p.plain = true, true, true
	n := float64(len(p.y.names))
	p.height = max(min(0.2+0.42*n, 4.5), 0.115*n)
	p.add(l, l.label, keyLine, func(v view, s style) {
		for _, ys := range signals {
			v.stroke(s, thinWidth, v.points(times, ys)...)
		}
	})
	return nil
}
