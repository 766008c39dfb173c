package robustness

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"
)

// slice pairs each source with three faults in rotation, so that every kind in the group appears.
func slice(g Group) (problems []Problem) {
	for i, source := range g.Sources {
		for k := range 3 {
			problems = append(problems, Problem{source, g.Faults[(i+4*k)%len(g.Faults)], 5000, 3})
		}
	}
	return problems
}

// With no peers to compare with, the goal is 20 dB wherever the model holds. Stated errors are tested everywhere.
func TestDefaultFitsOfASlice(t *testing.T) {
	var covered, directions int
	for _, p := range slice(tuned.Groups[0]) {
		o := p.Fit(t.Context(), p.Record())
		covered, directions = covered+o.Covered(), directions+p.Channels
		separable := !p.Source.Unidentifiable && !p.Fault.Biases && (!p.Source.NeedsOrder || !p.Fault.SpoilsOrder)
		if o.Err != nil || separable && (o.Separation < 20 || o.Flagged()) {
			t.Errorf("%v: the worst source is at %.1f dB, and the stated errors are %.2g; error %v", p, o.Separation, o.Errors, o.Err)
		}
	}
	if 10*covered < 9*directions {
		t.Errorf("%d of %d directions are within three stated errors, or flagged", covered, directions)
	}
}

func TestSeparationOfARotation(t *testing.T) {
	r := Problem{tuned.Groups[0].Sources[0], tuned.Groups[0].Faults[0], 100_000, 2}.Record()
	sin, cos := math.Sincos(math.Atan(0.1))
	var turned mat.Dense
	turned.Mul(r.Mixing, mat.NewDense(2, 2, []float64{cos, -sin, sin, cos}))
	if got := r.Separation(&turned); math.Abs(got-20) > 0.1 {
		t.Errorf("a tenth of the other source gives %.2f dB, want 20", got)
	}
	if got := r.Separation(mat.NewDense(2, 2, nil)); got != Failed {
		t.Errorf("a singular matrix gives %g dB", got)
	}
}

func TestProblemsDependOnlyOnTheirNames(t *testing.T) {
	for _, set := range Sets() {
		seen := map[string]bool{}
		for _, p := range set.Problems(false) {
			if seen[p.String()] || p.Rows < Large && !mat.Equal(p.Record().X, p.Record().X) {
				t.Errorf("%v is listed twice, or changes between calls", p)
			}
			seen[p.String()] = true
		}
	}
}
