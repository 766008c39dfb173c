package factor

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"
)

func TestNoncentralityInvertsTheDistribution(t *testing.T) {
	for _, df := range []int{1, 7, 186, 100_000} {
		for _, ratio := range []float64{0.01, 0.99, 1.01, 1.3, 5, 1e4} {
			for _, probability := range []float64{0.05, 0.95} {
				chi := ratio * float64(df)
				lambda := Noncentrality(chi, df, probability)
				if central := (distuv.ChiSquared{K: float64(df)}).CDF(chi); lambda == 0 && central <= probability {
					continue
				}
				got := noncentralCDF(chi, float64(df), lambda)
				if df == 1 { // the square of a normal
					got = distuv.UnitNormal.CDF(math.Sqrt(chi)-math.Sqrt(lambda)) - distuv.UnitNormal.CDF(-math.Sqrt(chi)-math.Sqrt(lambda))
				}
				if !(math.Abs(got-probability) < 1e-6) {
					t.Errorf("χ² of %g on %d: λ = %g gives %g, want %g", chi, df, lambda, got, probability)
				}
			}
		}
	}
}
