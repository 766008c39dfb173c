package temporal

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/pkg/mogica/internal/block"
	"github.com/mogica/mogica/pkg/mogica/internal/ica/squarefit"
	"github.com/mogica/mogica/pkg/mogica/internal/parallel"
	"github.com/mogica/mogica/pkg/mogica/internal/simd"
)

var (
	shortLags = []int{1, 2, 3}
	allLags   = []int{1, 2, 3, 5, 8, 12, maxOrder}
)

// covariances holds means of products of sources, as one d×d matrix after
// another, and the share that each batch of consecutive rows has in them.
type covariances struct {
	d       int
	means   []float64
	batches [][]float64
	weights []float64 // of the batches; they sum to one
}

// newCovariances takes, for each batch, n sums and then its weight.
func newCovariances(d int, sums []float64, n int) covariances {
	c := covariances{d: d, means: make([]float64, n)}
	for batch := range slices.Chunk(sums, n+1) {
		c.batches, c.weights = append(c.batches, batch[:n]), append(c.weights, batch[n])
		floats.Add(c.means, batch[:n])
	}
	return c
}

// laggedCovariances returns the means of y_i(t)·y_j(t − lag) for the sources w·z, filtered unless fir is nil.
func laggedCovariances(ctx context.Context, data *block.Data, w *mat.Dense, fir *squarefit.FIR, lags []int, batches int) covariances {
	d, blocks := data.Dim(), data.N()/simd.Width
	n, batches := len(lags)*d*d, min(batches, blocks)
	job := parallel.Job{Cost: n, Scratch: 2 * d * simd.Width, Sum: make([]float64, batches*(n+1))}
	eachSource(ctx, data, w, job, func(sums, y, scratch []float64, b block.Block) {
		weighted, delayed := simd.Carve(&scratch, d), simd.Carve(&scratch, d)
		simd.Times(weighted, y, b.Weights)
		if fir != nil {
			// Filtered values are whole only where there is weight, so both factors are masked.
			fir.Apply(y)
			simd.Sqrt(simd.Row(delayed, 0), b.Weights)
			simd.Times(y, y, simd.Row(delayed, 0))
			weighted = y
		}
		sums = sums[b.Start/simd.Width*batches/blocks*(n+1):]
		for k, lag := range lags {
			delay(delayed, y, lag)
			simd.Outer(sums[k*d*d:][:d*d], weighted, delayed)
		}
		sums[n] += floats.Sum(b.Weights)
	})
	return newCovariances(d, job.Sum, n)
}

// centred takes from each covariance its mean over the lags, which removes what drift adds to them all.
func (c covariances) centred() covariances {
	for _, sums := range append([][]float64{c.means}, c.batches...) {
		mean := make([]float64, c.d*c.d)
		for one := range slices.Chunk(sums, len(mean)) {
			floats.AddScaled(mean, float64(len(mean))/float64(len(sums)), one)
		}
		for one := range slices.Chunk(sums, len(mean)) {
			floats.Sub(one, mean)
		}
	}
	return c
}

// slowShares returns the shares of their variances that the sources w·z have in their means over eighths of the recording, largest first.
func slowShares(ctx context.Context, data *block.Data, w *mat.Dense) []float64 {
	d, blocks := data.Dim(), data.N()/simd.Width
	batches := min(8, blocks)
	job := parallel.Job{Cost: d, Sum: make([]float64, batches*(d+1))}
	eachSource(ctx, data, w, job, func(sums, y, _ []float64, b block.Block) {
		sums = sums[b.Start/simd.Width*batches/blocks*(d+1):]
		simd.Outer(sums[:d], b.Weights, y)
		sums[d] += floats.Sum(b.Weights)
	})
	slow := make([]float64, d)
	for sums := range slices.Chunk(job.Sum, d+1) {
		for i := 0; i < d && sums[d] > 0; i++ {
			slow[i] += sums[i] * sums[i] / sums[d]
		}
	}
	slices.Sort(slow)
	slices.Reverse(slow)
	return slow
}

// estimate returns a linear function of the means, and its variance by the method of batch means.
func (c covariances) estimate(of func(sums []float64) float64) (mean, variance float64) {
	mean, batches := of(c.means), float64(len(c.batches))
	for b, sums := range c.batches {
		deviation := of(sums) - c.weights[b]*mean
		variance += deviation * deviation
	}
	return mean, variance * batches / max(batches-1, 1)
}

