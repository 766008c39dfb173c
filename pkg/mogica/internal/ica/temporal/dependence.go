package temporal

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/pkg/mogica/internal/block"
	"github.com/mogica/mogica/pkg/mogica/internal/ica/squarefit"
	"github.com/mogica/mogica/pkg/mogica/internal/linalg"
	"github.com/mogica/mogica/pkg/mogica/internal/parallel"
	"github.com/mogica/mogica/pkg/mogica/internal/simd"
)

// cost scores the filters w that a model gave, whose rows have unit length. Lower is better. A likelihood would not do, since
// it gains most by cancelling noise or hum from some of the sources, however that mixes them. The cost sums logarithms of:
//
//   - the lagged covariances, plus what chance gives slow sources;
//   - the nonlinear covariances of the sources, partly whitened in time. White Gaussian noise adds nothing to these two;
//   - the dispersion of single rows.
//
// A fit that gives up a source for noise has an output that is nearly Gaussian. So it subtracts logarithms of:
//
//   - the least negentropy of the sources, whitened in time, and the second least of the sources as they are;
//   - the least information that the model has about any pair, from their shapes and spectra.
//
// The weights minimise the loss in separation on simulated problems, cross-validated over kinds of source.
func (s *series) cost(ctx context.Context, model Model, w *mat.Dense) float64 {
	d, standard := s.Data().Dim(), s.partlyWhite.standardised(w)
	pairs := float64(d * (d - 1) / 2)
	single, white := squarefit.Negentropies(ctx, s.Data(), w), squarefit.Negentropies(ctx, s.partlyWhite.data, standard)
	// Noise hides the shape of a source's innovations, and a smooth source shows its shape in nothing else.
	for i, shape := range squarefit.Negentropies(ctx, s.white.data, s.white.standardised(w)) {
		white[i] = max(white[i], shape)
	}
	lagged := laggedCovariances(ctx, s.Data(), w, nil, allLags, maxBatches)
	shapes := slices.Clone(white)
	for i := range shapes {
		// A filter of its own leaves a white source as it is, where the shared one blurs it.
		// Without the baseline, though, a white source may be only the noise that a slow one left.
		if model == Rows || model == Separate && !s.detrended && floats.Norm(lagged.own(i), math.Inf(1)) < 0.1 {
			shapes[i] = single[i]
		}
	}
	information := math.Inf(1)
	for i := range d {
		for j := range i {
			pair := shapes[i] + shapes[j]
			if model == Separate || model == Lagged {
				pair += 0.3 * math.Pow(floats.Distance(lagged.own(i), lagged.own(j), 2), 2)
			}
			information = min(information, pair)
		}
	}
	acrossLags, chance := lagged.centred().crossPower(1)
	nonlinear, _ := nonlinearCovariances(ctx, s.partlyWhite.data, standard).crossPower(0)
	slices.Sort(single)
	return math.Log((acrossLags+chance)/pairs+1e-4) + 1.1*math.Log(nonlinear/pairs+1e-4) + 1.55*math.Log1p(squarefit.Dispersion(ctx, s.Data(), w, nil)) -
		3.6*math.Log(slices.Min(white)+0.003+18/s.Data().Count()) - 0.7*math.Log(single[1]+0.02) - 1.75*math.Log(information+0.02)
}

// nonlinearities are bounded functions of a source of unit variance, which between
// them respond to heavy or light tails, to a sharp peak, and to skewness.
var nonlinearities = [...]func(dst, y []float64){
	func(dst, y []float64) { simd.Clamp(dst, y, -1, 1) },
	func(dst, y []float64) { simd.Clamp(dst, y, -0.3, 0.3) },
	func(dst, y []float64) { simd.Clamp(dst, y, -2, 2); simd.Times(dst, dst, dst) },
}

