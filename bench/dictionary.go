package main

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/bench/internal/suite"
	"github.com/mogica/mogica/pkg/mogica"
)

func init() {
	suite.Register("dictionary", "Overcomplete models past the exact sum", func(s *suite.Suite) {
		s.Once("FitML, 8 × 16, 10,000 samples, 5 problems", dictionaryFit(8, 16, 10000, 5, false))
		s.Case("FitML, 16 × 32, 20,000 samples", dictionaryFit(16, 32, 20000, 1, true))
		s.Once("FitML, 64 × 128, 50,000 samples", dictionaryFit(64, 128, 50000, 1, false))
		s.Long("FitML, 32 × 64, 30,000 samples", dictionaryFit(32, 64, 30000, 1, true))
		s.Case("FitEBM, 16 × 32, 20,000 samples", dictionaryFitEBM(16, 32, 20000, mogica.Likelihood))
		s.Once("FitEBM by score matching, 16 × 32, 20,000 samples", dictionaryFitEBM(16, 32, 20000, mogica.ScoreMatching))
		s.LongOnce("FitEBM, 64 × 128, 50,000 samples", dictionaryFitEBM(64, 128, 50000, mogica.Likelihood))
		s.LongOnce("FitEBM by score matching, 64 × 128, 50,000 samples", dictionaryFitEBM(64, 128, 50000, mogica.ScoreMatching))
		for _, size := range [][2]int{{13, 27}, {64, 128}} {
			s.Case(fmt.Sprintf("ML.Sources, %d × %d, 10,000 samples", size[0], size[1]), dictionarySources(size[0], size[1]))
		}
	})
}

func dictionaryAngles(c *suite.Case, truth, estimate mat.Matrix) (median, worst float64) {
	angles, err := mogica.ColumnAngles(truth, estimate)
	c.Must(err)
	return surveyQuantile(0.5, angles), floats.Max(angles)
}

// dictionaryFit learns the prior too.
func dictionaryFit(m, d, n, problems int, withPeer bool) func(*suite.Case) {
	return func(c *suite.Case) {
		var medians, worsts []float64
		for seed := range problems {
			truth := overcompleteModel(c, seed, m, d)
			x := truth.Sample(n, 1)
			var model *mogica.ML
			c.Time(func() (err error) {
				model, err = mogica.FitML(c.Context(), x, mogica.Options{Sources: d})
				return err
			})
			median, worst := dictionaryAngles(c, truth.Mixing(), model.Mixing())
			if medians, worsts = append(medians, median), append(worsts, worst); seed == problems-1 {
				c.Check(slices.Max(worsts) < 8, "the median column is %.1f° off, and the worst %.1f° (goal 8°)", surveyQuantile(0.5, medians), slices.Max(worsts))
			}
			if withPeer {
				peer := c.Peer(suite.Call{Peer: "scikit-learn", Func: "learn", Goal: 2, Arrays: suite.Arrays{"x": x}, Numbers: suite.Numbers{"atoms": float64(d)}})
				theirMedian, theirWorst := dictionaryAngles(c, truth.Mixing(), peer.Matrix("directions"))
				peer.Quality("the median column's error in degrees", median, theirMedian, median <= theirMedian)
				peer.Quality("the worst one's", worst, theirWorst, worst <= theirWorst)
			}
		}
	}
}

// dictionaryFitEBM fits samples of an EBM, whose own score is the one to reach.
func dictionaryFitEBM(m, d, n int, objective mogica.Objective) func(*suite.Case) {
	return func(c *suite.Case) {
		prior, err := mogica.NewIMoG(slices.Repeat([][]float64{{0.1, 0.9}}, d), slices.Repeat([][]float64{{0.03, 2}}, d))
		c.Must(err)
		truth, err := mogica.NewEBM(overcompleteModel(c, 0, m, d).Mixing().T(), prior)
		c.Must(err)
		x := truth.Sample(n, 1)
		var model *mogica.EBM
		c.Time(func() (err error) {
			model, err = mogica.FitEBM(c.Context(), x, mogica.Options{Sources: d, Objective: objective})
			return err
		})
		want, err := truth.Score(x)
		c.Must(err)
		_, errTruth := truth.LogZ()
		_, errModel := model.LogZ()
		gain, standardError := model.Status().Score-want, math.Hypot(errTruth, errModel)
		median, worst := dictionaryAngles(c, truth.Directions(), model.Directions())
		if objective == mogica.ScoreMatching { // which does not aim at the score
			c.Check(worst < 8, "the median filter is %.1f° off, and the worst %.1f° (goal 8°); the score is %+.3f ± %.3f from the true model's", median, worst, gain, standardError)
			return
		}
		c.Check(gain > -3*standardError, "the score is %+.3f ± %.3f from the true model's (goal: no less)", gain, standardError)
		c.Check(true, "the median filter is %.1f° off, and the worst %.1f°", median, worst)
	}
}

func dictionarySources(m, d int) func(*suite.Case) {
	return func(c *suite.Case) {
		model := overcompleteModel(c, 0, m, d)
		x := model.Sample(10000, 1)
		c.Time(func() error {
			_, err := model.Sources(x)
			return err
		})
	}
}
