package gmm

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// stretchedRuns finds groups that only a few columns show, which k-means loses among the others. It clusters
// the rows with each column stretched by how far it is from Gaussian. It returns no runs if no column stands out.
func (s searcher) stretchedRuns(ctx context.Context) []run {
	const standsOut = 0.75
	f, some := *s.Fitter, s.table.Subsample()
	shares, column := make([]float64, f.M), make([]float64, 0, len(some))
	for j := range shares {
		column = column[:0]
		for _, i := range some {
			if v := s.table.Row(i)[j]; !math.IsNaN(v) {
				column = append(column, v)
			}
		}
		shares[j] = entropyShare(column, 4*f.least[j]) // a whole step, if the column has ties
	}
	if floats.Min(shares) > standsOut*floats.Max(shares) {
		return nil
	}
	floats.Mul(shares, shares) // a column must be long enough for k-means to cut it several times
	f.scale = floats.MulTo(shares, shares, f.scale)
	stretched := s
	stretched.Fitter = &f
	var runs []run
	for _, p := range stretched.starts(ctx, 2) {
		runs = append(runs, s.from(f.fromPartition(p)))
	}
	return slices.DeleteFunc(runs, func(r run) bool { return !r.valid() })
}

// entropyShare returns the entropy power of some values over their variance. That is about 1 if they are
// Gaussian, and less if they form groups. The entropy comes from their spacings (Vasicek, 1976),
// with no detail finer than the least variance. It sorts the values.
func entropyShare(values []float64, least float64) float64 {
	n := len(values)
	gap := int(math.Sqrt(float64(n)) / 2)
	if gap < 2 || least == 0 {
		return 1
	}
	slices.Sort(values)
	logPower := 0.0
	for i, v := range values[gap:] {
		width := (v - values[i]) * float64(n) / float64(gap)
		logPower += math.Log(max(width*width/(2*math.Pi*math.E), least))
	}
	return min(1, math.Exp(logPower/float64(n-gap))/stat.Variance(values, nil))
}
