package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/bench/internal/suite"
	"github.com/mogica/mogica/pkg/mogica"
)

func init() {
	suite.Register("overcomplete", "Overcomplete models by the exact sum", func(s *suite.Suite) {
		for _, study := range []overcompleteStudy{
			{100, 2, 3, false, 0, s.Once}, {100, 2, 4, false, 0.05, s.Once}, {100, 3, 6, false, 0, s.Once}, {100, 4, 8, false, 0, s.LongOnce},
			{100, 2, 3, true, 0, s.Once}, {100, 2, 4, true, 0.25, s.Once}, {100, 3, 6, true, 0, s.LongOnce}, {100, 4, 8, true, 0, s.LongOnce},
			{5, 6, 12, true, 0, s.LongOnce},
		} {
			prior := map[bool]string{false: "given", true: "learned"}[study.learn]
			study.register(fmt.Sprintf("FitML, prior %s, %d problems of %d×%d, N = 10,000", prior, study.problems, study.m, study.d), study.run)
		}
		s.Case("FitEBM, prior given, 3×5, N = 33,333", overcompleteFitEBM)
		s.Once("scaling, 2×4, 100,000 to 1,000,000 samples", overcompleteScaling)
		s.Once("SelectSources, 2×3, N = 10,000", overcompleteSelect)
	})
}

// overcompleteModel returns sparse sources mixed by random unit columns at least 20° apart.
func overcompleteModel(c *suite.Case, seed, m, d int) *mogica.ML {
	rng := rand.New(rand.NewPCG(uint64(seed), uint64(100*m+d)))
	columns := mat.NewDense(d, m, nil)
	for i := 0; i < d; i++ {
		column := columns.RawRowView(i)
		for j := range column {
			column[j] = rng.NormFloat64()
		}
		floats.Scale(1/floats.Norm(column, 2), column)
		for j := range i {
			if math.Abs(floats.Dot(column, columns.RawRowView(j))) > math.Cos(20*math.Pi/180) {
				i = -1 // start again
				break
			}
		}
	}
	prior, err := mogica.NewIMoG(slices.Repeat([][]float64{{0.7, 0.3}}, d), slices.Repeat([][]float64{{0.01, 1}}, d))
	c.Must(err)
	model, err := mogica.NewML(columns.T(), prior, 0)
	c.Must(err)
	return model
}

// overcompleteStudy counts how often a blind fit does as well as one that starts at the truth.
type overcompleteStudy struct {
	problems int
	m, d     int
	learn    bool
	goal     float64 // seconds for a fit, or 0
	register func(string, func(*suite.Case))
}

func (o overcompleteStudy) run(c *suite.Case) {
	problems := o.problems
	var seconds, angles []float64
	reached := 0
	for seed := range problems {
		truth := overcompleteModel(c, seed, o.m, o.d)
		x, options := truth.Sample(10_000, uint64(seed)), mogica.Options{Sources: o.d}
		if !o.learn {
			options.Prior = truth.Prior()
		}
		var blind *mogica.ML
		seconds = append(seconds, c.Time(func() (err error) { blind, err = mogica.FitML(c.Context(), x, options); return err }))
		options.Start = truth
		told, err := mogica.FitML(c.Context(), x, options)
		c.Must(err)
		if blind.Status().Score > told.Status().Score-1e-5 {
			reached++
		}
		each, err := mogica.ColumnAngles(truth.Mixing(), blind.Mixing())
		c.Must(err)
		angles = append(angles, floats.Max(each))
	}
	slices.Sort(seconds)
	slices.Sort(angles)
	c.Check(100*reached >= 95*problems, "%d reach the optimum of a start at the true A (goal 95%%); the worst column's median error is %.2f°", reached, angles[problems/2])
	timing := fmt.Sprintf("a fit takes %.0f ms at the median and %.0f ms at most", 1e3*seconds[problems/2], 1e3*seconds[problems-1])
	if o.goal > 0 {
		timing += fmt.Sprintf(" (goal %.0f ms)", 1e3*o.goal)
	}
	c.Check(o.goal == 0 || seconds[problems/2] < o.goal, "%s", timing)
}

func overcompleteFitEBM(c *suite.Case) {
	truth := overcompleteModel(c, 0, 3, 5)
	x := truth.Sample(33_333, 1)
	c.Time(func() error {
		_, err := mogica.FitEBM(c.Context(), x, mogica.Options{Prior: truth.Prior()})
		return err
	})
}

func overcompleteScaling(c *suite.Case) {
	truth := overcompleteModel(c, 0, 2, 4)
	fit := func(n int) (float64, uint64) {
		x := truth.Sample(n, 1)
		return c.Measure(func() error { _, err := mogica.FitML(c.Context(), x, mogica.Options{Prior: truth.Prior()}); return err })
	}
	small, smallBytes := fit(100_000)
	large, largeBytes := fit(1_000_000)
	c.Check(large <= 12*small, "ten times the samples take %.1f times as long (goal 12)", large/small)
	growth := (float64(largeBytes) - float64(smallBytes)) / (900_000 * 2 * 8)
	c.Check(growth <= 2, "each further byte of data adds %.1f bytes of allocation (goal 2)", growth)
}

func overcompleteSelect(c *suite.Case) {
	x := overcompleteModel(c, 0, 2, 3).Sample(10_000, 1)
	var best *mogica.ML
	c.Time(func() (err error) {
		best, _, err = mogica.SelectSources(c.Context(), x, mogica.SelectOptions{})
		return err
	})
	c.Check(best.Prior().Dim() == 3, "it chooses %d sources", best.Prior().Dim())
}
