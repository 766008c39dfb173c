package expect_test

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/pkg/expect"
)

// printer stands in for the *testing.T of a check.
type printer struct{}

func (printer) Helper()                           {}
func (printer) Fatalf(format string, args ...any) { fmt.Printf(format+"\n", args...) }

func ExampleNear() {
	var t printer
	expect.Near(t, "a third", 0.3333333333, 1.0/3, 1e-9)
	expect.Near(t, "the sum of your weights", 1.7, 1, 1e-9)
	expect.Near(t, "your variance", 1.00000025, 1, 1e-9)
	expect.Near(t, "your density", math.NaN(), 0.4, 1e-9)
	// Output:
	// the sum of your weights is 1.7; it should be 1
	// your variance is 1.00000025; it should be 1
	// your density is NaN; it should be 0.4
}

func ExampleSlice() {
	var t printer
	expect.Slice(t, "your mean", []float64{1}, []float64{1, 2}, 1e-9)
	expect.Slice(t, "your mean", []float64{1, 3}, []float64{1, 2}, 1e-9)
	// Output:
	// your mean has length 1; it should have length 2
	// entry 1 of your mean is 3; it should be 2
}

func ExampleMatrix() {
	var t printer
	w := mat.NewDense(1, 2, []float64{1, 2})
	expect.Matrix(t, "your W", w.T(), w, 1e-9)
	expect.Matrix(t, "your W", mat.NewDense(1, 2, []float64{1, -2}), w, 1e-9)
	// Output:
	// your W is 2×1; it should be 1×2
	// entry (0, 1) of your W is -2; it should be 2
}
