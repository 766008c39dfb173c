package table

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/pkg/mogica/internal/block"
	"github.com/mogica/mogica/pkg/mogica/internal/check"
	"github.com/mogica/mogica/pkg/mogica/internal/fit"
	"github.com/mogica/mogica/pkg/mogica/internal/parallel"
	"github.com/mogica/mogica/pkg/mogica/internal/simd"
	"github.com/mogica/mogica/pkg/mogica/internal/vec"
	"github.com/mogica/mogica/pkg/mogica/internal/whiten"
)

// Table is checked training data with the moments of its columns.
type Table struct {
	Names          check.Names
	Ctx            context.Context // of the fit; see Interruptible
	block.Rows                     // only those of positive weight
	Total          float64         // of the weights
	Mean, Variance []float64       // of the cells present; a constant column has variance 0
	Cov            []float64       // M×M; nil unless it was asked for and no cell is missing
	Missing        bool
	givenWeights   []float64 // of all the rows given, if some are 0

	// These are found when first needed.
	StandardDistances func() []float64              // each row's squared distance from the mean, in deviations
	Resolutions       func() []float64              // see resolutions
	Intervals         func() []map[float64]Interval // see findIntervals
	Merged            func() block.Rows             // see merge
	Observations      func() float64                // see independentRows
	Winsorised        func() *Table                 // see winsorised
	Contracted        func() *Table                 // see contracted
}

// Needs says what a model asks of its training data.
type Needs struct {
	Tall             bool // more rows than columns
	NotFlat          bool // wide data are allowed, unless they are so wide as to look transposed
	Complete         bool // no missing cells
	Covariance       bool // table.cov
	CovarianceIfTall bool // table.cov, unless there are more columns than rows
	UnlessWide       bool // Covariance can do without table.cov if there are more columns than rows
	// iterates, if it is set, says at which sizes the model can do without that covariance.
	Iterates func(n, m int) bool
}

// mostSide bounds the size of a covariance matrix, or of the Gram matrix of wide data.
const mostSide = 8192

// Read checks the data of a fit. If it has a start, that may pick the columns by name.
func Read(ctx context.Context, x mat.Matrix, start check.Named, weights []float64, n Needs) (*Table, error) {
	x, names, err := check.Continuing(x, start)
	if err != nil {
		return nil, err
	}
	rows, err := check.Rows(x, weights)
	const fewestRows, mostColumnsPerRow = 8, 50
	if err == nil && (n.Tall || n.NotFlat && (rows.N < fewestRows || rows.M > mostColumnsPerRow*rows.N)) {
		err = check.Tall(rows)
	}
	if err != nil {
		return nil, err
	}
	t, err := New(ctx, rows, n)
	if err == nil {
		t.Names = names
	}
	return t, err
}

// New measures rows whose shape and weights have been checked.
func New(ctx context.Context, rows block.Rows, n Needs) (*Table, error) {
	t := &Table{Ctx: ctx, Rows: rows, Total: float64(rows.N)}
	if rows.Weights != nil {
		t.Total = floats.Sum(rows.Weights)
		if slices.Contains(rows.Weights, 0) {
			t.givenWeights = rows.Weights
			t.Rows = Filter(rows, func(i int) bool { return rows.Weights[i] > 0 })
		}
	}
	covariance := n.Covariance && (!n.UnlessWide || t.N >= t.M) || n.CovarianceIfTall && t.N >= t.M && (n.Iterates == nil || !n.Iterates(t.N, t.M))
	if n.Covariance && t.M > mostSide || n.CovarianceIfTall && min(t.N, t.M) > mostSide {
		return nil, fmt.Errorf("the data are %d×%d, and this model would decompose a matrix with more than %d rows; use fewer columns", rows.N, t.M, mostSide)
	}
	if !t.measure(covariance) {
		if err := Interruptible(t.Ctx, t.N, t.M, t.M).Err(); err != nil {
			return nil, Stopped(err)
		}
		if n.Complete {
			return nil, check.Result(math.NaN(), rows)
		}
		if err := check.FiniteOrMissing(rows); err != nil {
			return nil, err
		}
		if err := t.measureIncomplete(); err != nil {
			return nil, err
		}
	}
	for j, v := range t.Variance {
		if !(math.Sqrt(v) > 0x1p-50*math.Abs(t.Mean[j])) {
			t.Variance[j] = 0
		}
	}
	return t.withLazyFields(), nil
}

