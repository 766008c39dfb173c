package latent_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/data/bundled"
	"github.com/mogica/mogica/pkg/mogica/latent"
)

func blobs(rng *rand.Rand, n int) *mat.Dense {
	return groups(rng, n, 1, []float64{0, 0}, []float64{10, 0}, []float64{0, 10})
}

func stacked(a, b mat.Matrix) *mat.Dense {
	var x mat.Dense
	x.Stack(a, b)
	return &x
}

func beside(a, b mat.Matrix) *mat.Dense {
	var x mat.Dense
	x.Augment(a, b)
	return &x
}

func copies(x *mat.Dense, times int) *mat.Dense {
	n, m := x.Dims()
	return mat.NewDense(n*times, m, slices.Repeat(x.RawMatrix().Data, times))
}

func flags(n int, set func(i int) bool) *mat.Dense {
	x := mat.NewDense(n, 1, nil)
	for i := range n {
		if set(i) {
			x.Set(i, 0, 1)
		}
	}
	return x
}

func groupAtZero(rng *rand.Rand) *mat.Dense {
	return stacked(mat.NewDense(300, 1, nil), groups(rng, 700, 2, []float64{10}))
}

func TestALargeShareOfEqualRowsIsAGroup(t *testing.T) {
	for _, family := range families {
		for _, k := range []int{0, 2} {
			g := must(latent.FitGMM(t.Context(), groupAtZero(random(1)), latent.GMMOptions{Components: k, Family: family}))
			if !floats.EqualApprox(g.Weights(), []float64{0.7, 0.3}, 0.01) || g.SetAside() != nil {
				t.Errorf("with Components %d: %v", k, g)
			}
		}
	}
	skewed := mapped(groupAtZero(random(1)), func(_, _ int, v float64) float64 { return math.Expm1(v / 2) })
	g := must(latent.FitGMM(t.Context(), skewed, latent.GMMOptions{Components: 2}))
	near(t, "the zeros' weight beside skewed amounts", g.Weights()[1], 0.3, 0.005)
}

func TestTiesDoNotUpsetTheChoiceOfSize(t *testing.T) {
	for seed := range uint64(5) {
		rng := random(seed)
		for name, c := range map[string]struct {
			x    *mat.Dense
			want int
		}{
			"a group at zero": {groupAtZero(rng), 2},
			"two points":      {copies(mat.NewDense(2, 2, []float64{1, 2, 3, 7}), 500), 2},
			"a rare flag":     {beside(blobs(rng, 300), flags(300, func(i int) bool { return i < 15 && i%3 == 0 })), 3},
			"an even flag":    {beside(blobs(rng, 300), flags(300, func(i int) bool { return i%2 == 0 })), 3},
			"heaping":         {mapped(blobs(rng, 900), func(i, _ int, v float64) float64 { return []float64{v, math.Round(v)}[i%2] }), 3},
			"rounding":        {mapped(blobs(rng, 600), func(_, _ int, v float64) float64 { return math.Round(v) }), 3},
		} {
			g, clusters := must(latent.FitGMM(t.Context(), c.x, latent.GMMOptions{})), must(latent.FitKMeans(t.Context(), c.x, latent.KMeansOptions{}))
			if g.Components() != c.want || clusters.Components() != c.want || g.SetAside() != nil {
				t.Errorf("%s, seed %d: %d clusters and %v; want %d", name, seed, clusters.Components(), g, c.want)
			}
		}
	}
}

// BIC itself errs on some tables of 150 rows, so the copies are held to the originals' choice.
func TestCopiesCountOnce(t *testing.T) {
	for seed := range uint64(8) {
		x := blobs(random(seed), 150)
		sizes := func(x *mat.Dense) []int {
			return []int{
				must(latent.FitGMM(t.Context(), x, latent.GMMOptions{})).Components(),
				must(latent.FitKMeans(t.Context(), x, latent.KMeansOptions{})).Components(),
			}
		}
		if got, want := sizes(copies(x, 5)), sizes(x); !slices.Equal(got, want) {
			t.Errorf("seed %d: the mixture and k-means have sizes %v, and %v without copies", seed, got, want)
		}
	}
}

