package main

import (
	"path/filepath"

	"github.com/mogica/mogica/bench/internal/suite"
	"github.com/mogica/mogica/pkg/mogica"
	"github.com/mogica/mogica/pkg/viz"
	"gonum.org/v1/gonum/mat"
)

func init() {
	suite.Register("figures", "Figures, from a matrix to a PNG file at 300 dots per inch", func(s *suite.Suite) {
		figureCase(s, "Scatter plot", func(x *mat.Dense) *viz.Figure {
			return viz.Scatter(viz.FromMatrix(x), "x1", "x2").Equal()
		})
		figureCase(s, "Two traces", func(x *mat.Dense) *viz.Figure {
			return viz.Traces(viz.FromMatrix(x).Mutate(viz.Col("t", viz.Times(x.RawMatrix().Rows, 16000))), "t")
		})
	})
}

func figureCase(s *suite.Suite, name string, draw func(*mat.Dense) *viz.Figure) {
	s.Scalar(name+", 1,000,000 points", func(c *suite.Case) {
		prior, err := mogica.NewSMoG(2, []float64{0.7, 0.3}, []float64{0.1, 1})
		c.Must(err)
		x, path := prior.Sample(1_000_000, 1), filepath.Join(c.TempDir(), "figure.png")
		seconds := c.Time(func() error { return draw(x).Save(path) })
		c.Check(seconds <= 1, "takes %.2f s (goal 1 s)", seconds)
	})
}
