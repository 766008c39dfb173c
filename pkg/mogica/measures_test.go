package mogica_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/pkg/mogica"
)

func TestMeasuresIgnoreOrderSignAndScale(t *testing.T) {
	truth := mat.NewDense(2, 2, []float64{1, 0, 0, 1})
	sin, cos := math.Sincos(10 * math.Pi / 180)
	estimate := mat.NewDense(2, 2, []float64{0, -5 * cos, 0.1, -5 * sin})
	angles := must(mogica.ColumnAngles(truth, estimate))
	near(t, "the first angle", angles[0], 10, 1e-12)
	near(t, "the second angle", angles[1], 0, 1e-12)
	// P = [[−tan, 1], [−1/cos, 0]]: one row and one column have a second entry.
	near(t, "the Amari index", must(mogica.Amari(truth, estimate)), (sin/cos+sin)/4, 1e-12)
	if aligned := must(mogica.Align(truth, estimate)); !mat.EqualApprox(aligned, mat.NewDense(2, 2, []float64{cos * cos, 0, sin * cos, 1}), 1e-12) {
		t.Errorf("aligned to %v", aligned)
	}
	near(t, "a tiny angle", must(mogica.ColumnAngles(mat.NewDense(2, 1, []float64{1, 0}), mat.NewDense(2, 1, []float64{1, 1e-10})))[0], 1e-10*180/math.Pi, 1e-20)
}

func TestAnglesPairColumnsOneToOne(t *testing.T) {
	twice := mat.NewDense(2, 2, []float64{1, 1, 0, 0})
	near(t, "the worst angle", worstAngle(mat.NewDense(2, 2, []float64{1, 1, 0, 1}), twice), 45, 1e-12)
}

func TestSDROfAKnownLeak(t *testing.T) {
	s := mat.NewDense(4, 2, []float64{1, 1, -1, 1, 1, -1, -1, -1})
	var estimate mat.Dense
	estimate.Mul(s, mat.NewDense(2, 2, []float64{0.03, -2, 3, 0.2}))
	estimate.Apply(func(_, _ int, v float64) float64 { return v + 7 }, &estimate)
	sdr := must(mogica.SDR(s, &estimate))
	near(t, "a leak of a tenth", sdr[0], 20, 1e-9)
	near(t, "a leak of a hundredth", sdr[1], 40, 1e-9)
}

func TestMeasuresRefuse(t *testing.T) {
	wide := mat.NewDense(2, 3, []float64{1, 0, 1, 0, 1, 1})
	_, err := mogica.Amari(wide, wide)
	refused(t, err, "ColumnAngles")
	_, err = mogica.ColumnAngles(wide, wide.T())
	refused(t, err, "same rows")
	_, err = mogica.SDR(wide.T(), mat.NewDense(3, 2, nil))
	refused(t, err, "column 0 of the estimate")
	for _, size := range []float64{1e-320, 1.5e308} {
		_, err = mogica.ColumnAngles(mat.NewDense(2, 1, []float64{size, size}), wide)
		refused(t, err, "rescale")
	}
}

// The rows span several blocks and a part of one, in a slice of a wider matrix and in a transpose.
func TestSDROfALongRecording(t *testing.T) {
	const n = 100_001
	s, x := mat.NewDense(n, 3, nil), mat.NewDense(2, n, nil)
	for k := range n {
		sin, cos := math.Sincos(2 * math.Pi * float64(k) / n)
		s.SetRow(k, []float64{0.1, 1e200 * sin, cos + 1e4})
		x.SetCol(k, []float64{-3 * (cos + 0.01*sin), 1e-200 * sin})
	}
	sdr := must(mogica.SDR(s.Slice(0, n, 1, 3), x.T()))
	near(t, "a perfect estimate", sdr[0], 300, 5)
	near(t, "a leak of a hundredth", sdr[1], 40, 1e-6)
	_, err := mogica.SDR(s, s)
	refused(t, err, "column 0 of the truth")
}
