package vec

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// Finite reports whether v is neither infinite nor NaN.
func Finite(v float64) bool { return math.Abs(v) <= math.MaxFloat64 }

// Filled returns n copies of v.
func Filled(n int, v float64) []float64 { return slices.Repeat([]float64{v}, n) }

// Zeroed returns n zeros, in the memory of s if that is enough.
func Zeroed(s []float64, n int) []float64 {
	s = slices.Grow(s[:0], n)[:n]
	clear(s)
	return s
}

// Part returns the i-th of the consecutive parts of s that have the given size.
func Part(s []float64, i, size int) []float64 { return s[i*size:][:size:size] }

// Zeros lists the entries of s that are 0.
func Zeros(s []float64) []int {
	var list []int
	for i, v := range s {
		if v == 0 {
			list = append(list, i)
		}
	}
	return list
}

// Matrix returns a copy of the row-major values s, with the given number of columns.
func Matrix(s []float64, cols int) *mat.Dense {
	if cols == 0 {
		return &mat.Dense{}
	}
	return mat.NewDense(len(s)/cols, cols, slices.Clone(s))
}

// Flatten returns a row-major copy of m.
func Flatten(m mat.Matrix) []float64 { return mat.DenseCopyOf(m).RawMatrix().Data }

// Identity returns the n×n identity matrix.
func Identity(n int) []float64 {
	eye := make([]float64, n*n)
	for i := range n {
		eye[i*n+i] = 1
	}
	return eye
}

// Indices returns 0 to n−1.
func Indices(n int) []int { return Complement(n, nil) }

// Complement returns those of 0 to n−1 that are not listed.
func Complement(n int, list []int) []int {
	listed, others := make([]bool, n), make([]int, 0, n)
	for _, i := range list {
		listed[i] = true
	}
	for i, skip := range listed {
		if !skip {
			others = append(others, i)
		}
	}
	return others
}

// Pick returns the entries of s at the listed places.
func Pick(s, places []int) (picked []int) {
	for _, at := range places {
		picked = append(picked, s[at])
	}
	return picked
}

// NthLeast returns the index of the least cost after passing over skip of them,
// as far as there are finite ones. It changes costs.
func NthLeast(costs []float64, skip int) int {
	at := floats.MinIdx(costs)
	for range skip {
		if costs[at] = math.Inf(1); Finite(floats.Min(costs)) {
			at = floats.MinIdx(costs)
		}
	}
	return at
}

// MoveTowards moves a point the given share of the way to target.
func MoveTowards(point, target []float64, share float64) {
	for j, v := range target {
		point[j] += share * (v - point[j])
	}
}

// LargestIsNegative reports whether the largest entry of v is negative. Entries
// within rounding of the largest yield to the first of them.
func LargestIsNegative(v []float64) bool {
	largest := max(floats.Max(v), -floats.Min(v))
	return largest > 0 && v[slices.IndexFunc(v, func(x float64) bool { return math.Abs(x) >= (1-1e-6)*largest })] < 0
}

// Dot is for vectors of a few entries: it is inlined, which floats.Dot cannot be.
func Dot(a, b []float64) (sum float64) {
	b = b[:len(a)]
	for i, v := range a {
		sum += v * b[i]
	}
	return sum
}

// Hash is the same for equal vectors. Its high bits are the best mixed.
func Hash(v []float64) (h uint64) {
	for _, x := range v {
		h = (h ^ math.Float64bits(x+0)) * 0x9e3779b97f4a7c15 // adding 0 turns −0 into 0
		h = (h ^ h>>29) * 0xbf58476d1ce4e5b9
	}
	return h
}
