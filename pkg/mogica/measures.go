package mogica

import (
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/mogica/mogica/pkg/mogica/internal/assign"
	"github.com/mogica/mogica/pkg/mogica/internal/check"
)

// ColumnAngles returns, for each column of truth, the angle in degrees to its
// own column of estimate, between 0 and 90. Order, sign and length are ignored:
// columns are paired one to one so that the angles' sum is least. The estimate
// may have more columns than truth.
func ColumnAngles(truth, estimate mat.Matrix) ([]float64, error) {
	pairs, err := pair(truth, estimate, false, degrees)
	if err != nil {
		return nil, err
	}
	return pairs.costs, nil
}

// SDR returns, for each column of the N×D true sources, the signal-to-distortion
// ratio of its own column of estimate, in decibels. The estimate is split into
// a multiple of the source and the rest, and the ratio is that of their
// energies. Order, sign, scale and offset are ignored: columns are paired one
// to one so that the ratios' sum is greatest. A perfect estimate gives about 300.
func SDR(truth, estimate mat.Matrix) ([]float64, error) {
	pairs, err := pair(truth, estimate, true, distortion)
	if err != nil {
		return nil, err
	}
	floats.Scale(-1, pairs.costs)
	return pairs.costs, nil
}

// Align returns the columns of estimate in the order of the columns of truth
// that they match, each scaled to be nearest to its match. It serves for mixing
// matrices and for sources, and is meant for plots: it looks at the answer.
func Align(truth, estimate mat.Matrix) (*mat.Dense, error) {
	pairs, err := pair(truth, estimate, false, degrees)
	if err != nil {
		return nil, err
	}
	aligned := mat.DenseCopyOf(truth)
	for i, j := range pairs.partners {
		column := pairs.estimate[j]
		aligned.SetCol(i, floats.ScaleTo(column, floats.Dot(mat.Col(nil, i, truth), column), column))
	}
	return aligned, nil
}

// Amari returns the Amari index of P = estimate⁺·truth for two M×D mixing
// matrices with D ≤ M:
//
//	(Σ_i (Σ_j |p_ij| / max_j |p_ij| − 1) + Σ_j (Σ_i |p_ij| / max_i |p_ij| − 1)) / (2D(D−1))
//
// Both are scaled to unit columns first. The index is 0 exactly when they agree
// up to order, sign and scale, and at most 1. For a square EBM, pass the
// inverse of its filters; with more sources than channels, use ColumnAngles.
func Amari(truth, estimate mat.Matrix) (float64, error) {
	a, b, err := unitColumns(truth, estimate, false)
	if err != nil {
		return 0, err
	}
	m, d := truth.Dims()
	if len(b) != d || d > m {
		return 0, fmt.Errorf("the Amari index needs two M×D matrices with D ≤ M, not %d×%d and %d×%d; use ColumnAngles", m, d, m, len(b))
	}
	ua, ub := mat.NewDense(m, d, nil), mat.NewDense(m, d, nil)
	for i := range d {
		ua.SetCol(i, a[i])
		ub.SetCol(i, b[i])
	}
	var p mat.Dense
	if err := p.Solve(ub, ua); err != nil {
		return 0, fmt.Errorf("the estimate is singular: %w", err)
	}
	sum := 0.0
	for i := range d {
		for _, line := range [][]float64{p.RawRowView(i), mat.Col(nil, i, &p)} {
			sum += floats.Norm(line, 1)/floats.Norm(line, math.Inf(1)) - 1
		}
	}
	if math.IsNaN(sum) {
		return 0, errors.New("a column of one matrix is perpendicular to every column of the other")
	}
	return sum / float64(2*d*max(1, d-1)), nil
}

// angle returns the angle in radians between the lines of two unit vectors. It
// is accurate near 0, where the arc cosine is not.
func angle(u, v []float64) float64 {
	cosine := floats.Dot(u, v)
	if math.Abs(cosine) < 0.999 {
		return math.Acos(math.Abs(cosine))
	}
	across := 0.0
	for i, ui := range u {
		across += (ui - cosine*v[i]) * (ui - cosine*v[i])
	}
	return math.Atan2(math.Sqrt(across), math.Abs(cosine))
}

func degrees(radians float64) float64 { return radians * 180 / math.Pi }

// distortion is minus the SDR of an estimate at the given angle to its source.
func distortion(radians float64) float64 { return 20 * math.Log10(max(math.Tan(radians), 1e-15)) }

// pairing matches each column of a truth with a column of an estimate.
type pairing struct {
	estimate [][]float64 // unit columns
	partners []int
	costs    []float64
}

// pair finds the pairing of least total cost, given the cost of an angle.
func pair(truth, estimate mat.Matrix, centre bool, cost func(radians float64) float64) (pairing, error) {
	a, b, err := unitColumns(truth, estimate, centre)
	if err != nil {
		return pairing{}, err
	}
	costs := mat.NewDense(len(a), len(b), nil)
	costs.Apply(func(i, j int, _ float64) float64 { return cost(angle(a[i], b[j])) }, costs)
	p := pairing{estimate: b, partners: assign.Cheapest(costs)}
	for i, j := range p.partners {
		p.costs = append(p.costs, costs.At(i, j))
	}
	return p, nil
}

// unitColumns checks two matrices and returns their columns at unit length.
func unitColumns(truth, estimate mat.Matrix, centre bool) (a, b [][]float64, err error) {
	columns := func(name string, m mat.Matrix) ([][]float64, error) {
		dense, err := check.Matrix(name, m)
		if err != nil {
			return nil, err
		}
		out := make([][]float64, dense.RawMatrix().Cols)
		if len(out) > maxSources {
			return nil, fmt.Errorf("%s has %d columns, and the limit is %d; each column must be one source, so try the transpose", name, len(out), maxSources)
		}
		for j := range out {
			if out[j] = mat.Col(nil, j, dense); centre {
				floats.AddConst(-stat.Mean(out[j], nil), out[j])
			}
			length := floats.Norm(out[j], 2)
			if length == 0 {
				return nil, fmt.Errorf("column %d of %s has no direction: it is zero, or a constant signal", j, name)
			}
			floats.Scale(1/length, out[j])
		}
		return out, nil
	}
	if a, err = columns("the truth", truth); err != nil {
		return nil, nil, err
	}
	if b, err = columns("the estimate", estimate); err != nil {
		return nil, nil, err
	}
	if len(a[0]) != len(b[0]) || len(b) < len(a) {
		return nil, nil, fmt.Errorf("the truth is %d×%d but the estimate is %d×%d; it needs the same rows, and at least as many columns", len(a[0]), len(a), len(b[0]), len(b))
	}
	return a, b, nil
}