// nonlinearCovariances returns, for each nonlinearity h, the correlations of
// h(u_i) − u_i·mean h′(u_i) with u_j, where u are the sources w·z, of unit variance. By
// Stein's lemma, Gaussian noise adds nothing to them, and entry (i, j) over entry (i, i) is the share of source i in u_j.
func nonlinearCovariances(ctx context.Context, data *block.Data, w *mat.Dense) covariances {
	const kinds, step = len(nonlinearities), 0.05
	d := data.Dim()
	// A batch has the products of u with each h(u), with u and with 1. After the batches come the means of h, h² and h′.
	blocks, n := block.Count(data.N()), ((kinds+1)*d+1)*d
	batches := min(maxBatches, blocks)
	job := parallel.Job{Cost: n + 60*d, Scratch: ((3*kinds+3)*d + 1) * simd.Width, Sum: make([]float64, batches*(n+1)+3*kinds*d)}
	eachSource(ctx, data, w, job, func(sums, u, scratch []float64, b block.Block) {
		features, squares, slopes, spare := simd.Carve(&scratch, (kinds+1)*d+1), simd.Carve(&scratch, kinds*d), simd.Carve(&scratch, kinds*d), simd.Carve(&scratch, d)
		for k, h := range nonlinearities {
			slope := simd.Span(slopes, k*d, (k+1)*d)
			h(simd.Span(features, k*d, (k+1)*d), u)
			simd.Affine(slope, u, 1, step)
			simd.Affine(spare, u, 1, -step)
			h(slope, slope)
			h(spare, spare)
			simd.Minus(slope, slope, spare)
		}
		values := simd.Span(features, 0, kinds*d)
		simd.Times(squares, values, values)
		for k, rows := range [][]float64{values, squares, slopes} {
			simd.Outer(sums[batches*(n+1)+k*kinds*d:][:kinds*d], b.Weights, rows)
		}
		copy(features[len(values):], u)
		copy(features[len(values)+len(u):], simd.Ones())
		simd.Times(spare, u, b.Weights)
		sums = sums[b.Start/simd.Width*batches/blocks*(n+1):]
		simd.Outer(sums[:n], features, spare)
		sums[n] += floats.Sum(b.Weights)
	})
	raw, moments := newCovariances(d, job.Sum[:batches*(n+1)], n), job.Sum[batches*(n+1):]
	residuals := mat.NewDense(kinds*d, (kinds+1)*d+1, nil)
	for r := range kinds * d {
		i, mean, slope := r%d, moments[r], moments[2*kinds*d+r]/(2*step)
		scale := 1 / math.Sqrt(max(moments[kinds*d+r]-mean*mean-2*slope*raw.means[r*d+i]+slope*slope, 1e-4))
		residuals.Set(r, r, scale)
		residuals.Set(r, kinds*d+i, -scale*slope)
		residuals.Set(r, (kinds+1)*d, -scale*mean)
	}
	of := func(sums []float64) []float64 {
		return linalg.Flat(linalg.Product(residuals, mat.NewDense(n/d, d, sums)))
	}
	raw.means = of(raw.means)
	for b, sums := range raw.batches {
		raw.batches[b] = of(sums)
	}
	return raw
}

// own returns the covariances of source j with itself. The nonlinear ones are zero if it is Gaussian.
func (c covariances) own(j int) (own []float64) {
	for at := 0; at < len(c.means); at += c.d * c.d {
		own = append(own, c.means[at+j*c.d+j])
	}
	return own
}

// share estimates from nonlinear covariances the share of source j in source i. It also returns the variance of that estimate.
func (c covariances) share(i, j int) (share, variance float64) {
	own := c.own(j)
	return c.estimate(func(sums []float64) (sum float64) {
		for k, v := range own {
			sum += v * sums[(k*c.d+j)*c.d+i]
		}
		return sum / (floats.Dot(own, own) + 1e-12)
	})
}

// misfit returns how many times larger the covariances of the other sources with source j are than by chance.
func (c covariances) misfit(j int) float64 {
	var power, chance float64
	for k := range c.means {
		if row, column := k/c.d%c.d, k%c.d; (row == j) != (column == j) {
			mean, variance := c.estimate(func(sums []float64) float64 { return sums[k] })
			power, chance = power+mean*mean, chance+variance
		}
	}
	return power / chance
}
