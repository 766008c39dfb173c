package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/mogica/mogica/bench/internal/suite"
	"github.com/mogica/mogica/pkg/mogica"
	"github.com/mogica/mogica/pkg/mogica/survey"
)

const (
	surveySamples  = 5000
	surveyProblems = 21
	surveyUpdates  = 300
)

func init() {
	suite.Register("survey", "The six surveyed methods", func(s *suite.Suite) {
		for _, method := range survey.Methods() {
			s.Once(method.Name+", square 4 × 4", surveySquare(method))
			if method.Generative {
				s.Once(method.Name+", 2 × 3, default fit", surveyAccuracy(method))
			}
		}
		for _, size := range [][2]int{{2, 3}, {3, 4}} {
			for _, twin := range surveyTwins {
				s.Case(fmt.Sprintf("%s, %d × %d, the same updates", twin.name, size[0], size[1]), twin.race(size[0], size[1]))
			}
		}
	})
}

var surveySparse = survey.Mixture1D{Weights: []float64{0.7, 0.3}, Means: []float64{0, 0}, Variances: []float64{0.01, 1}}

// surveyProblem mixes d sparse sources into m channels, along random unit
// columns that are at least 30° apart.
func surveyProblem(seed, m, d int) (x, a, sources *mat.Dense) {
	rng := rand.New(rand.NewPCG(uint64(seed), 6))
	var columns [][]float64
	for len(columns) < d {
		column := make([]float64, m)
		for j := range column {
			column[j] = rng.NormFloat64()
		}
		floats.Scale(1/floats.Norm(column, 2), column)
		if slices.ContainsFunc(columns, func(c []float64) bool { return math.Abs(floats.Dot(c, column)) > math.Cos(math.Pi/6) }) {
			columns = nil
		} else {
			columns = append(columns, column)
		}
	}
	a, sources, x = mat.DenseCopyOf(mat.NewDense(d, m, slices.Concat(columns...)).T()), mat.NewDense(surveySamples, d, nil), &mat.Dense{}
	sources.Apply(func(_, _ int, _ float64) float64 { return surveySparse.Rand(rng) }, sources)
	x.Mul(sources, a.T())
	return x, a, sources
}

func surveyWorstAngle(c *suite.Case, truth, estimate mat.Matrix) float64 {
	angles, err := mogica.ColumnAngles(truth, estimate)
	c.Must(err)
	return floats.Max(angles)
}

func surveyQuantile(p float64, values []float64) float64 {
	return stat.Quantile(p, stat.Empirical, slices.Sorted(slices.Values(values)), nil)
}

func surveyFit(c *suite.Case, method survey.Method, x *mat.Dense, d, seed int) (model survey.Model, seconds float64) {
	seconds = c.Time(func() (err error) {
		model, err = method.Fit(c.Context(), x, d, uint64(seed))
		return err
	})
	return model, seconds
}

func surveySquare(method survey.Method) func(*suite.Case) {
	return func(c *suite.Case) {
		const problems, separated = 10, 20
		worst := math.Inf(1)
		for seed := range problems {
			x, _, sources := surveyProblem(seed, 4, 4)
			model, _ := surveyFit(c, method, x, 4, seed)
			found, err := model.Sources(x)
			c.Must(err)
			ratios, err := mogica.SDR(sources, found)
			c.Must(err)
			worst = min(worst, floats.Min(ratios))
		}
		c.Check(worst > separated, "the worst source in %d problems has %.1f dB signal to distortion (goal %d)", problems, worst, separated)
	}
}

func surveyAccuracy(method survey.Method) func(*suite.Case) {
	return func(c *suite.Case) {
		var fitted, started []float64
		better, slowest, goal := 0, 0.0, 3.0
		for seed := range surveyProblems {
			x, a, _ := surveyProblem(seed, 2, 3)
			lines, err := survey.Lines(x, survey.Options{Sources: 3, Seed: uint64(seed)})
			c.Must(err)
			model, seconds := surveyFit(c, method, x, 3, seed)
			fitted, started = append(fitted, surveyWorstAngle(c, a, model.Directions())), append(started, surveyWorstAngle(c, a, lines))
			if slowest = max(slowest, seconds); fitted[seed] < started[seed] {
				better++
			}
		}
		if method.Name == "Attias" {
			goal = 1
		}
		median := surveyQuantile(0.5, fitted)
		c.Check(median < goal, "the worst column's median error is %.2f° (goal %g°); the largest is %.2f°", median, goal, floats.Max(fitted))
		c.Check(true, "it improves on the shared start (median %.2f°) in %d of %d problems", surveyQuantile(0.5, started), better, surveyProblems)
		c.Check(slowest < 2, "the slowest fit takes %.3f s (goal 2 s)", slowest)
	}
}

