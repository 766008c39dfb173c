package factor

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/mogica/mogica/pkg/mogica/internal/linalg"
	"github.com/mogica/mogica/pkg/mogica/internal/source/scalar"
	"github.com/mogica/mogica/pkg/mogica/internal/vec"
)

// Statistics are what the fit indices need to know of the training data.
type Statistics struct {
	Independent float64   `json:"independent"` // the score of the Gaussian with independent columns
	KMO         float64   `json:"kmo"`
	ColumnKMO   []float64 `json:"channelKMO"` // 0 for a constant column
	SRMR        float64   `json:"srmr"`
	RMSR        float64   `json:"rmsr"`
}

// unitDiagonal scales the p×p covariance s to correlations, and returns it.
func unitDiagonal(s []float64, p int) []float64 {
	scale := inverseDeviations(s, p)
	for i, by := range scale {
		for j, other := range scale {
			s[i*p+j] *= by * other
		}
	}
	return s
}

// inverseDeviations returns one over the root of each entry on the diagonal of the p×p matrix s.
func inverseDeviations(s []float64, p int) []float64 {
	scale := make([]float64, p)
	for i := range scale {
		scale[i] = 1 / math.Sqrt(s[i*p+i])
	}
	return scale
}

// statistics returns those of a fitted model, or nil if the data are singular.
func (f *faFitter) statistics(model *Model) *Statistics {
	c, t := f.free, f.table
	p, inverse := c.p, c.inverse
	if inverse == nil {
		if inverse = slices.Clone(c.r.Entries); !linalg.InvertSPD(inverse, p, make([]float64, 1)) {
			return nil
		}
	}
	if p < 2 {
		return nil
	}
	// With a unit diagonal, the inverse holds the partial correlations given all other columns, but for their sign.
	unit, partialUnit := inverseDeviations(c.r.Entries, p), inverseDeviations(inverse, p)
	loadings, noise := c.standardise(model)
	s, common := &Statistics{ColumnKMO: make([]float64, t.M)}, linalg.Product(loadings, loadings.T())
	var allPlain, allPartial, onDiagonal, offDiagonal float64 // sums of squares
	for i, a := range c.columns {
		var plain, partials float64
		fitted := common.RawRowView(i)
		fitted[i] += noise[i]
		for j, moment := range c.r.Row(i) {
			by := unit[i] * unit[j]
			r, residual, partial := moment*by, (moment-fitted[j])*by, inverse[i*p+j]*partialUnit[i]*partialUnit[j]
			if i == j {
				onDiagonal += residual * residual
				continue
			}
			offDiagonal, plain, partials = offDiagonal+residual*residual, plain+r*r, partials+partial*partial
		}
		s.ColumnKMO[a], allPlain, allPartial = kmo(plain, partials), allPlain+plain, allPartial+partials
		s.Independent -= (scalar.Log2Pi + math.Log(t.Variance[a]) + 1) / 2
	}
	s.KMO = kmo(allPlain, allPartial)
	s.SRMR, s.RMSR = math.Sqrt((offDiagonal+2*onDiagonal)/float64(p*(p+1))), math.Sqrt(offDiagonal/float64(p*(p-1)))
	if t.Missing {
		total, _ := New(t.Mean, make([]float64, t.M), t.Variance).EachChecked(t.Rows, nil) // the table's rows have been checked
		s.Independent = total / t.Total
	}
	if !vec.Finite(s.Independent + s.SRMR) {
		return nil
	}
	return s
}

// kmo returns the Kaiser–Meyer–Olkin measure from the sums of the squared
// correlations and partial correlations. Its limit for no correlation is ½.
func kmo(plain, partial float64) float64 {
	if plain == 0 {
		return 0.5
	}
	return plain / (plain + partial)
}

// BartlettRows returns the number of rows, less Bartlett's correction for k factors of p columns.
func BartlettRows(rows float64, p, k int) float64 {
	return rows - 1 - float64(2*p+5)/6 - float64(2*k)/3
}

// Noncentrality returns the λ at which a noncentral χ² has the given probability
// of being below chi, or 0 if even the central one has less.
func Noncentrality(chi float64, df int, probability float64) float64 {
	const mostSteps, tol = 100, 1e-12
	if (distuv.ChiSquared{K: float64(df)}).CDF(chi) <= probability {
		return 0
	}
	// The normal quantile of the probability is nearly linear in λ, with a slope of about one over the
	// deviation. So the secant method is quick; bisection takes over if it leaves the bracket.
	low, high, lambda := 0.0, 2*chi+50, max(chi-float64(df), 1)
	slope, target := -1/math.Sqrt(2*float64(df)+4*lambda), distuv.UnitNormal.Quantile(probability)
	var last, lastExcess float64
	for step := range mostSteps {
		excess := distuv.UnitNormal.Quantile(min(noncentralCDF(chi, float64(df), lambda), 1)) - target
		if excess > 0 {
			low = lambda
		} else {
			high = lambda
		}
		if math.Abs(excess) < tol || high-low < tol*high {
			break
		}
		if step > 0 {
			slope = (excess - lastExcess) / (lambda - last)
		}
		if last, lastExcess, lambda = lambda, excess, lambda-excess/slope; !(low < lambda && lambda < high) {
			lambda = (low + high) / 2
		}
	}
	return lambda
}

// noncentralCDF returns the distribution function of a noncentral χ², which is a
// Poisson mixture of central ones. The terms vary on the scale of the Poisson's
// deviation, so four terms to a deviation are enough however large λ is.
func noncentralCDF(x, df, lambda float64) float64 {
	poisson := distuv.Poisson{Lambda: lambda / 2}
	reach, step := 8*poisson.StdDev()+8, max(math.Floor(poisson.StdDev()/4), 1)
	first := max(math.Floor(poisson.Lambda-reach), 0)
	var sum, total float64
	for i := range int(2*reach/step) + 2 {
		j := first + float64(i)*step
		weight := poisson.Prob(j)
		sum, total = sum+weight*distuv.ChiSquared{K: df + 2*j}.CDF(x), total+weight
	}
	return sum / total
}
