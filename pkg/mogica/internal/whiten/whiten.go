package whiten

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/pkg/mogica/internal/block"
	"github.com/mogica/mogica/pkg/mogica/internal/check"
	"github.com/mogica/mogica/pkg/mogica/internal/linalg"
	"github.com/mogica/mogica/pkg/mogica/internal/simd"
)

// maxChannels bounds the width of the data, since whitening is cubic in it.
const maxChannels = 1024

// flat is the variance of standardised data below which a direction counts as
// empty. It is a millionth in amplitude, above the rounding of data that were
// stored as float32 or printed with seven digits.
const flat = 1e-12

// Data checks the rows and returns the frame that whitens them. The subspace
// is the one that they fill or, if limit is positive and smaller than their
// rank, that of the limit leading principal components.
//
// Unless limit cuts the subspace, the whitened data do not depend on the
// units or offsets of the columns.
func Data(rows block.Rows, limit int) (*Frame, error) {
	if err := Check(rows); err != nil {
		return nil, err
	}
	mean, cov, err := Moments(rows)
	if err != nil {
		return nil, err
	}
	scale, constant := deviations(mean, cov)
	if len(constant) == rows.M {
		return nil, errors.New("every column is constant, so there is nothing to fit")
	}
	axes, lengths, rank := principal(rows, mean, cov, scale)
	switch {
	case rank == 0:
		return nil, errors.New("the columns vary no more than their rounding, so there is nothing to fit")
	case limit > 0 && limit < rank:
		return leading(mean, cov, slices.Repeat([]float64{1}, rows.M), limit, rank, constant)
	}
	forward, back := maps(axes, lengths[:rank], scale)
	return newFrame(mean, forward, back, rank, constant), nil
}

// Any is Data for rows that are known to fill r dimensions, when the axes do not matter. It
// reports false if they do not. Where r is their width it takes a Cholesky factor, which is quicker.
func Any(rows block.Rows, r int) (*Frame, bool) {
	m := rows.M
	if r < m {
		frame, err := Data(rows, r)
		return frame, err == nil && frame.Rank >= r
	}
	mean, cov, err := Moments(rows)
	if err != nil {
		return nil, false
	}
	frame, ok := &Frame{Mean: mean, Map: mat.NewDense(m, m, nil), Back: mat.NewDense(m, m, nil), Rank: m}, true
	linalg.Cholesky(linalg.Flat(frame.Back), cov.RawSymmetric().Data, m, func(j int, left float64) float64 {
		ok, frame.LogJacobian = ok && left > flat*cov.At(j, j), frame.LogJacobian-math.Log(left)/2
		return max(left, 0)
	})
	linalg.InvertLower(linalg.Flat(frame.Map), linalg.Flat(frame.Back), m, 1)
	return frame, ok
}

// Check refuses rows of a shape that cannot be whitened.
func Check(rows block.Rows) error {
	if rows.M > maxChannels && rows.N > rows.M {
		return fmt.Errorf("the data have %d columns, and the limit is %d; reduce them with PCA first", rows.M, maxChannels)
	}
	return check.Tall(rows)
}

// Complete returns a frame with a coordinate for every channel, in which to
// measure other rows against these. The first Rank coordinates are Data's. The
// others are the directions that the rows leave empty, in which a thousandth of
// the channels' deviations has length one. A constant channel borrows the largest.
func Complete(rows block.Rows) (*Frame, error) {
	mean, cov, err := Moments(rows)
	if err != nil {
		return nil, err
	}
	scale, constant := deviations(mean, cov)
	axes, lengths, rank := principal(rows, mean, cov, scale)
	for k := rank; k < rows.M; k++ {
		lengths[k] = 1e-3
	}
	largest := cmp.Or(floats.Max(scale), 1e-6)
	for _, j := range constant {
		scale[j] = largest
	}
	forward, back := maps(axes, lengths, scale)
	return &Frame{Mean: mean, Map: forward, Back: back, Rank: rank, Constant: constant}, nil
}

// deviations returns each column's standard deviation, with 0 for the columns
// that vary by no more than rounding, and lists those.
func deviations(mean []float64, cov *mat.SymDense) (scale []float64, constant []int) {
	scale = make([]float64, len(mean))
	for j := range scale {
		if sd := math.Sqrt(cov.At(j, j)); sd > 0x1p-50*math.Abs(mean[j]) {
			scale[j] = sd
		} else {
			constant = append(constant, j)
		}
	}
	return scale, constant
}