// crossPower returns the sum of squares of the symmetric part of the covariances between different sources,
// or for sign −1 of the antisymmetric part, or for sign 0 of them all. It also returns the value that chance would give.
func (c covariances) crossPower(sign float64) (power, chance float64) {
	for at := 0; at < len(c.means); at += c.d * c.d {
		for i := range c.d {
			for j := range c.d {
				if j < i || j > i && sign == 0 {
					mean, variance := c.estimate(func(sums []float64) float64 {
						return (sums[at+i*c.d+j] + sign*sums[at+j*c.d+i]) / (1 + sign*sign)
					})
					power, chance = power+mean*mean, chance+variance
				}
			}
		}
	}
	return power, chance
}

// disproportion returns the evidence, as a squared z-score, that the lagged covariances of source i with itself are
// not in proportion to those of source j. White noise alone would leave them so, however much each source had of it.
func (c covariances) disproportion(i, j int) (most float64) {
	a, b := c.own(i), c.own(j)
	for k := range a {
		for l := range k {
			// To first order this varies as the determinant a_k·b_l − a_l·b_k does, and its mean is twice that.
			twice, variance := c.estimate(func(sums []float64) float64 {
				at := func(lag, source int) float64 { return sums[(lag*c.d+source)*c.d+source] }
				return at(k, i)*b[l] + a[k]*at(l, j) - at(l, i)*b[k] - a[l]*at(k, j)
			})
			most = max(most, twice*twice/4/(variance+1e-12))
		}
	}
	return most
}

// autocorrelated reports whether any source is clearly correlated with its recent past.
// It looks at about a thousand rows, so it costs a fit of independent rows almost nothing.
func autocorrelated(ctx context.Context, data *block.Data, w *mat.Dense) bool {
	const least, significant = 0.04, 30
	sample, d := windows(data, 1000), data.Dim()
	if sample.TotalWeight() == 0 {
		return false
	}
	c := laggedCovariances(ctx, sample, w, nil, append([]int{0}, shortLags...), 1).means
	for i := range d {
		var sum float64
		for k := range shortLags {
			correlation := c[(k+1)*d*d+i*d+i] / c[i*d+i]
			sum += correlation * correlation
		}
		if sum > max(least, significant/sample.Count()) {
			return true
		}
	}
	return false
}

// sobi returns the rotation of the orthogonal filters w that best diagonalises the
// lagged covariances (Belouchrani and others, 1997), by Jacobi's method (Cardoso and
// Souloumiac, 1996). It leaves alone the pairs that would gain no more than by chance.
func sobi(ctx context.Context, data *block.Data, w *mat.Dense) *mat.Dense {
	const sweeps = 12
	d, c := data.Dim(), laggedCovariances(ctx, data, w, nil, allLags, 1).means
	w, chance := mat.DenseCopyOf(w), 40/data.Count()
	rotate := func(x []float64, i, j, step int, sin, cos float64) {
		for range d {
			x[i], x[j] = cos*x[i]+sin*x[j], cos*x[j]-sin*x[i]
			i, j = i+step, j+step
		}
	}
	for sweep, moved := 0, true; sweep < sweeps && moved && ctx.Err() == nil; sweep++ {
		moved = false
		for i := range d {
			for j := range i {
				var on, off, cross float64
				for at := 0; at < len(c); at += d * d {
					difference, sum := c[at+i*d+i]-c[at+j*d+j], c[at+i*d+j]+c[at+j*d+i]
					on, off, cross = on+difference*difference, off+sum*sum, cross+difference*sum
				}
				sin, cos := math.Sincos(math.Atan2(2*cross, on-off) / 4)
				// The first term is the contrast between the two spectra, at the best angle.
				if math.Hypot(2*cross, on-off) < chance || math.Abs(sin) < 1e-4 {
					continue
				}
				for at := 0; at < len(c); at += d * d {
					rotate(c, at+i*d, at+j*d, 1, sin, cos)
					rotate(c, at+i, at+j, d, sin, cos)
				}
				rotate(w.RawMatrix().Data, i*d, j*d, 1, sin, cos)
				moved = true
			}
		}
	}
	return w
}