func TestRowsSetAsideHaveNoPartInTheFit(t *testing.T) {
	rng := random(1)
	clean := groups(rng, 900, 1, []float64{20, 20}, []float64{30, 20}, []float64{20, 30})
	for name, extra := range map[string]*mat.Dense{
		"an overload":           mat.NewDense(1, 2, []float64{9.9e37, 20}),
		"scatter":               groups(rng, 40, 3000, []float64{0, 0}),
		"a code":                beside(copies(column(-9999), 25), groups(rng, 25, 1, []float64{20})),
		"a code in remote rows": beside(copies(column(-9999), 9), groups(rng, 9, 1, []float64{200})),
		"wrong units":           groups(rng, 9, 100, []float64{2000, 2000}),
		"padding":               mat.NewDense(20, 2, nil),
	} {
		x := stacked(extra, clean)
		for _, k := range []int{0, 3} {
			got, want := must(latent.FitGMM(t.Context(), x, latent.GMMOptions{Components: k})), must(latent.FitGMM(t.Context(), clean, latent.GMMOptions{Components: k}))
			if n, _ := extra.Dims(); len(got.SetAside()) != n || got.SetAside()[n-1] != n-1 || !mat.Equal(got.Means(), want.Means()) || got.Status().Score != want.Status().Score {
				t.Errorf("%s, Components %d: %v", name, k, got)
			}
		}
		all := must(latent.FitGMM(t.Context(), x, latent.GMMOptions{Components: 3, KeepAll: true}))
		near(t, name+": the rows set aside with KeepAll", float64(len(all.SetAside())), 0, 0)
		near(t, name+": the score of every row", all.Status().Score, must(all.Score(x)), 1e-6)
	}
}

func TestSetAsideCountsRowsOfNoWeight(t *testing.T) {
	x, weights := blobs(random(1), 300), slices.Repeat([]float64{0, 1, 2, 1}, 75)
	x.Set(101, 0, 1e4)
	x.Set(7, 1, math.NaN())
	if g := must(latent.FitGMM(t.Context(), x, latent.GMMOptions{Components: 3, Weights: weights})); !slices.Equal(g.SetAside(), []int{101}) {
		t.Errorf("rows %v are set aside", g.SetAside())
	}
}

func TestASmallGroupIsKeptAmongOutliers(t *testing.T) {
	for _, m := range []int{2, 8} {
		rng, at := random(1), func(v float64) []float64 { return slices.Repeat([]float64{v}, m) }
		x := stacked(groups(rng, 3, 1e4, at(0)), stacked(groups(rng, 6, 1, at(80)), groups(rng, 1000, 1, at(0), at(8))))
		for _, k := range []int{0, 3} {
			g := must(latent.FitGMM(t.Context(), x, latent.GMMOptions{Components: k}))
			if !slices.Equal(g.SetAside(), []int{0, 1, 2}) || !floats.EqualApprox(g.Weights(), []float64{500.0 / 1006, 500.0 / 1006, 6.0 / 1006}, 1e-3) {
				t.Errorf("Components %d: %v", k, g)
			}
		}
	}
}

func TestANearbyGroupIsKeptHoweverManyTheRows(t *testing.T) {
	for _, n := range []int{1000, 10_000, 200_000} {
		rng := random(1)
		x := stacked(groups(rng, n, 1, []float64{0, 0}), groups(rng, n/16, 1, []float64{12, 0}, []float64{0, 30}, []float64{-35, -30}))
		if g := must(latent.FitGMM(t.Context(), x, latent.GMMOptions{Components: 4})); len(g.SetAside()) > n/1000 || floats.Min(g.Weights()) < 0.018 {
			t.Errorf("%d rows: %v", n, g)
		}
	}
}

