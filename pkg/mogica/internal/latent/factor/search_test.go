package factor

import (
	"testing"

	"github.com/mogica/mogica/pkg/mogica/internal/fit"
)

// Needless starts cost several times the fit, and change no result.
func TestMoreStartsRunOnlyIfThereIsDoubt(t *testing.T) {
	for _, c := range []struct {
		n, m, factors, k int
		doubt            bool
	}{{2000, 60, 4, 4, false}, {2000, 60, 4, 6, false}, {150, 200, 20, 24, false}, {150, 200, 8, 4, true}, {500, 12, 1, 2, true}} {
		r := fitterOf(t, factorData(c.n, c.m, c.factors)).free
		r.k = c.k
		for s := range 2 {
			l := r.likelihood()
			l.ascent(l.start(0, s), searchTol, leadingSteps).Advance(t.Context(), leadingSteps)
			if l.leavesLittle(float64(c.n)) == c.doubt {
				t.Errorf("%+v: start %d says otherwise", c, s)
			}
		}
	}
}

// Each pair of near copies is an optimum, in which the factor looks very strong.
func TestOneFactorGoesToTheBestOfSeveralPairsOfCopies(t *testing.T) {
	for n := 300; n < 320; n++ {
		x, rng := factorData(n, 12, 1), fit.Rand(2, n)
		for i := range n {
			for pair, apart := range []float64{0.03, 0.04, 0.05} {
				x.Set(i, 2*pair, x.At(i, 2*pair+1)+apart*rng.NormFloat64())
			}
		}
		data := fitterOf(t, x).table
		got, err := Analyse(t.Context(), data, Options{Components: 1})
		want, _ := Analyse(t.Context(), data, Options{Components: 1, Control: fit.Control{Starts: 30}})
		if err != nil || got.Status.Score < want.Status.Score-1e-6 {
			t.Errorf("%d rows: the default fit is %g below that of 30 starts (error %v)", n, want.Status.Score-got.Status.Score, err)
		}
	}
}