// surveyTwin is a method beside a NumPy function that makes the same updates
// from the same start. The function takes x, the start and the number of updates.
type surveyTwin struct {
	name, function string
	// fit starts from the clustered lines a. The options hold the cap on iterations.
	fit func(ctx context.Context, x, a *mat.Dense, o survey.Options) (survey.Model, error)
	// within bounds the angle between the two sides' directions, in degrees.
	// 0 compares their likelihoods as Teh's filters instead.
	within float64
}

var surveyTwins = []surveyTwin{
	{"Attias", "attias", func(ctx context.Context, x, a *mat.Dense, o survey.Options) (_ survey.Model, err error) {
		_, d := a.Dims()
		prior := survey.Mixture1D{Weights: []float64{0.3, 0.4, 0.3}, Means: []float64{-0.1, 0, 0.1}, Variances: []float64{0.1, 0.7, 2.2}}
		if o.Start, err = survey.NewAttias(a, nil, slices.Repeat([]survey.Mixture1D{prior}, d)); err != nil {
			return nil, err
		}
		return survey.FitAttias(ctx, x, survey.AttiasOptions{Options: o, Plain: true})
	}, 1e-3},
	{"Lewicki–Sejnowski", "lewicki", func(ctx context.Context, x, a *mat.Dense, o survey.Options) (_ survey.Model, err error) {
		if o.Start, err = survey.NewLewicki(a, nil, 0); err != nil {
			return nil, err
		}
		return survey.FitLewicki(ctx, x, survey.LewickiOptions{Options: o, Steps: o.MaxIter})
	}, 1e-3},
	{"Girolami", "girolami", func(ctx context.Context, x, a *mat.Dense, o survey.Options) (_ survey.Model, err error) {
		if o.Start, err = survey.NewGirolami(a, nil); err != nil {
			return nil, err
		}
		return survey.FitGirolami(ctx, x, survey.GirolamiOptions{Options: o, LearnNoise: true, FreeLengths: true, Plain: true})
	}, 1e-3},
	// The sweeps depend on the order of the start's columns, which rounding can change.
	{"Mean field", "mean_field", func(ctx context.Context, x, a *mat.Dense, o survey.Options) (_ survey.Model, err error) {
		if o.Start, err = survey.NewLewicki(a, nil, 0); err != nil { // Laplace sources, and the default first noise
			return nil, err
		}
		return survey.FitMeanField(ctx, x, survey.MeanFieldOptions{Options: o, Steps: o.MaxIter})
	}, 1},
	// Both sides run L-BFGS to convergence, but their line searches differ.
	{"Shriki", "shriki", func(ctx context.Context, x, a *mat.Dense, _ survey.Options) (survey.Model, error) {
		start, err := survey.NewShriki(a.T(), nil)
		if err != nil {
			return nil, err
		}
		return survey.FitShriki(ctx, x, survey.ShrikiOptions{Options: survey.Options{Start: start}})
	}, 1},
	// The two sides draw different random numbers, and wander apart where the likelihood is flat.
	{"Teh", "teh", func(ctx context.Context, x, a *mat.Dense, _ survey.Options) (survey.Model, error) {
		start, err := survey.NewTeh(a.T(), survey.Energy{})
		if err != nil {
			return nil, err
		}
		return survey.FitTeh(ctx, x, survey.TehOptions{Options: survey.Options{Start: start}})
	}, 0},
}

func (t surveyTwin) race(m, d int) func(*suite.Case) {
	return func(c *suite.Case) {
		x, _, _ := surveyProblem(0, m, d)
		start, err := survey.Lines(x, survey.Options{Sources: d})
		c.Must(err)
		var model survey.Model
		c.Time(func() (err error) {
			model, err = t.fit(c.Context(), x, start, survey.Options{MaxIter: surveyUpdates, Tol: math.SmallestNonzeroFloat64})
			if errors.Is(err, mogica.ErrNotConverged) {
				return nil // the cap is what ends the race
			}
			return err
		})
		peer := c.Peer(suite.Call{
			Peer: "NumPy", Func: t.function, Goal: 3,
			Arrays: suite.Arrays{"x": x, "start": start}, Numbers: suite.Numbers{"updates": float64(model.Status().Iterations)},
		})
		if t.within == 0 {
			ours, theirs := surveyTehScore(c, x, model.Directions()), surveyTehScore(c, x, peer.Matrix("directions"))
			peer.Quality("log-likelihood", ours, theirs, ours > theirs-0.02)
			return
		}
		apart := surveyWorstAngle(c, peer.Matrix("directions"), model.Directions())
		peer.Quality("degrees from NumPy's directions", apart, 0, apart < t.within)
	}
}

// surveyTehScore takes the samples' mean to be zero, as that of surveyProblem's sources is.
func surveyTehScore(c *suite.Case, x, directions *mat.Dense) float64 {
	model, err := survey.NewTeh(directions.T(), survey.Energy{})
	c.Must(err)
	score, err := model.Score(x)
	c.Must(err)
	return score
}
