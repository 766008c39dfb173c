package gmm

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/pkg/mogica/internal/latent/gaussian"
	"github.com/mogica/mogica/pkg/mogica/internal/latent/table"
	"github.com/mogica/mogica/pkg/mogica/internal/linalg"
	"github.com/mogica/mogica/pkg/mogica/internal/vec"
	"github.com/mogica/mogica/pkg/mogica/internal/whiten"
)

// Fitter holds what EM needs to fit one family of mixtures to one table.
type Fitter struct {
	gaussian.Shape
	table       *table.Table
	origin      []float64 // the zero of each column in the vector of parameters
	scale       []float64 // and its unit
	Floors      []float64 // the least variance of each column, or 0 if it is ignored
	least       []float64 // what EM keeps to: the floors, or higher ones in a search of discrete columns
	rows        float64   // how many independent ones the table has
	logJacobian float64
	exact       bool            // each M step of a coupled family is run to convergence
	discrete    bool            // see mostlyDiscrete
	partitions  *partitionCache // of the table; may be nil

	hold Hold
	held *gaussian.Mixture // the source of the held parameters
}

const defaultMinVariance = 1e-14

// NewFitter prepares EM for a table. A minVariance of 0 means the default.
func NewFitter(t *table.Table, family gaussian.Family, minVariance float64) (*Fitter, error) {
	if len(t.Constant()) == t.M {
		return nil, table.ErrConstant
	}
	f := &Fitter{Shape: gaussian.Shape{Family: family, M: t.M}, table: t, rows: float64(t.N)}
	bulk := t.Winsorised()
	f.origin = t.Mean
	f.scale, _ = t.Bounds(family.Spherical(), 0)
	_, f.Floors = bulk.Bounds(family.Spherical(), cmp.Or(minVariance, defaultMinVariance))
	if bulk != t { // a mean must then be packed exactly, since its last bit can be wider than its component
		f.origin = make([]float64, t.M)
		for j, s := range f.scale {
			f.scale[j] = math.Ldexp(1, math.Ilogb(s))
		}
	}
	if family.Dense() && t.Cov != nil {
		f.ignoreDependent()
	}
	f.least = f.Floors
	return f, nil
}

// ignoreDependent marks the columns that earlier ones determine. Where that is
// in doubt, it goes by the rank that every other model would report.
func (f *Fitter) ignoreDependent() {
	const doubtful, certain = 1e-6, 1e-13
	m := f.M
	root, kept := f.independent(doubtful)
	if len(kept) < m-len(f.table.Constant()) {
		root, kept = f.independent(certain)
		frame, err := whiten.Data(f.table.Contracted().Rows, 0)
		for share := 10 * certain; err == nil && len(kept) > frame.Rank && share < doubtful; share *= 10 {
			root, kept = f.independent(share)
		}
	}
	for j := range m {
		if root[j*m+j] == 0 {
			f.Floors[j] = 0
		}
	}
	if len(kept) == m-len(f.table.Constant()) {
		return
	}
	// The kept columns of the root span the subspace. Compare the volume that
	// they enclose there with its shadow on the kept coordinates.
	basis := mat.NewDense(m, len(kept), nil)
	for c, j := range kept {
		for i := range m {
			basis.Set(i, c, root[i*m+j])
		}
	}
	var qr mat.QR
	var triangle mat.Dense
	qr.Factorize(basis)
	qr.RTo(&triangle)
	for c, j := range kept {
		f.logJacobian += math.Log(root[j*m+j] / math.Abs(triangle.At(c, c)))
	}
}

// independent returns the columns of which the earlier ones leave more than the
// given share of the variance, and the root of the covariance that ignores the rest.
func (f *Fitter) independent(share float64) (root []float64, kept []int) {
	m, cov := f.M, f.table.Contracted().Cov
	root = make([]float64, m*m)
	linalg.Cholesky(root, cov, m, func(j int, left float64) float64 {
		if f.Floors[j] > 0 && left > share*cov[j*m+j] {
			kept = append(kept, j)
			return left
		}
		return 0
	})
	return root, kept
}

// maximise is the M step. It changes g, whose statistics it is given, and overwrites those.
// A component with almost no share in any row keeps its covariance. In a coupled family
// it leaves the roots of the scatters, for a gaussian.Constraint to finish.
func (f *Fitter) maximise(g *gaussian.Mixture, stats gaussian.Statistics, total float64) {
	f.EachMatrix(len(g.Weights), func(k int) {
		count, first, second := stats.Of(k)
		n := count[0]
		alive := n > gaussian.LeastCount*total
		if !f.hold.Weights {
			g.Weights[k] = n / total
		}
		if n >= gaussian.LeastCount*total/4 && !f.hold.Means {
			floats.Scale(1/n, first)
			floats.Add(g.Mean(k), first)
			f.AddOuter(second, -n, first, first)
		}
		if alive && !f.Family.Shared() && !f.hold.Covariances {
			floats.Scale(1/n, second)
			f.setRoot(g.Root(k), second, f.scatterFloors(len(g.Weights)))
		}
	})
	if f.hold.Covariances {
		return
	}
	g.LogJacobian = f.logJacobian
	if f.Family.Shared() {
		_, _, pooled := stats.Of(0)
		for k := 1; k < len(g.Weights); k++ {
			_, _, second := stats.Of(k)
			floats.Add(pooled, second)
		}
		floats.Scale(1/total, pooled)
		f.SetRoot(g.Roots, pooled)
	}
}

// SetRoot factors the covariance of the family that best fits cov, which it may change.
func (f *Fitter) SetRoot(root, cov []float64) { f.setRoot(root, cov, f.least) }

