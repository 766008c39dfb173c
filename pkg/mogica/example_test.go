package mogica_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math"
	"os"
	"path/filepath"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/pkg/mogica"
)

// Two waves are mixed, and come apart again with the default options.
func ExampleFitML() {
	s := mat.NewDense(2000, 2, nil)
	for t := range 2000 {
		s.SetRow(t, []float64{math.Sin(0.13 * float64(t)), math.Mod(0.0171*float64(t), 1)})
	}
	var x mat.Dense
	x.Mul(s, mat.NewDense(2, 2, []float64{1, 0.4, 0.9, -1}))

	model, err := mogica.FitML(context.Background(), &x, mogica.Options{})
	if err != nil {
		log.Fatal(err)
	}
	sources, _ := model.Sources(&x)
	sdr, _ := mogica.SDR(s, sources)
	fmt.Println(model.Method(), floats.Min(sdr) > 30)
	// Output: factorised true
}

// Three sparse sources in two channels.
func ExampleFitML_overcomplete() {
	weights, variances := []float64{0.7, 0.3}, []float64{0.01, 1}
	prior, _ := mogica.NewIMoG([][]float64{weights, weights, weights}, [][]float64{variances, variances, variances})
	a := mat.NewDense(2, 3, []float64{1, 0.5, -0.5, 0, 0.9, 0.9})
	truth, _ := mogica.NewML(a, prior, 0)

	model, err := mogica.FitML(context.Background(), truth.Sample(10000, 1), mogica.Options{Sources: 3})
	if err != nil {
		log.Fatal(err)
	}
	angles, _ := mogica.ColumnAngles(a, model.Mixing())
	fmt.Println(model.Method(), floats.Max(angles) < 2)
	// Output: exact sum true
}

// A fit that stops early still returns a model, which a later fit can go on from.
func ExampleOptions_start() {
	prior, _ := mogica.NewSMoG(3, []float64{0.5, 0.5}, []float64{0.1, 1})
	truth, _ := mogica.NewML(mat.NewDense(2, 3, []float64{1, 0, 1, 0, 1, 1}), prior, 0)
	x := truth.Sample(1000, 1)

	model, err := mogica.FitEBM(context.Background(), x, mogica.Options{Prior: prior, MaxIter: 1})
	fmt.Println(errors.Is(err, mogica.ErrNotConverged))
	model, err = mogica.FitEBM(context.Background(), x, mogica.Options{Prior: prior, Start: model})
	fmt.Println(err, model.Status().Converged)
	// Output:
	// true
	// <nil> true
}

// With more filters than channels, the narrow component gains weight.
func ExampleNewEBM() {
	prior, _ := mogica.NewSMoG(4, []float64{0.5, 0.5}, []float64{1, 0.25})
	model, _ := mogica.NewEBM(mat.NewDense(4, 2, []float64{1, 0, 0, 1, 1, 1, 1, -1}), prior)
	components, _ := model.Components()
	fmt.Printf("γ = %.2f, %.2f\n", components[0].Weight, components[1].Weight)
	// Output: γ = 0.20, 0.80
}

// Diagonal covariances do not make the sources independent.
func ExampleNewMoG() {
	prior, _ := mogica.NewMoG([]float64{0.5, 0.5}, []mat.Symmetric{
		mat.NewDiagDense(2, []float64{1, 0.1}),
		mat.NewDiagDense(2, []float64{0.1, 1}),
	})
	product, _ := mogica.NewIMoGOf(prior.Marginals()...)
	fmt.Println(prior.Independent(), product.Independent())
	// Output: false true
}

func ExampleSelectSources() {
	weights, variances := []float64{0.7, 0.3}, []float64{0.01, 1}
	prior, _ := mogica.NewIMoG([][]float64{weights, weights}, [][]float64{variances, variances})
	truth, _ := mogica.NewML(mat.NewDense(5, 2, []float64{1, 0, 0, 1, 1, 1, 1, -1, 2, 1}), prior, 0.01)

	best, _, err := mogica.SelectSources(context.Background(), truth.Sample(3000, 1), mogica.SelectOptions{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(best.Dims())
	// Output: 5 2
}

// Taking away source 1 leaves what source 0 puts in each channel.
func ExampleML_Without() {
	weights, variances := []float64{0.7, 0.3}, []float64{0.01, 1}
	prior, _ := mogica.NewIMoG([][]float64{weights, weights}, [][]float64{variances, variances})
	model, _ := mogica.NewML(mat.NewDense(2, 2, []float64{1, 1, 2, -1}), prior, 0)

	cleaned, err := model.Without(mat.NewDense(1, 2, []float64{4, 5}), 1) // the sources are 3 and 1
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.1f\n", cleaned.RawRowView(0))
	// Output: [3.0 6.0]
}

func ExampleLoadML() {
	prior, _ := mogica.NewSMoG(3, []float64{0.5, 0.5}, []float64{0.1, 1})
	model, _ := mogica.NewML(mat.NewDense(2, 3, []float64{1, 0, 1, 0, 1, 1}), prior, 0)
	dir, _ := os.MkdirTemp("", "models")
	defer func() { _ = os.RemoveAll(dir) }()

	path := filepath.Join(dir, "model.json")
	if err := model.Save(path); err != nil {
		log.Fatal(err)
	}
	loaded, err := mogica.LoadML(path)
	if err != nil {
		log.Fatal(err)
	}
	x := []float64{0.3, -1}
	fmt.Println(loaded.LogProb(x) == model.LogProb(x))
	// Output: true
}

// The order, signs and lengths of the columns do not matter.
func ExampleColumnAngles() {
	truth := mat.NewDense(2, 2, []float64{1, 0, 0, 1})
	estimate := mat.NewDense(2, 2, []float64{0.1, -5, 1, 0})
	angles, err := mogica.ColumnAngles(truth, estimate)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.1f\n", angles)
	// Output: [0.0 5.7]
}
