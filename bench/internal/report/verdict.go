package report

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/mogica/mogica/bench/internal/suite"
)

// goal returns the speed-up that a result should reach over a peer, or 0.
// Goals are set for all cores, on the fastest path and on the pure-Go one.
func goal(r suite.Result, p suite.Comparison, fastest string, cores int) float64 {
	switch {
	case r.Cores != cores:
		return 0
	case r.Path == "purego":
		return p.PureGoal
	case r.Path == fastest:
		return p.Goal
	}
	return 0
}

// speedUp returns how many times faster than the peer Go was, or 0 if it was not timed.
func speedUp(r suite.Result, p suite.Comparison) float64 {
	if r.Seconds == 0 || r.Error != "" {
		return 0
	}
	return p.Seconds / r.Seconds
}

// misses describes each goal that a result falls short of.
func misses(r suite.Result, fastest string, cores int) (missed []string) {
	if r.Error != "" {
		return []string{"failed: " + r.Error}
	}
	for _, p := range r.Peers {
		if g := goal(r, p, fastest, cores); speedUp(r, p) < g {
			missed = append(missed, fmt.Sprintf("%s %s, where the goal is %g×", times(speedUp(r, p)), p.Peer, g))
		}
		for _, q := range p.Quality {
			if !q.Met {
				missed = append(missed, q.Text+" for "+p.Peer)
			}
		}
	}
	for _, c := range r.Checks {
		if !c.Met {
			missed = append(missed, c.Text)
		}
	}
	return missed
}

// Line describes a result for the terminal.
func Line(r suite.Result, fastest string, cores int) string {
	line := fmt.Sprintf("  %-46s %8s %8s", r.Case, duration(r.Seconds), size(r.Bytes))
	if r.Error != "" {
		return line + "  FAILED: " + r.Error
	}
	var details []string
	for _, p := range r.Peers {
		detail := fmt.Sprintf("%6s %s (%s)", times(speedUp(r, p)), p.Peer, duration(p.Seconds))
		if g := goal(r, p, fastest, cores); g > 0 {
			detail += ", " + mark(suite.Check{Text: fmt.Sprintf("goal %g×", g), Met: speedUp(r, p) >= g})
		}
		for _, q := range p.Quality {
			detail += "; " + mark(q)
		}
		details = append(details, detail)
	}
	for _, c := range r.Checks {
		details = append(details, mark(c))
	}
	return line + "  " + strings.Join(details, "\n"+strings.Repeat(" ", 68))
}

func mark(c suite.Check) string {
	if c.Met {
		return c.Text
	}
	return c.Text + " MISSED"
}

// figure writes v to about three significant digits, with no exponent.
func figure(v float64) string {
	return strconv.FormatFloat(v, 'f', max(0, 2-int(math.Floor(math.Log10(v)))), 64)
}

func times(ratio float64) string {
	if ratio == 0 {
		return ""
	}
	return figure(ratio) + "×"
}

func duration(seconds float64) string { return scaled(seconds*1e9, "ns", "µs", "ms", "s") }

func size(bytes uint64) string { return scaled(float64(bytes)/1000, "kB", "MB", "GB") }

// scaled writes v in the best of a run of units, each a thousand times the last.
func scaled(v float64, units ...string) string {
	if v == 0 {
		return ""
	}
	for ; v >= 1000 && len(units) > 1; units = units[1:] {
		v /= 1000
	}
	return figure(v) + " " + units[0]
}
