package viz

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"
)

// Claim shows a statement with a tick and its evidence, formatted as by
// fmt.Sprintf. If it does not hold, or a float64 in the evidence is NaN, it
// shows a cross and panics, which fails the cell and the notebook.
func Claim(statement string, holds bool, evidence string, args ...any) {
	for _, arg := range args {
		if v, ok := arg.(float64); ok && math.IsNaN(v) {
			holds = false
		}
	}
	evidence = fmt.Sprintf(evidence, args...)
	sign, ink := "✓", "#009e73"
	if !holds {
		sign, ink = "✗", "#d55e00"
	}
	display(fmt.Sprintf("%s %s (%s)", sign, statement, evidence), "text/html", fmt.Sprintf(
		`<div style="border-left:4px solid %s;padding:2px 10px;margin:2px 0"><b style="color:%[1]s">%s</b> %s<br><small style="opacity:0.75">%s</small></div>`,
		ink, sign, escape(statement), escape(evidence)))
	if !holds {
		Check(fmt.Errorf("false claim: %s (%s)", statement, evidence))
	}
}

// ClaimNear claims that got is within tol of want.
func ClaimNear(statement string, got, want, tol float64) {
	diff := math.Abs(got - want)
	Claim(statement, diff <= tol, "%.7g against %.7g: off by %.2g, allowed %.3g", got, want, diff, tol)
}

// ClaimBelow claims that got < limit.
func ClaimBelow(statement string, got, limit float64) {
	Claim(statement, got < limit, "%.4g, must be below %.4g", got, limit)
}

// ClaimAbove claims that got > limit.
func ClaimAbove(statement string, got, limit float64) {
	Claim(statement, got > limit, "%.4g, must be above %.4g", got, limit)
}

// ClaimBetween claims that low ≤ got ≤ high.
func ClaimBetween(statement string, got, low, high float64) {
	Claim(statement, low <= got && got <= high, "%.4g, must be from %.4g to %.4g", got, low, high)
}

// ClaimEqual claims that two matrices have one shape, and that no entries
// differ by more than tol.
func ClaimEqual(statement string, got, want mat.Matrix, tol float64) {
	r, c := got.Dims()
	if wr, wc := want.Dims(); r != wr || c != wc || r*c == 0 {
		Claim(statement, false, "a %d×%d matrix against a %d×%d one", r, c, wr, wc)
	}
	worst := 0.0
	for i := range r {
		for j := range c {
			worst = max(worst, math.Abs(got.At(i, j)-want.At(i, j)))
		}
	}
	Claim(statement, worst <= tol, "%d×%d entries: off by at most %.2g, allowed %.3g", r, c, worst, tol)
}