// Amounts spent, say, which are 0 for most people.
func TestAColumnOfMostlyZerosKeepsItsOtherValues(t *testing.T) {
	for _, share := range []float64{0.05, 0.11, 0.13, 0.2, 0.4} {
		rng := random(1)
		amounts := mapped(normals(rng, 900, 1), func(_, _ int, v float64) float64 {
			if rng.Float64() < share {
				return 20 * math.Exp(0.7*v)
			}
			return 0
		})
		if g := must(latent.FitGMM(t.Context(), beside(blobs(rng, 900), amounts), latent.GMMOptions{Components: 3})); len(g.SetAside()) > 4 {
			t.Errorf("with %g of the amounts above 0, %d rows are set aside", share, len(g.SetAside()))
		}
	}
}

func TestAFlagTooRareForASubsampleTakesNoComponent(t *testing.T) {
	x := beside(blobs(random(1), 6000), flags(6000, func(i int) bool { return i%1500 == 0 }))
	if _, all, err := latent.SelectGMM(t.Context(), x, latent.SelectOptions{Components: []int{2, 3, 4}, Families: families[:1]}); err != nil || all[0].Components != 3 || all[0].Collapsed {
		t.Errorf("the best candidate is %+v, with error %v", all[0], err)
	}
}

func TestRealTablesKeepTheirRows(t *testing.T) {
	for _, x := range []*mat.Dense{bundled.Iris().X, bundled.Wine().X, bundled.Penguins().X, bundled.Digits().X} {
		if g := must(latent.FitGMM(t.Context(), x, latent.GMMOptions{Components: 3, Family: latent.Tied})); g.SetAside() != nil {
			t.Errorf("rows %v are set aside", g.SetAside())
		}
	}
}

func TestAFewRepeatsDisturbNoGroup(t *testing.T) {
	for repeats := 3; repeats < 12; repeats++ {
		x := stacked(groups(random(uint64(repeats)), 600, 1, []float64{4, 4}, []float64{10, 10}), mat.NewDense(repeats, 2, nil))
		for _, k := range []int{0, 3} {
			g := must(latent.FitGMM(t.Context(), x, latent.GMMOptions{Components: k}))
			labels, classes := must(g.Predict(x.Slice(0, 600, 0, 2))), slices.Repeat([]int{0, 1}, 300)
			near(t, "the share of rows with their own group", purity(labels, classes, g.Components()), 1, 0.005)
			if g.Collapsed() != nil && (k == 0 || len(g.Collapsed()) > 1) {
				t.Errorf("with %d repeats: %v", repeats, g)
			}
		}
	}
}

func TestStripesAreFound(t *testing.T) {
	found, classes := 0, slices.Repeat([]int{0, 1, 2, 3}, 150)
	for seed := range uint64(40) {
		var x mat.Dense
		x.Mul(mapped(normals(random(seed), 600, 2), func(i, j int, v float64) float64 { return []float64{8 * v, float64(i%4) + 0.12*v}[j] }),
			mat.NewDense(2, 2, []float64{0.8, 0.6, -0.6, 0.8}))
		g := must(latent.FitGMM(t.Context(), &x, latent.GMMOptions{Components: 4, Seed: seed}))
		if purity(must(g.Predict(&x)), classes, 4) > 0.99 {
			found++
		}
	}
	if found < 38 {
		t.Errorf("the stripes are found in %d of 40 tables", found)
	}
}

// R's mclust reaches −2788.4 with its model VVV.
func TestWineReachesThePublishedLikelihood(t *testing.T) {
	var missed []uint64
	for seed := range uint64(20) {
		g := must(latent.FitGMM(t.Context(), bundled.Wine().X, latent.GMMOptions{Components: 3, Seed: seed}))
		if 178*g.Status().Score < -2788.45 || g.Collapsed() != nil || g.SetAside() != nil {
			missed = append(missed, seed)
		}
	}
	if len(missed) > 2 || slices.Contains(missed, 0) {
		t.Errorf("seeds %v of 20 miss it", missed)
	}
}

