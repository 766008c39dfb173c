package whiten

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/mogica/mogica/pkg/mogica/internal/block"
	"github.com/mogica/mogica/pkg/mogica/internal/fit"
	"github.com/mogica/mogica/pkg/mogica/internal/synth"
)

func TestMomentsMatchGonumUnderAnOffset(t *testing.T) {
	for _, shape := range [][2]int{{1001, 3}, {531, manyColumns + 1}, {37, manyColumns}} {
		rng := fit.Rand(1, 0)
		x := synth.Sources(rng, shape[0], shape[1], synth.Gamma)
		x.Apply(func(_, _ int, v float64) float64 { return v + 1e8 }, x)
		rows := block.RowsOf(x)
		for range rows.N {
			rows.Weights = append(rows.Weights, float64(rng.IntN(4)))
		}
		var want mat.SymDense
		stat.CovarianceMatrix(&want, x, rows.Weights)
		want.ScaleSym(1-1/floats.Sum(rows.Weights), &want)
		mean, cov, err := Moments(rows)
		if err != nil || !mat.EqualApprox(cov, &want, 1e-11) || math.Abs(mean[1]-stat.Mean(mat.Col(nil, 1, x), rows.Weights)) > 1e-6 {
			t.Errorf("the moments of %v differ (%v)", shape, err)
		}
	}
}

func TestFrameWhitensColumnsInAnyUnits(t *testing.T) {
	rng := fit.Rand(2, 0)
	x := synth.Mix(synth.Sources(rng, 500, 3, synth.Laplace), synth.Mixing(rng, 3, 3, 20))
	x.Apply(func(_, j int, v float64) float64 { return v * []float64{1e-20, 1, 1e30}[j] }, x)
	frame, err := Data(block.RowsOf(x), 0)
	if err != nil {
		t.Fatal(err)
	}
	_, white, _ := Moments(block.RowsOf(synth.Mix(x, frame.Map)))
	if !mat.EqualApprox(white, mat.NewDiagDense(3, []float64{1, 1, 1}), 1e-12) {
		t.Errorf("the whitened covariance is %v", white)
	}
	if logDet, _ := mat.LogDet(frame.Map); math.Abs(frame.LogJacobian-logDet) > 1e-10 {
		t.Errorf("the log-Jacobian is %g, want %g", frame.LogJacobian, logDet)
	}
}

func TestAnyWhitensRowsOfFullRankAndRefusesOthers(t *testing.T) {
	for _, m := range []int{3, 100} {
		rng := fit.Rand(3, 0)
		x := synth.Mix(synth.Sources(rng, 500, m, synth.Laplace), synth.Mixing(rng, m, m, 20))
		frame, ok := Any(block.RowsOf(x), m)
		if !ok {
			t.Fatalf("%d channels of full rank are refused", m)
		}
		var white mat.SymDense
		stat.CovarianceMatrix(&white, synth.Mix(x, frame.Map), nil)
		logDet, _ := mat.LogDet(frame.Map)
		if !mat.EqualApprox(&white, mat.NewDiagDense(m, slices.Repeat([]float64{500.0 / 499}, m)), 1e-10) || math.Abs(frame.LogJacobian-logDet) > 1e-10 {
			t.Errorf("%d channels are not whitened, or the log-Jacobian %g is not %g", m, frame.LogJacobian, logDet)
		}
		x.SetCol(2, floats.AddTo(make([]float64, 500), mat.Col(nil, 0, x), mat.Col(nil, 1, x)))
		if _, ok := Any(block.RowsOf(x), m); ok {
			t.Errorf("%d dependent channels are accepted", m)
		}
	}
}
