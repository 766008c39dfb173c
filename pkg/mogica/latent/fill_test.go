package latent_test

import (
	"fmt"
	"math"
	"math/big"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/pkg/mogica/latent"
)

// filledTable has two groups that differ in column 0, and a third in which some columns hold a fill value.
type filledTable struct {
	x, centres *mat.Dense
	labels     []int
	// These come from exact arithmetic, and have a row for each group.
	means, variances *mat.Dense
	inertia          float64 // about the centres
}

func eachFilledTable(t *testing.T, test func(*testing.T, filledTable)) {
	for _, fill := range []float64{-9999, -1e20, 9.97e36} {
		for _, columns := range []int{1, 3} {
			const n = 300
			f := filledTable{means: mat.NewDense(3, 3, nil), variances: mat.NewDense(3, 3, nil)}
			filled := func(i, j int, v float64) float64 {
				if i%3 == 0 && j < columns {
					return fill
				}
				return v
			}
			f.x = mapped(groups(random(1), n, 1, []float64{0, 0, 0}, []float64{5, 1, 2}, []float64{45, 1, 2}), filled)
			f.centres = mapped(mat.NewDense(3, 3, []float64{0, 1, 0, 4, 0, 1, 47, 2, 2}), filled)
			for i := range n {
				f.labels = append(f.labels, i%3)
			}
			f.means.Apply(func(k, j int, _ float64) float64 {
				centre, sum, squares := new(big.Rat).SetFloat64(f.centres.At(k, j)), new(big.Rat), new(big.Rat)
				for i := k; i < n; i += 3 {
					d := new(big.Rat).SetFloat64(f.x.At(i, j))
					sum.Add(sum, d.Sub(d, centre))
					squares.Add(squares, d.Mul(d, d))
				}
				total, _ := squares.Float64()
				shift := sum.Mul(sum, big.NewRat(3, n))
				mean, _ := centre.Add(centre, shift).Float64()
				variance, _ := squares.Sub(squares.Mul(squares, big.NewRat(3, n)), shift.Mul(shift, shift)).Float64()
				f.inertia += total
				f.variances.Set(k, j, variance)
				return mean
			}, f.means)
			t.Run(fmt.Sprintf("%g in %d columns", fill, columns), func(t *testing.T) { test(t, f) })
		}
	}
}

func TestKMeansLosesNoDigitsToAFillValue(t *testing.T) {
	eachFilledTable(t, func(t *testing.T, f filledTable) {
		start := must(latent.NewKMeans(f.centres))
		near(t, "the agreement", must(latent.AdjustedRand(must(start.Predict(f.x)), f.labels)), 1, 0)
		near(t, "the inertia", must(start.Inertia(f.x)), f.inertia, 1e-10)
		near(t, "the score", must(start.Score(f.x)), -f.inertia/300, 1e-12)
		nearMatrix(t, "a step", must(start.Step(f.x)).Centres(), f.means, 1e-13)
		// This start has no centre at the fill value.
		start = must(latent.NewKMeans(mat.NewDense(3, 3, []float64{-50, 0, 0, 4, 0, 1, 47, 2, 2})))
		for _, o := range []latent.KMeansOptions{{Start: start}, {Components: 3}} {
			fitted := must(latent.FitKMeans(t.Context(), f.x, o))
			near(t, "the fit's agreement", must(latent.AdjustedRand(must(fitted.Predict(f.x)), f.labels)), 1, 0)
			near(t, "the fit's score", fitted.Status().Score, -mat.Sum(f.variances)/3, 1e-10)
		}
	})
}

func TestMixturesLoseNoDigitsToAFillValue(t *testing.T) {
	eachFilledTable(t, func(t *testing.T, f filledTable) {
		unit := mat.NewDiagDense(3, []float64{1, 1, 1})
		for _, family := range []latent.Family{latent.Full, latent.Diagonal} {
			start := must(latent.NewGMM(family, []float64{1. / 3, 1. / 3, 1. / 3}, f.centres, []mat.Symmetric{unit, unit, unit}))
			near(t, "the score", must(start.Score(f.x)), -f.inertia/600-math.Log(3)-1.5*math.Log(2*math.Pi), 1e-12)
			for name, g := range map[string]*latent.GMM{
				"a step":            must(start.Step(f.x, latent.MixtureHold{})),
				"a fit from there":  must(latent.FitGMM(t.Context(), f.x, latent.GMMOptions{Start: start})),
				"a search":          must(latent.FitGMM(t.Context(), f.x, latent.GMMOptions{Components: 3, Family: family})),
				"a search for size": must(latent.FitGMM(t.Context(), f.x, latent.GMMOptions{Family: family})),
			} {
				name = fmt.Sprint(name, ", ", family)
				labels := must(g.Predict(f.x))
				near(t, name+": the agreement", must(latent.AdjustedRand(labels, f.labels)), 1, 0)
				for group, k := range labels[:3] {
					nearMatrix(t, name+": a mean", g.Means().RowView(k), f.means.RowView(group), 1e-9)
					for j := range 3 {
						near(t, name+": a variance", g.Covariances()[k].At(j, j), f.variances.At(group, j), 1e-9)
					}
				}
			}
		}
	})
}

// Fill values and distant groups neither hide a linear relation between columns nor make one.
func TestRemoteRowsKeepTheRank(t *testing.T) {
	const n = 300
	for name, c := range map[string]struct {
		rank int
		row  func(group int, a, b, c float64) []float64
	}{
		"zeros for positions far from 0": {3, func(group int, a, b, c float64) []float64 {
			if group == 2 {
				return []float64{0, 0, 0}
			}
			return []float64{48.85 + a/1000, 12.35 + b/1000, 300 + c/100}
		}},
		"a fill value in every row": {3, func(group int, a, b, c float64) []float64 {
			row := []float64{a, b, c}
			row[group] = 1e20
			return row
		}},
		"a sum of distant groups": {2, func(group int, a, b, _ float64) []float64 {
			a, b = a+1e4*float64(group), b+1e5*float64(group%2)
			return []float64{a, b, a + b}
		}},
		"a sum with a fill value": {2, func(group int, a, b, _ float64) []float64 {
			if group == 2 {
				a = -9999
			}
			return []float64{a, b, a + b}
		}},
	} {
		x, labels := groups(random(2), n, 1, []float64{0, 0, 0}, []float64{0, 20, 0}, []float64{0, 0, 0}), make([]int, n)
		for i := range n {
			labels[i] = i % 3
			x.SetRow(i, c.row(i%3, x.At(i, 0), x.At(i, 1), x.At(i, 2)))
		}
		for _, family := range []latent.Family{latent.Full, latent.Tied} {
			g := must(latent.FitGMM(t.Context(), x, latent.GMMOptions{Components: 3, Family: family}))
			near(t, name+": the rank", float64(g.Rank()), float64(c.rank), 0)
			near(t, name+": the agreement", must(latent.AdjustedRand(must(g.Predict(x)), labels)), 1, 0)
		}
	}
}
