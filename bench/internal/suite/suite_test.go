package suite

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"testing"
)

func TestChoosingCasesAndSurvivingFailures(t *testing.T) {
	d := Definition{define: func(s *Suite) {
		s.Case("fails", func(c *Case) {
			c.Time(func() error { return errors.New("no luck") })
			t.Error("the case went on after a failure")
		})
		s.Case("panics", func(*Case) { panic("ouch") })
		s.Case("alone", func(c *Case) {
			c.Peer(Call{})
			t.Error("the case went on without its peer")
		})
		s.Once("once", func(*Case) {})
		s.Scalar("scalar", func(*Case) {})
		s.Long("long", func(*Case) {})
		s.LongOnce("long-once", func(*Case) {})
	}}
	all := regexp.MustCompile("")
	for want, settings := range map[string]Settings{
		"[failsno luck panicspanic: ouch alone once scalar]": {Filter: all},
		"[failsno luck panicspanic: ouch alone long]":        {Filter: all, Repeat: true, Long: true, Path: "avx2", First: "avx512"},
		"[alone once long long-once]":                        {Filter: regexp.MustCompile("on"), Long: true},
	} {
		var got []string
		if err := d.Run(t.Context(), settings, func(r Result) { got = append(got, r.Case+r.Error) }); err != nil || fmt.Sprint(got) != want {
			t.Errorf("got %v, %v; want %s", got, err, want)
		}
	}
}

func TestThePeerIsNotHeldBack(t *testing.T) {
	for _, name := range []string{"OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "OMP_NUM_THREADS", "HARMLESS"} {
		t.Setenv(name, "1")
		if kept := slices.Contains(peerEnvironment(), name+"=1"); kept != (name == "HARMLESS") {
			t.Errorf("%s kept: %v", name, kept)
		}
	}
}