// principal returns, as columns, the axes of the rows' correlation matrix, with their
// standard deviations. The first rank of them stand clear of rounding, and are longest first.
func principal(rows block.Rows, mean []float64, cov *mat.SymDense, scale []float64) (axes mat.Matrix, lengths []float64, rank int) {
	// Rounding to the stored precision adds this much variance to each standardised column, at most.
	rounding, eps := make([]float64, rows.M), precision(rows)
	correlation := mat.NewSymDense(rows.M, nil)
	for i, si := range scale {
		if si > 0 {
			step := eps * mean[i] / si
			rounding[i] = step * step
		}
		for j, sj := range scale[:i+1] {
			if si > 0 && sj > 0 {
				correlation.SetSym(i, j, cov.At(i, j)/si/sj)
			}
		}
	}
	values, vectors := eigen(correlation)
	kept, empty := make([]float64, 0, rows.M*rows.M), []float64(nil)
	lengths = make([]float64, rows.M)
	for k, value := range values {
		axis, noise := vectors.RawRowView(k), 0.0
		for i, v := range axis {
			noise += v * v * rounding[i]
		}
		if value > max(flat, 2*noise) {
			kept, lengths[rank] = append(kept, axis...), math.Sqrt(value)
			rank++
		} else {
			empty = append(empty, axis...)
		}
	}
	return mat.NewDense(rows.M, rows.M, append(kept, empty...)).T(), lengths, rank
}

// eigen returns the eigenvalues of s, largest first, and the eigenvectors as
// rows. Their signs follow a rule that rounding in s does not upset.
func eigen(s *mat.SymDense) ([]float64, *mat.Dense) {
	m := s.SymmetricDim()
	simd.Mirror(s.RawSymmetric().Data, m)
	values, flat, err := linalg.Eigen(context.Background(), s.RawSymmetric().Data, m, m)
	if err != nil {
		return make([]float64, m), mat.NewDense(m, m, nil)
	}
	vectors := mat.NewDense(m, m, flat)
	probe := make([]float64, m)
	for i := range probe {
		probe[i] = 1 / math.Sqrt(float64(i)+1.3)
	}
	for k := range m {
		if axis := vectors.RawRowView(k); floats.Dot(axis, probe) < 0 {
			floats.Scale(-1, axis)
		}
	}
	return values, vectors
}

// leading returns the frame of the first r principal components of cov, which is
// that of the channels divided by scale.
func leading(mean []float64, cov *mat.SymDense, scale []float64, r, rank int, constant []int) (*Frame, error) {
	values, vectors := eigen(cov)
	if !(values[r-1] > 1e-14*values[0]) {
		return nil, fmt.Errorf("principal component %d is lost in the rounding of the first, because the columns have very different units; rescale them", r)
	}
	lengths := make([]float64, r)
	for k := range lengths {
		lengths[k] = math.Sqrt(values[k])
	}
	forward, back := maps(vectors.Slice(0, r, 0, len(mean)).T(), lengths, scale)
	return newFrame(mean, forward, back, rank, constant), nil
}

// maps returns Back = diag(scale)·axes·diag(lengths) and its left inverse.
// A scale of 0 leaves its channel out.
func maps(axes mat.Matrix, lengths, scale []float64) (forward, back *mat.Dense) {
	forward, back = mat.NewDense(len(lengths), len(scale), nil), mat.NewDense(len(scale), len(lengths), nil)
	for i, s := range scale {
		for k, length := range lengths {
			if s > 0 {
				forward.Set(k, i, axes.At(i, k)/(s*length))
				back.Set(i, k, axes.At(i, k)*s*length)
			}
		}
	}
	return forward, back
}

// Root returns the frame, at mean zero, that whitens the covariance B·Bᵀ on the
// range of B. It reports false if B does not have full rank.
func Root(b mat.Matrix) (*Frame, bool) {
	m, d := b.Dims()
	scaled, scale := mat.DenseCopyOf(b), make([]float64, m)
	for i := range scale {
		scale[i] = 1 // onto a proper subspace, the projection is the orthogonal one
		if length := floats.Norm(scaled.RawRowView(i), 2); length > 0 && d >= m {
			scale[i] = length
			floats.Scale(1/length, scaled.RawRowView(i))
		}
	}
	var svd mat.SVD
	if !svd.Factorize(scaled, mat.SVDThinU) || svd.Rank(1e-13) < min(m, d) {
		return nil, false
	}
	var axes mat.Dense
	svd.UTo(&axes)
	forward, back := maps(&axes, svd.Values(nil), scale)
	return newFrame(make([]float64, m), forward, back, min(m, d), nil), true
}

// Dual returns the frame with the two maps exchanged and transposed. The dual
// of Root(B) whitens the covariance whose inverse is B·Bᵀ.
func (f *Frame) Dual() *Frame {
	return newFrame(f.Mean, mat.DenseCopyOf(f.Back.T()), mat.DenseCopyOf(f.Map.T()), f.Rank, f.Constant)
}
