package viz_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"

	"github.com/mogica/mogica/pkg/viz"
)

func ExampleFromStructs() {
	type row struct {
		noise float64 `viz:"σ²"`
		form  string
	}
	viz.Table(viz.FromStructs([]row{{1, "literal"}, {1.5e-9, "stable"}}))
	// Output:
	// σ²       form
	// 1        literal
	// 1.5e-09  stable
}

func ExampleFigure_Save() {
	dir := viz.Must(os.MkdirTemp("", "figures"))
	defer func() { viz.Check(os.RemoveAll(dir)) }()

	df := viz.FromFunc("N", []float64{4, 100}, "error", func(n float64) float64 { return 1 / math.Sqrt(n) })
	figure := viz.Line(df, "N", "error").Markers().Label("measured").HLine(0.2).Label("goal").LogLog()
	viz.Check(figure.Size(3.5, 2.5).Save(filepath.Join(dir, "error.pdf")))
	viz.Check(figure.Save(filepath.Join(dir, "error.csv")))
	fmt.Printf("%s", viz.Must(os.ReadFile(filepath.Join(dir, "error.csv"))))
	// Output:
	// panel,layer,N,error,y
	// 1,measured,4,0.5,
	// 1,measured,100,0.1,
	// 1,goal,,,0.2
}

func ExampleStack() {
	xs := viz.Linspace(0, 4, 2)
	df := viz.Stack("f", []string{"root", "floor"}, viz.FromFunc("x", xs, "y", math.Sqrt), viz.FromFunc("x", xs, "y", math.Floor))
	viz.Table(df)
	viz.Line(df, "x", "y").By("f").Show()
	// Output:
	// x  y  f
	// 0  0  root
	// 4  2  root
	// 0  0  floor
	// 4  4  floor
	// [Figure: y against x]
}

func ExampleClaimNear() {
	viz.ClaimNear("22/7 is close to π", 22.0/7, math.Pi, 0.01)
	// Output: ✓ 22/7 is close to π (3.142857 against 3.141593: off by 0.0013, allowed 0.01)
}