func (f *Fitter) setRoot(root, cov, floors []float64) {
	if f.Family.Spherical() {
		sum, n := 0.0, 0.0
		for j, v := range cov {
			if f.Floors[j] > 0 {
				sum, n = sum+v, n+1
			}
		}
		for j := range cov {
			cov[j] = sum / n
		}
	}
	f.Factor(root, cov, floors)
}

// coupled reports whether the M step for k components needs a gaussian.Constraint.
func (f *Fitter) coupled(k int) bool { return f.Family.Coupled() && k > 1 && !f.hold.Covariances }

// scatterFloors returns the floors for one component's scatter. If it only has a
// share in a common shape, it may be narrower than any covariance.
func (f *Fitter) scatterFloors(k int) []float64 {
	if f.coupled(k) && !f.Family.OwnShapes() {
		return f.Floors
	}
	return f.least
}

// constraint returns the M step of a coupled family, or nil if none is needed.
func (f *Fitter) constraint(k int) *gaussian.Constraint {
	if !f.coupled(k) {
		return nil
	}
	c := gaussian.NewConstraint(f.Shape, k, f.Floors)
	c.Ctx = table.Interruptible(f.table.Ctx, 50*k, f.M, f.Size())
	return c
}

// stepper makes the EM updates of one run, in memory that it keeps between them.
type stepper struct {
	*Fitter
	sample *gaussian.Sample
	*gaussian.Expectation
	constraint *gaussian.Constraint // nil unless the family is coupled
}

func (f *Fitter) stepper(s *gaussian.Sample, k int) stepper {
	d := gaussian.EmptyDensity(gaussian.NewMixture(f.Shape, k))
	d.Ctx = table.Interruptible(f.table.Ctx, s.Cost(), k, f.Size())
	return stepper{f, s, gaussian.NewExpectation(d), f.constraint(k)}
}

// step is an em.Step.
func (s stepper) step(next, params []float64) (float64, error) {
	if err := s.load(params); err != nil {
		return 0, err
	}
	stats := s.Expect(s.sample)
	if err := s.Density.Context().Err(); err != nil {
		return 0, err
	}
	s.maximise(s.Density.Mixture, stats, s.sample.Total)
	s.pack(next[:0], s.Density.Mixture)
	if s.constraint != nil && s.hold.Weights {
		floats.ScaleTo(next[:len(s.held.Weights)], 1/s.sample.Total, stats.Counts())
	}
	return s.Stats.LogLikelihood() / s.sample.Total, nil
}

// score is step without the update.
func (s stepper) score(params []float64) (float64, error) {
	if err := s.load(params); err != nil {
		return 0, err
	}
	return s.LogLikelihood(s.sample) / s.sample.Total, s.Density.Context().Err()
}

func (s stepper) load(params []float64) error {
	if floats.Min(params[:len(s.Density.Weights)]) < 0 {
		return errors.New("a weight is negative")
	}
	s.unpack(params)
	s.Density.Update()
	return nil
}

// adopt returns a user's start with covariances that ignore the same columns as
// the fit does, unless they are held.
func (f *Fitter) adopt(start *gaussian.Mixture, hold Hold) *gaussian.Mixture {
	f.hold, f.held = hold, start
	g := start.Clone()
	for root := range slices.Chunk(g.Roots, f.Size()) {
		if !hold.Covariances {
			f.SetRoot(root, f.Square(root))
		}
	}
	return g
}

// narrow returns how many of a root's pivots are at their lower bound.
func (f *Fitter) narrow(root []float64) (n int) {
	lost, stretch := gaussian.LostPivot, 1.0
	if f.Family.Coupled() { // the constraint turns and stretches a scatter that is at the bound
		lost *= 100
		for j, floor := range f.Floors {
			if pivot := root[f.Diag(j)]; floor > 0 && f.Family.EqualVolume() {
				stretch = max(stretch, gaussian.LostPivot*pivot*pivot/floor)
			}
		}
	}
	for j, floor := range f.Floors {
		row := f.Lower(root, j)
		pivot := row[len(row)-1]
		if floor > 0 && pivot*pivot <= 2*max(stretch*floor, lost*floats.Dot(row, row)) {
			n++
		}
	}
	return n
}

// collapsed lists the components that have no width in some direction, or only
// what the floors of rounding give to too few rows.
func (f *Fitter) collapsed(g *gaussian.Mixture) []int {
	var list []int
	fewest := 0.0
	if !f.Family.Shared() && !slices.Equal(f.least, f.Floors) {
		fewest = (float64(f.Family.Spanned(g.Rank())) + 0.5) / f.rows
	}
	for k, weight := range g.Weights {
		if !f.hold.Covariances && (weight < fewest || f.narrow(g.Root(k)) > 0) {
			list = append(list, k)
		}
	}
	return list
}

// Step returns the mixture after one textbook EM iteration on the table.
func Step(t *table.Table, d *gaussian.Density, hold Hold) (*gaussian.Density, error) {
	f, err := NewFitter(t, d.Family, 0)
	if err != nil {
		return nil, err
	}
	f.hold = hold
	stats := gaussian.NewExpectation(d).Expect(gaussian.NewSample(t, t.Rows, d.Family, len(d.Weights)))
	if !vec.Finite(floats.Sum(stats.Sums[1:])) {
		return nil, table.ErrOverflow
	}
	next := d.Clone()
	f.maximise(next, stats, t.Total)
	if c := f.constraint(len(d.Weights)); c != nil {
		c.Align(d.Mixture)
		c.Apply(next, stats.Counts(), f.least, gaussian.Converged)
	}
	return gaussian.NewDensity(next), nil
}
