package main

import (
	"fmt"
	"math"
	"os"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/mogica/mogica/bench/internal/robustness"
	"github.com/mogica/mogica/bench/internal/suite"
)

// The problems are named SOURCE/FAULT/CHANNELSxROWS, and -run chooses among them.
// Those that miss a target are listed on standard error, as are all that -run chooses.
func init() {
	suite.Register("robustness", "Robustness of square ICA with default settings", func(s *suite.Suite) {
		for _, set := range robustness.Sets() {
			robustnessStudy(s, set)
		}
	})
}

func robustnessStudy(s *suite.Suite, set robustness.Set) {
	problems := slices.DeleteFunc(set.Problems(s.IsLong()), func(p robustness.Problem) bool { return !s.Filter().MatchString(p.String()) })
	if len(problems) == 0 {
		return
	}
	title, chosen := fmt.Sprintf("%s set, %d problems", set.Name, len(problems)), s.Filter().String() != ""
	if chosen {
		title += " that match " + s.Filter().String()
	}
	var outcomes []robustness.Outcome
	s.Study(title, func(c *suite.Case) {
		for _, p := range problems {
			o := robustnessSolve(c, p)
			c.Must(c.Context().Err())
			if line, missed := robustnessLine(o); missed || chosen {
				fmt.Fprintln(os.Stderr, line)
			}
			outcomes = append(outcomes, o)
		}
		robustnessTotals(c, outcomes)
	})
	if chosen || len(outcomes) < len(problems) {
		return
	}
	kind := func(name string, has func(robustness.Outcome) bool) {
		s.Study(set.Name+" set, "+name, func(c *suite.Case) {
			t := robustnessCount(slices.DeleteFunc(slices.Clone(outcomes), func(o robustness.Outcome) bool { return !has(o) }))
			if t.large > 0 {
				c.Check(true, "%d of %d accurate", t.accurate, t.large)
			}
			t.checkCoverage(c)
		})
	}
	for _, g := range set.Groups {
		for _, source := range g.Sources {
			kind(source.Name+" sources", func(o robustness.Outcome) bool { return o.Source.Name == source.Name })
		}
	}
	for _, g := range set.Groups {
		for _, fault := range g.Faults {
			kind("recorder: "+fault.Name, func(o robustness.Outcome) bool { return o.Fault.Name == fault.Name })
		}
	}
}

func robustnessSolve(c *suite.Case, p robustness.Problem) robustness.Outcome {
	r := p.Record()
	betterPeer := func(x *mat.Dense) float64 {
		answer := c.Cached(suite.Call{Peer: "FastICA and Picard", Func: "both", Arrays: suite.Arrays{"x": x}})
		return max(r.Separation(answer.Matrix("fastica")), r.Separation(answer.Matrix("picard")))
	}
	o := p.Fit(c.Context(), r)
	// A fit that is good enough whatever the peers reach needs no comparison, which saves most of their time.
	if o.Peer = math.NaN(); !p.Source.Unidentifiable && (p.Rows < robustness.Large || o.Separation < robustness.Good) {
		if o.Peer = betterPeer(r.X); p.Fault.Glitch && p.Rows >= robustness.Large {
			o.PeerIntact = betterPeer(r.Intact)
		}
	}
	return o
}

// robustnessLine describes one problem, and says whether it misses a target.
func robustnessLine(o robustness.Outcome) (line string, missed bool) {
	var misses string
	if t := robustnessCount([]robustness.Outcome{o}); o.Err != nil {
		misses = " FAILED: " + o.Err.Error()
	} else {
		if t.accurate < t.large {
			misses += " INACCURATE"
		}
		if t.covered < t.directions {
			misses += " OVERCONFIDENT"
		}
		if t.flagged > 0 {
			misses += " FLAGGED"
		}
	}
	peers := "not run"
	if !math.IsNaN(o.Peer) {
		peers = fmt.Sprintf("%5.1f", o.Peer)
	}
	return fmt.Sprintf("    %-36s %5.1f dB, peers %s; %d rows set aside; angles %.2g, stated %.2g%s",
		o.Problem, o.Separation, peers, o.SetAside, o.Angles, o.Errors, misses), misses != ""
}

// robustnessTally counts outcomes for each target.
type robustnessTally struct {
	large, accurate     int
	directions, covered int
	wellPosed, flagged  int
	small, smallPeers   []float64
}

func robustnessCount(outcomes []robustness.Outcome) (t robustnessTally) {
	count := func(among, met *int, ok bool) {
		if *among++; ok {
			*met++
		}
	}
	for _, o := range outcomes {
		t.directions, t.covered = t.directions+o.Channels, t.covered+o.Covered()
		if o.WellPosed() {
			count(&t.wellPosed, &t.flagged, o.Flagged())
		}
		switch {
		case o.Source.Unidentifiable:
		case o.Rows >= robustness.Large:
			count(&t.large, &t.accurate, o.Accurate())
		default:
			t.small, t.smallPeers = append(t.small, o.Separation), append(t.smallPeers, o.Peer)
		}
	}
	return t
}

func (t robustnessTally) checkCoverage(c *suite.Case) {
	c.Check(10*t.covered >= 9*t.directions, "%d of %d directions within three stated errors, or flagged (goal 90%%)", t.covered, t.directions)
}

func robustnessTotals(c *suite.Case, outcomes []robustness.Outcome) {
	t := robustnessCount(outcomes)
	if t.large > 0 {
		c.Check(100*t.accurate >= 98*t.large, "from 1,000 rows, %d of %d accurate: the worst source is within 4 dB of the better peer's "+
			"or above 25 dB, and above 20 dB where only a glitch defeats the peers (goal 98%%)", t.accurate, t.large)
	}
	if len(t.small) > 0 {
		median := func(v []float64) float64 {
			return stat.Quantile(0.5, stat.Empirical, slices.Sorted(slices.Values(v)), nil)
		}
		ours, theirs := median(t.small), median(t.smallPeers)
		c.Check(ours >= theirs, "with fewer rows, a median of %.1f dB against the better peer's %.1f dB", ours, theirs)
	}
	t.checkCoverage(c)
	if t.wellPosed > 0 {
		c.Check(t.flagged == 0, "%d of %d well-posed fits flagged (goal 0)", t.flagged, t.wellPosed)
	}
}