// OfCovariance returns a table of which only the M×M covariance and the number of rows are known.
func OfCovariance(ctx context.Context, cov []float64, m, rows int) *Table {
	t := &Table{Ctx: ctx, Rows: block.Rows{M: m}, Total: float64(rows), Mean: make([]float64, m), Cov: cov}
	for j := range m {
		t.Variance = append(t.Variance, cov[j*m+j])
	}
	return t.withLazyFields()
}

func (t *Table) withLazyFields() *Table {
	t.StandardDistances = sync.OnceValue(func() []float64 { return t.distances(t.Rows, t.deviations()) })
	t.Resolutions, t.Observations = sync.OnceValue(t.findResolutions), sync.OnceValue(t.independentRows)
	t.Merged, t.Intervals = sync.OnceValue(t.merge), sync.OnceValue(t.findIntervals)
	t.Winsorised, t.Contracted = sync.OnceValue(t.winsorised), sync.OnceValue(t.contracted)
	return t
}

// Without returns the table less the listed rows, or nil if none is left.
func (t *Table) Without(list []int) (*Table, error) {
	if len(list) == 0 {
		return t, nil
	}
	kept := vec.Complement(t.N, list)
	if len(kept) == 0 {
		return nil, nil
	}
	rest, err := New(t.Ctx, Gather(t.Rows, kept), Needs{Covariance: t.Cov != nil})
	if err == nil {
		rest.Names = t.Names
	}
	return rest, err
}

// Original returns the places that the listed rows had before those of weight 0 were dropped.
func (t *Table) Original(list []int) []int {
	if t.givenWeights == nil {
		return list
	}
	return vec.Pick(vec.Complement(len(t.givenWeights), vec.Zeros(t.givenWeights)), list)
}

// WeightOf returns the total weight of the listed rows.
func (t *Table) WeightOf(list []int) (sum float64) {
	for _, i := range list {
		sum += t.Weight(i)
	}
	return sum
}

// deviations returns each column's standard deviation, or 1 if it is constant.
func (t *Table) deviations() []float64 {
	scale, _ := t.Bounds(false, 0)
	return scale
}

// measure finds the moments in one fast pass, or reports that they are not finite.
func (t *Table) measure(covariance bool) bool {
	m := t.M
	t.Variance = make([]float64, m)
	if covariance {
		mean, cov, err := whiten.MomentsContext(Interruptible(t.Ctx, t.N, m, m), t.Rows)
		if err != nil {
			return false
		}
		t.Mean, t.Cov = mean, cov.RawSymmetric().Data
		for j := range m {
			t.Variance[j] = t.Cov[j*m+j]
		}
		return true
	}
	// Sums about one of the rows lose nothing to an offset.
	t.Mean = slices.Clone(t.Row(0))
	sums := make([]float64, 2*m)
	Each(block.View(t.Rows, t.Mean, nil), parallel.Job{Cost: 4 * m, Scratch: m * simd.Width, Sum: sums}, func(w *parallel.Worker, b block.Block) {
		simd.Outer(w.Sum[:m], b.Weights, b.X)
		simd.Times(w.Scratch, b.X, b.X)
		simd.Outer(w.Sum[m:], b.Weights, w.Scratch)
	})
	for j := range m {
		shift := sums[j] / t.Total
		t.Mean[j] += shift
		t.Variance[j] = sums[m+j]/t.Total - shift*shift
	}
	return vec.Finite(floats.Sum(sums))
}

// measureIncomplete finds each column's moments from the cells that it has.
func (t *Table) measureIncomplete() error {
	t.Mean = make([]float64, t.M)
	clear(t.Variance)
	present := make([]float64, t.M)
	for i := range t.N {
		w := t.Weight(i)
		for j, v := range t.Row(i) {
			if math.IsNaN(v) {
				t.Missing = true
				continue
			}
			present[j] += w
			d := v - t.Mean[j]
			t.Mean[j] += d * (w / present[j])
			t.Variance[j] += w * d * (v - t.Mean[j])
		}
	}
	if j := slices.Index(present, 0); j >= 0 {
		return fmt.Errorf("column %d has no values: every cell is NaN", j)
	}
	floats.Div(t.Variance, present)
	if !vec.Finite(floats.Sum(t.Variance)) {
		return ErrOverflow
	}
	return nil
}

// Errors that the data cause in any fit.
var (
	ErrOverflow = errors.New("the data hold values so large that their squares overflow; rescale them")
	ErrConstant = errors.New("every column is constant, so there is nothing to fit")
)

