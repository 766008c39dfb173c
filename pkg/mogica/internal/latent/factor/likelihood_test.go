package factor

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distmv"

	"github.com/mogica/mogica/pkg/mogica/internal/fit"
	"github.com/mogica/mogica/pkg/mogica/internal/latent/table"
	"github.com/mogica/mogica/pkg/mogica/internal/linalg"
)

// factorData returns n rows of m columns with so many factors.
func factorData(n, m, factors int) *mat.Dense {
	rng := fit.Rand(1, n)
	normals := func(rows, columns int) *mat.Dense {
		a := mat.NewDense(rows, columns, nil)
		a.Apply(func(int, int, float64) float64 { return rng.NormFloat64() }, a)
		return a
	}
	x := linalg.Product(normals(n, factors), normals(factors, m))
	x.Add(x, normals(n, m))
	return x
}

func fitterOf(t *testing.T, x mat.Matrix) *faFitter {
	t.Helper()
	data, err := table.Read(t.Context(), x, nil, nil, table.Needs{Covariance: true, UnlessWide: true})
	if err != nil {
		t.Fatal(err)
	}
	ff, _ := newFitter(data, false)
	f := &faFitter{fitter: ff}
	if err := f.saturate(t.Context()); err != nil {
		t.Fatal(err)
	}
	return f
}

func TestLikelihoodAgreesWithGonumAndFiniteDifferences(t *testing.T) {
	const m, k = 131, 2
	for _, n := range []int{40, 200} {
		f := fitterOf(t, factorData(n, m, 3))
		f.free.k = k
		l := f.free.likelihood()
		x := l.start(0, 2)
		gradient, spare := make([]float64, len(x)), make([]float64, len(x))
		got := l.evaluate(x, gradient)

		var cov mat.SymDense
		cov.SymOuterK(1, mat.NewDense(k, m, x[:k*m]).T())
		linalg.AddDiagonal(cov.RawSymmetric().Data, m, leastUniqueness)
		for i, s := range x[k*m:] {
			cov.SetSym(i, i, cov.At(i, i)+s*s)
		}
		normal, _ := distmv.NewNormal(make([]float64, m), &cov, nil)
		want, rows := 0.0, f.table.Standardised(f.table.Rows, f.scale)
		for i := range n {
			want += normal.LogProb(rows.Row(i)) / float64(n)
		}
		slopes := fd.Gradient(nil, func(x []float64) float64 { return l.evaluate(x, spare) }, x, &fd.Settings{Formula: fd.Central})
		if off := floats.Distance(gradient, slopes, math.Inf(1)); !(math.Abs(got-want) < 1e-10 && off < 1e-6) {
			t.Errorf("%d rows: the score is %v, want %v, and the gradient is off by %g", n, got, want, off)
		}
	}
}

// Conditional maximisation reaches the same fits in many times as long, so no
// test of results would notice if the ascent always left the work to it.
func TestTheAscentAloneReachesTheMaximum(t *testing.T) {
	for _, shape := range []struct{ n, m, k, steps int }{{300, 140, 4, 10}, {300, 140, 6, 80}, {60, 140, 6, 80}} {
		c := fitterOf(t, factorData(shape.n, shape.m, 4)).free
		c.k = shape.k
		l := c.likelihood()
		a := l.ascent(l.start(0, 0), 1e-12, shape.steps)
		a.Advance(t.Context(), shape.steps)
		exact, noise := c.profile(), make([]float64, c.p)
		_, _ = exact.step(noise, a.noise[:c.p]) // an error recurs below
		score, err := exact.step(make([]float64, c.p), noise)
		if err != nil || !a.converged || math.Abs(score-a.score) > 1e-10 {
			t.Errorf("%+v: converged is %v, and exact steps gain %g (error %v)", shape, a.converged, score-a.score, err)
		}
	}
}
