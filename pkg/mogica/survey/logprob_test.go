package survey

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/stat/distmv"
)

func TestLogProbVanishesAtInfinity(t *testing.T) {
	noise := isotropic(2, 0.3)
	for name, model := range map[string]distmv.LogProber{
		"Girolami":   must(NewGirolami(threeLines, noise)),
		"Lewicki":    must(NewLewicki(threeLines, noise, 3)),
		"mean field": must(NewMeanField(threeLines, noise, Theory{})),
	} {
		if got := model.LogProb([]float64{math.Inf(1), 0}); !math.IsInf(got, -1) {
			t.Errorf("%s at infinity: %g", name, got)
		}
		if got := model.LogProb([]float64{math.NaN(), 0}); !math.IsNaN(got) {
			t.Errorf("%s at NaN: %g", name, got)
		}
	}
}
