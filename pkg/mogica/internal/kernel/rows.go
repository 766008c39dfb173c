package kernel

import (
	"context"

	"gonum.org/v1/gonum/mat"
)

// Rows is a read-only view of N samples with M entries each.
type Rows struct {
	Data         []float64 // sample t starts at t*Stride
	N, M, Stride int
	Weights      []float64 // one for each sample; nil means that all are 1
}

// RowsOf returns the rows of x. It copies only if x has no row-major storage.
func RowsOf(x mat.Matrix) Rows {
	n, m := x.Dims()
	switch x := x.(type) {
	case mat.RawMatrixer:
		raw := x.RawMatrix()
		return Rows{Data: raw.Data, N: n, M: m, Stride: raw.Stride}
	case *mat.VecDense:
		raw := x.RawVector()
		return Rows{Data: raw.Data, N: n, M: m, Stride: raw.Inc}
	case mat.Transpose:
		if t, ok := x.Matrix.(mat.RawMatrixer); ok {
			return transposed(t.RawMatrix().Data, t.RawMatrix().Stride, n, m)
		}
	}
	r := Rows{Data: make([]float64, n*m), N: n, M: m, Stride: m}
	for t := range n {
		for j := range m {
			r.Data[t*m+j] = x.At(t, j)
		}
	}
	return r
}

// transposed copies m columns of length n, which start stride apart.
func transposed(cols []float64, stride, n, m int) Rows {
	r := Rows{Data: make([]float64, n*m), N: n, M: m, Stride: m}
	// Only a cancelled context makes For fail.
	_ = For(context.Background(), blocksFor(n), Job{Cost: moveCost * m * Width}, func(_ *Worker, lo, hi int) {
		for t := lo * Width; t < min(hi*Width, n); t += Width {
			scatter(r.Data[t*m:], cols[t:], m, stride, min(Width, n-t), m)
		}
	})
	return r
}

// Row returns sample t, without copying it.
func (r Rows) Row(t int) []float64 { return r.Data[t*r.Stride:][:r.M:r.M] }

// Weight returns the weight of sample t.
func (r Rows) Weight(t int) float64 {
	if r.Weights == nil {
		return 1
	}
	return r.Weights[t]
}

// Slice returns samples lo to hi−1, without copying them. It needs lo < N.
func (r Rows) Slice(lo, hi int) Rows {
	r.Data, r.N = r.Data[lo*r.Stride:], hi-lo
	if r.Weights != nil {
		r.Weights = r.Weights[lo:hi]
	}
	return r
}

// Prefetch starts to fetch those of the samples lo to hi−1 that exist. A loop that
// spends long on each block hides the wait for the next by asking for it in parts.
func (r Rows) Prefetch(lo, hi int) {
	if hi = min(hi, r.N); lo < hi && r.Stride <= 2*r.M {
		for at := lo * r.Stride; at < hi*r.Stride; at += Width {
			prefetch(r.Data, at)
		}
	}
}
