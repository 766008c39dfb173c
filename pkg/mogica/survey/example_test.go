package survey_test

import (
	"context"
	"fmt"
	"log"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/pkg/mogica"
	"github.com/mogica/mogica/pkg/mogica/survey"
)

// mixing has three columns, at 0°, 60° and 120°.
var mixing = mat.NewDense(2, 3, []float64{1, 0.5, -0.5, 0, 0.866, 0.866})

// recording returns three sparse sources as heard in two channels.
func recording() *mat.Dense {
	sparse := survey.Mixture1D{Weights: []float64{0.7, 0.3}, Means: []float64{0, 0}, Variances: []float64{0.01, 1}}
	truth, err := survey.NewAttias(mixing, nil, []survey.Mixture1D{sparse, sparse, sparse})
	if err != nil {
		log.Fatal(err)
	}
	return truth.Sample(5000, 1)
}

// worstAngle returns the largest error in a column's direction, in degrees.
func worstAngle(model survey.Model) float64 {
	angles, err := mogica.ColumnAngles(mixing, model.Directions())
	if err != nil {
		log.Fatal(err)
	}
	return slices.Max(angles)
}

func ExampleFitAttias() {
	model, err := survey.FitAttias(context.Background(), recording(), survey.AttiasOptions{
		Options: survey.Options{Sources: 3}, Components: 2,
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("within 1°:", worstAngle(model) < 1)
	fmt.Printf("weight of the quiet component: %.1f\n", slices.Max(model.Priors()[0].Weights))
	// Output:
	// within 1°: true
	// weight of the quiet component: 0.7
}

func ExampleFitGirolami() {
	model, err := survey.FitGirolami(context.Background(), recording(), survey.GirolamiOptions{Options: survey.Options{Sources: 3}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("within 3°:", worstAngle(model) < 3)
	// Output: within 3°: true
}

// Of all the sources that mix to a sample, the model picks those of least L1 norm.
func ExampleLewicki() {
	model, err := survey.NewLewicki(mixing, nil, 0)
	if err != nil {
		log.Fatal(err)
	}
	sources, err := model.Sources(mat.NewDense(1, 2, []float64{2.5, 0.866}))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.2f\n", sources.RawRowView(0))
	// Output: [2.00 1.00 0.00]
}

func ExampleFitShriki() {
	x := recording()
	forward, err := survey.FitShriki(context.Background(), x, survey.ShrikiOptions{Options: survey.Options{Sources: 3}})
	if err != nil {
		log.Fatal(err)
	}
	recurrent, err := survey.FitShriki(context.Background(), x, survey.ShrikiOptions{Options: survey.Options{Start: forward}, Recurrent: true})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("lateral weights add information:", recurrent.Status().Score > forward.Status().Score)
	// Output: lateral weights add information: true
}

func ExampleFitMeanField() {
	model, err := survey.FitMeanField(context.Background(), recording(), survey.MeanFieldOptions{
		Options: survey.Options{Sources: 3},
		Theory:  survey.Theory{Approximation: survey.AdaptiveTAP, Prior: survey.Gaussians},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("within 3°:", worstAngle(model) < 3)
	// Output: within 3°: true
}

// Contrastive divergence never needs Z, but the model estimates it for Score.
func ExampleFitTeh() {
	model, err := survey.FitTeh(context.Background(), recording(), survey.TehOptions{Options: survey.Options{Sources: 3}})
	if err != nil {
		log.Fatal(err)
	}
	_, standardError := model.LogZ()
	fmt.Println(model.Filters().Dims())
	fmt.Println("ln Z is known to 0.02:", standardError < 0.02)
	// Output:
	// 3 2
	// ln Z is known to 0.02: true
}