// Count returns the number of observations for BIC.
func (t *Table) Count() float64 {
	if t.N == 0 { // only the covariance is known
		return t.Total
	}
	return fit.Observations(t.Rows)
}

// Wide reports whether the rows are too few for a covariance of full rank.
func (t *Table) Wide() bool { return t.N > 0 && t.N <= t.M }

// Constant lists the columns that do not vary.
func (t *Table) Constant() []int { return vec.Zeros(t.Variance) }

// Bounds returns a unit for each column, and a floor on its variance that is the
// given share of the unit squared, or 0 if the column is constant. The unit is
// the column's standard deviation or, if shared, their root mean square.
func (t *Table) Bounds(shared bool, share float64) (scale, floors []float64) {
	scale, floors = vec.Filled(t.M, 1), make([]float64, t.M)
	pooled := floats.Sum(t.Variance) / float64(t.M-len(t.Constant()))
	for j, v := range t.Variance {
		if shared {
			v = pooled
		}
		if v > 0 {
			scale[j] = math.Sqrt(v)
		}
		if t.Variance[j] > 0 {
			floors[j] = max(share*v, math.SmallestNonzeroFloat64)
		}
	}
	return scale, floors
}

// Standardised returns a copy of rows, centred and divided by scale, with 0 in
// the missing cells.
func (t *Table) Standardised(rows block.Rows, scale []float64) block.Rows {
	z := block.Rows{Data: make([]float64, rows.N*rows.M), N: rows.N, M: rows.M, Stride: rows.M, Weights: rows.Weights}
	for i := range rows.N {
		out := z.Row(i)
		for j, v := range rows.Row(i) {
			if !math.IsNaN(v) {
				out[j] = (v - t.Mean[j]) / scale[j]
			}
		}
	}
	return z
}

// Coreset returns a lightweight coreset (Bachem, Lucic and Krause, 2018):
// about n weighted rows whose sums estimate the table's without
// bias. Half of a row's chance follows its weight and half its squared distance
// from the mean, in units of scale, so a small and distant group is not missed.
func (t *Table) Coreset(n int, scale []float64, rng *rand.Rand) block.Rows {
	if t.N <= 2*n {
		return t.Rows
	}
	var chance []float64
	if slices.Equal(scale, t.deviations()) {
		chance = t.StandardDistances()
	} else {
		chance = t.distances(t.Rows, scale)
	}
	spread := 0.0
	for j, s := range scale {
		spread += t.Variance[j] / (s * s)
	}
	perWeight, perDistance := float64(n)/(2*t.Total), float64(n)/(2*t.Total*max(spread, math.SmallestNonzeroFloat64))
	picked := block.Rows{Data: make([]float64, 0, (n+n/8)*t.M), M: t.M, Stride: t.M}
	// One row is drawn from each unit of the accumulated chances.
	sum, units, next := 0.0, 0.0, rng.Float64()
	for i, distance := range chance {
		p := t.Weight(i) * (perWeight + perDistance*distance)
		if sum += p; sum <= next {
			continue
		}
		draws := 0.0
		for ; next < sum; next = units + rng.Float64() {
			draws++
			units++
		}
		picked.Data = append(picked.Data, t.Row(i)...)
		picked.Weights = append(picked.Weights, t.Weight(i)*draws/p)
		picked.N++
	}
	return picked
}

// distances returns each row's squared distance from the mean in units of
// scale, or 0 if it has a missing cell.
func (t *Table) distances(rows block.Rows, scale []float64) []float64 {
	metric := make([]float64, t.M)
	for j, s := range scale {
		metric[j] = 1 / (s * s)
	}
	out := make([]float64, rows.N+simd.Width)
	Each(block.View(rows, t.Mean, nil), parallel.Job{Cost: 2 * t.M, Scratch: t.M * simd.Width}, func(w *parallel.Worker, b block.Block) {
		simd.Times(w.Scratch, b.X, b.X)
		simd.Mul(out[b.Start:][:simd.Width], metric, w.Scratch)
	})
	for i := 0; t.Missing && i < rows.N; i++ {
		if math.IsNaN(out[i]) {
			out[i] = 0
		}
	}
	return out[:rows.N]
}

// Detach gives the table its own copy of the rows.
func (t *Table) Detach() {
	t.Data, t.Weights, t.givenWeights = slices.Clone(t.Data), slices.Clone(t.Weights), slices.Clone(t.givenWeights)
}
