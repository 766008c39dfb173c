package temporal

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/pkg/mogica/internal/block"
	"github.com/mogica/mogica/pkg/mogica/internal/ica/squarefit"
	"github.com/mogica/mogica/pkg/mogica/internal/parallel"
	"github.com/mogica/mogica/pkg/mogica/internal/simd"
)

const size = maxOrder + 1

// loading is the variance of white noise that the filters allow for in each source.
// It keeps a sinusoid, which can be predicted exactly, from an infinite likelihood.
const loading = 1e-4

// sharedFilter returns the prediction-error filter that suits all the sources. It maximises
// their Gaussian likelihood by iteratively reweighted least squares. So it removes a drift
// that dominates one source, which would count for little in their plain sum. It allows for more white noise, of the given variance.
func sharedFilter(covariances [][]float64, count, noise float64) []float64 {
	const rounds = 4
	taps := []float64{1}
	for range rounds {
		pooled := make([]float64, size*size)
		for _, c := range covariances {
			weight := 1 / (power(taps, c) + noise*floats.Dot(taps, taps))
			floats.AddScaled(pooled, weight, c)
			for lag := range size {
				pooled[lag*(size+1)] += weight * noise
			}
		}
		taps = predictionError(pooled, count*float64(len(covariances)))
	}
	return taps
}

// filters returns the prediction-error filters of the sources w·z under a model,
// scaled to give unit variance. The rows of w have unit length.
func (s *series) filters(ctx context.Context, model Model, w *mat.Dense) *squarefit.FIR {
	d, count, covariances := s.Data().Dim(), s.Data().Count(), s.autocovariances(ctx, w)
	fir := &squarefit.FIR{Taps: make([][]float64, d), Powers: mat.NewDense(d, d, nil), Noise: loading}
	if model == Shared {
		fir.Noise = loading / 1e4 // with the filter fixed, no exact prediction can draw the fit
	}
	unloaded := func(taps, covariance []float64) float64 {
		return power(taps, covariance) - (loading-fir.Noise)*floats.Dot(taps, taps)
	}
	for i, own := range covariances {
		taps := slices.Clone(s.shared)
		if model != Shared {
			taps = predictionError(own, count)
		}
		floats.Scale(1/math.Sqrt(unloaded(taps, own)), taps)
		fir.Taps[i] = taps
		for j, other := range covariances {
			fir.Powers.Set(i, j, unloaded(taps, other))
		}
	}
	return fir
}

// autocovariances returns, for each source, the means of y(t − k)·y(t − l) for lags up to maxOrder.
func (s *series) autocovariances(ctx context.Context, w *mat.Dense) [][]float64 {
	if s.lastW != nil && mat.EqualApprox(w, s.lastW, 1e-12) {
		return s.last
	}
	data, d := s.Data(), s.Data().Dim()
	job := parallel.Job{Cost: d * size * size, Scratch: 2 * size * simd.Width, Sum: make([]float64, d*size*size)}
	eachSource(ctx, data, w, job, func(sums, y, scratch []float64, b block.Block) {
		delayed, weighted := simd.Carve(&scratch, size), simd.Carve(&scratch, size)
		for i := range d {
			for lag := range size {
				delay(simd.Row(delayed, lag), simd.Row(y, i), lag)
			}
			simd.Times(weighted, delayed, b.Weights)
			simd.SymOuter(sums[i*size*size:][:size*size], weighted, delayed)
		}
	})
	covariances := slices.Collect(slices.Chunk(job.Sum, size*size))
	for _, c := range covariances {
		simd.Mirror(c, size)
		for lag := range size {
			c[lag*(size+1)] += loading
		}
	}
	s.lastW, s.last = mat.DenseCopyOf(w), covariances
	return covariances
}

// predictionError returns the taps (1, −a_1, …, −a_p) of the least-squares predictor
// of a series with the given autocovariances, with the order p that minimises BIC.
func predictionError(covariance []float64, count float64) []float64 {
	// One Cholesky factor of the past serves every order, since the orders are nested.
	var past mat.Cholesky
	if !past.Factorize(mat.NewSymDense(size, covariance).SliceSym(1, size)) {
		return []float64{1}
	}
	root, taps := past.RawU().(*mat.TriDense).RawTriangular(), slices.Clone(covariance[:size])
	blas64.Trsv(blas.Trans, root, blas64.Vector{N: maxOrder, Data: taps[1:], Inc: 1})
	left, best, least := covariance[0], 0, count*math.Log(covariance[0])
	for order := 1; order <= maxOrder && float64(10*order) < count; order++ {
		left -= taps[order] * taps[order]
		if bic := count*math.Log(left) + float64(order)*math.Log(count); bic < least {
			best, least = order, bic
		}
	}
	root.N, taps = best, taps[:best+1]
	blas64.Trsv(blas.NoTrans, root, blas64.Vector{N: best, Data: taps[1:], Inc: 1})
	floats.Scale(-1, taps)
	taps[0] = 1
	return taps
}

// power returns the mean square of a filtered series with the given autocovariances.
func power(taps, covariance []float64) (sum float64) {
	for k, tap := range taps {
		sum += tap * floats.Dot(taps, covariance[k*size:][:len(taps)])
	}
	return sum
}
