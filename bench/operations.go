package main

import (
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/bench/internal/suite"
)

func init() {
	suite.Register("operations", "Each operation, by size and layout", func(s *suite.Suite) {
		overcompleteOperations.register(s)
		squareOperations.register(s)
		latentOperations.register(s)
		surveyOperations(s)
	})
}

// operation is a call whose cost grows with the rows of x. It may use a model of type M.
type operation[M any] struct {
	name string
	rows int
	run  func(c *suite.Case, model M, x mat.Matrix) error
}

// operations share a model and their data.
type operations[M any] struct {
	title   string
	prepare func(c *suite.Case, rows int) (M, *mat.Dense)
	list    []operation[M]
}

// failure drops a call's result.
func failure[T any](_ T, err error) error { return err }

func (o operations[M]) register(s *suite.Suite) {
	var model M
	var x *mat.Dense
	most := 0
	for _, op := range o.list {
		most = max(most, op.rows)
	}
	for _, op := range o.list {
		s.Case(fmt.Sprintf("%s, %s, N = %d", o.title, op.name, op.rows), func(c *suite.Case) {
			if x == nil {
				model, x = o.prepare(c, 10*most)
			}
			run := func(x mat.Matrix) func() error { return func() error { return op.run(c, model, x) } }
			part := rowsOf(x, 0, op.rows)
			seconds := c.Time(run(part))
			if !c.IsRepeat() {
				checkGrowth(c, rowsOf(x, 0, 10*op.rows), run)
				checkLayouts(c, part, seconds, run)
			}
		})
	}
}

func rowsOf(x *mat.Dense, from, n int) *mat.Dense {
	return x.Slice(from, from+n, 0, x.RawMatrix().Cols).(*mat.Dense)
}

// checkGrowth compares a call on all of x with the mean of ten on its tenths, so
// that neither size finds its rows in the cache.
func checkGrowth(c *suite.Case, x *mat.Dense, run func(mat.Matrix) func() error) {
	tenth := x.RawMatrix().Rows / 10
	tenths := func() (err error) {
		for i := 0; i < 10 && err == nil; i++ {
			err = run(rowsOf(x, i*tenth, tenth))()
		}
		return err
	}
	c.Must(run(x)()) // the heap grows, so that neither size waits for new pages
	small, _ := c.Measure(tenths)
	_, smallBytes := c.Measure(run(rowsOf(x, 0, tenth)))
	large, largeBytes := c.Measure(run(x))
	// Memory counts the input too, and is rounded as it is printed.
	input := uint64(8 * tenth * x.RawMatrix().Cols)
	time, memory := 10*large/small, float64(10*input+largeBytes)/float64(input+smallBytes)
	c.Check(time <= 12 && memory < 10.05, "10× the rows take %.1f× the time and %.1f× the memory", time, memory)
}

// checkLayouts times the same values as columns of a wider matrix, and as a transpose.
func checkLayouts(c *suite.Case, x *mat.Dense, seconds float64, run func(mat.Matrix) func() error) {
	n, m := x.Dims()
	inner := mat.NewDense(n, m+3, nil).Slice(0, n, 1, m+1).(*mat.Dense)
	inner.Copy(x)
	sliced, _ := c.Measure(run(inner))
	transposed, _ := c.Measure(run(mat.DenseCopyOf(x.T()).T()))
	c.Check(true, "sliced %.1f×, transposed %.1f×", sliced/seconds, transposed/seconds)
}
