package viz

import (
	"encoding/base64"
	"fmt"
	"html"
	"os"
	"slices"
	"strings"
)

// A Slider explores a figure that depends on one number. It is off by default,
// and Show then draws the figure for Start alone.
//
// When it is on, Show draws every value once and the browser flips between the
// pictures. So the cell ends at once, and the slider needs no running kernel.
// Fix the figure's ranges, or the axes will jump. Where the environment variable
// MOGICA_HEADLESS is set, as in the launcher's runs and exports, it stays off.
type Slider struct {
	Name   string
	Values []float64 // 1 to 100 positions
	Start  float64   // the value shown first; one of Values
	On     bool
}

// Show displays figure(Start), with the slider if it is on.
func (s Slider) Show(figure func(value float64) *Figure) {
	start := slices.IndexFunc(s.Values, func(v float64) bool { return number(v) == number(s.Start) })
	if start < 0 || len(s.Values) > 100 {
		Check(fmt.Errorf("viz: slider %q needs at most 100 Values, with Start = %g among them", s.Name, s.Start))
	}
	if !s.On || os.Getenv("MOGICA_HEADLESS") != "" {
		figure(s.Values[start]).Show()
		return
	}
	display("[Slider: "+s.Name+"]", "text/html", s.html(start, figure))
}

func (s Slider) html(start int, figure func(float64) *Figure) string {
	var b strings.Builder
	fmt.Fprintf(&b, `<div><input type="range" aria-label="%s" min="0" max="%d" value="%d" style="width:320px" `+
		`data-lm-suppress-shortcuts="true" `+ // or JupyterLab takes the arrow keys
		`oninput="this.parentNode.querySelectorAll('div').forEach((d,i)=>d.style.display=i==this.value?'block':'none')">`,
		html.EscapeString(s.Name), len(s.Values)-1, start)
	for i, v := range s.Values {
		f, shown := figure(v), "none"
		if i == start {
			shown = "block"
		}
		fmt.Fprintf(&b, `<div style="display:%s">%s = %s<br><img alt="%s" src="data:image/png;base64,%s"></div>`,
			shown, escape(s.Name), number(v), html.EscapeString(f.String()), base64.StdEncoding.EncodeToString(Must(f.screenPNG())))
	}
	return b.String() + "</div>"
}
