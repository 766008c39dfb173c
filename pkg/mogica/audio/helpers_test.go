package audio

import (
	"math"
	"sync"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/mogica/mogica/data/bundled"
	"github.com/mogica/mogica/pkg/mogica"
	"github.com/mogica/mogica/pkg/mogica/internal/synth"
)

var voices = sync.OnceValue(func() *mat.Dense { return bundled.Voices().X })

// speakers returns n samples of the listed voices, from sample first on, at one level.
func speakers(first, n int, which ...int) *mat.Dense {
	s := mat.NewDense(n, len(which), nil)
	for j, k := range which {
		v := mat.Col(nil, k, voices())[first : first+n]
		s.SetCol(j, floats.ScaleTo(v, 1/stat.StdDev(v, nil), v))
	}
	return s
}

func panned(degrees ...float64) *mat.Dense {
	a := mat.NewDense(2, len(degrees), nil)
	for j, angle := range degrees {
		sin, cos := math.Sincos(angle * math.Pi / 180)
		a.SetCol(j, []float64{cos, sin})
	}
	return a
}

// trio returns three voices, their mixing matrix and their stereo mix.
func trio(n int) (s, a, x *mat.Dense) {
	s, a = speakers(16000, n, 0, 1, 2), panned(15, 45, 75)
	return s, a, synth.Mix(s, a)
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func meanSDR(truth, estimate *mat.Dense) float64 {
	return stat.Mean(must(mogica.SDR(truth, estimate)), nil)
}

func wantDirections(t *testing.T, truth *mat.Dense, s *Separator) {
	t.Helper()
	if angles := must(mogica.ColumnAngles(truth, s.Mixing())); floats.Max(angles) > 1 {
		t.Errorf("the directions are out by %.2f degrees", angles)
	}
}