func TestACentreThatWinsNoRowGoesToTheNearest(t *testing.T) {
	x, hold := column(0, 1, 2), latent.MixtureHold{Weights: true, Covariances: true}
	for _, variance := range []float64{0.1, 1e-3, 1e-40, 1e-300} {
		g := must(latent.NewSharedSphericalGMM([]float64{0.5, 0.5}, column(0.5, 10), variance))
		nearMatrix(t, "the means after a step", must(g.Step(x, hold)).Means(), column(1, 2), 1e-9)
		nearMatrix(t, "the fitted means", must(latent.FitGMM(t.Context(), x, latent.GMMOptions{Start: g, Hold: hold})).Means(), column(0.5, 2), 0.04)
	}
}

// ratings returns answers from 1 to 5 to items that load on three factors, a third on each.
func ratings(rng *rand.Rand, n, items int) *mat.Dense {
	z := normals(rng, n, 3)
	return mapped(normals(rng, n, items), func(i, j int, v float64) float64 {
		return min(max(math.Round(3+0.7*z.At(i, 3*j/items)+0.714*v), 1), 5)
	})
}

// ownFactor returns the share of the items, from the given column on, that load most on their third's factor.
func ownFactor(f *latent.FA, from, items int) float64 {
	w := mapped(f.Varimax().Correlations(), func(_, _ int, v float64) float64 { return math.Abs(v) })
	var strongest, thirds []int
	for j := range items {
		strongest, thirds = append(strongest, floats.MaxIdx(w.RawRowView(from+j))), append(thirds, 3*j/items)
	}
	return purity(strongest, thirds, 3)
}

func TestAScaleScoreTakesNoFactor(t *testing.T) {
	for seed := range uint64(20) {
		items := ratings(random(seed), 400, 12)
		mean := func(n int, step float64) *mat.Dense {
			return mapped(mat.NewDense(400, 1, nil), func(i, _ int, _ float64) float64 {
				return step * math.Round(floats.Sum(items.RawRowView(i)[:n])/float64(n)/step)
			})
		}
		for score, x := range map[int]*mat.Dense{12: beside(items, mean(4, 0.25)), 0: beside(mean(3, 0.01), items)} {
			f := must(latent.FitFA(t.Context(), x, latent.FAOptions{Components: 3 * int(seed%2)}))
			if f.Components() != 3 || ownFactor(f, 1-score/12, 12) < 0.999 || !slices.Equal(f.Dependent(), []int{score}) || !strings.Contains(f.String(), "determine") {
				t.Fatalf("seed %d: %v", seed, f)
			}
			near(t, "the status's score", f.Status().Score, must(f.Score(x)), 1e-9)
			near(t, "the scale score's correlation with its factor", floats.Norm(f.Correlations().RawRowView(score), 2), 0.85, 0.1)
		}
	}
}

func TestMoreItemsThanRows(t *testing.T) {
	share := 0.0
	for seed := range uint64(10) {
		x := withGaps(random(seed), ratings(random(seed), 27, 30), 0.02*float64(seed%2))
		f := must(latent.FitFA(t.Context(), x, latent.FAOptions{Components: 3}))
		near(t, "the score after an EM step", must(must(f.Step(x, latent.FactorHold{})).Score(x)), f.Status().Score, 1e-6)
		own := ownFactor(f, 0, 30)
		near(t, "the share of one table's items on their own factor", own, 1, 0.25)
		share += own / 10
	}
	near(t, "the share of items on their own factor", share, 1, 0.1)
}

// Among many outliers in one column, some lie close together by chance.
func TestScatteredOutliersMakeNoGroup(t *testing.T) {
	const n, outliers = 600, 50
	for seed := range uint64(5) {
		rng, labels := random(seed), make([]int, n)
		x := groups(rng, n+outliers, 1, []float64{0}, []float64{10}, []float64{20})
		for i := range labels {
			labels[i] = i % 3
		}
		for i := range outliers {
			x.Set(n+i, 0, 1000*rng.NormFloat64())
		}
		g := must(latent.FitGMM(t.Context(), x, latent.GMMOptions{Components: 3}))
		near(t, "the agreement", must(latent.AdjustedRand(must(g.Predict(x))[:n], labels)), 1, 0)
	}
}
