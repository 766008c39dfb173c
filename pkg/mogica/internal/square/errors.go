package square

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/pkg/mogica/internal/kernel"
	"github.com/mogica/mogica/pkg/mogica/internal/scalar"
)

// StandardErrors returns the root-mean-square angle, in radians, by which each
// direction would vary over samples like the whitened data, to which the
// filters w and the priors were fitted. It is at most π/2, which means that the
// direction is not identified.
//
// The directions are the columns of w⁻¹, or with filter those of wᵀ, and
// toData (M×R) takes them to the units in which angles are measured. The
// sandwich form needs independent sources and rows, but not the right priors.
// The only error is that of ctx.
func StandardErrors(ctx context.Context, data *kernel.Data, w mat.Matrix, priors []scalar.Mixture, toData mat.Matrix, filter bool) ([]float64, error) {
	variances, err := mixingVariances(ctx, data, mat.DenseCopyOf(w), priors)
	if err != nil {
		return nil, err
	}
	standardErrors := make([]float64, len(priors))
	var directions, gram mat.Dense
	directions.Mul(convert(w, filter), toData.T())
	gram.Mul(&directions, directions.T())
	for j := range standardErrors {
		var sum float64
		for i := range priors {
			variance := variances.At(i, j)
			if filter {
				variance = variances.At(j, i)
			}
			if i != j {
				across := gram.At(i, i) - gram.At(i, j)*gram.At(i, j)/gram.At(j, j)
				sum += variance * max(across, 0) / gram.At(j, j)
			}
		}
		if standardErrors[j] = math.Sqrt(sum); !(sum < math.Pi*math.Pi/4) {
			standardErrors[j] = math.Pi / 2
		}
	}
	return standardErrors, nil
}

// mixingVariances returns the variance of each E_ij, the share of source j in
// the estimate of source i. E_ij and E_ji solve the pair of equations
// mean(ψ_i·y_j) = mean(ψ_j·y_i) = 0, so their covariance is H⁻¹·V·H⁻ᵀ/n, where
// H is the Jacobian of that pair and V its covariance.
func mixingVariances(ctx context.Context, data *kernel.Data, w *mat.Dense, priors []scalar.Mixture) (*mat.Dense, error) {
	s := newSample(data)
	if centred, ok := s.whitened(ctx); ok {
		s = centred
	}
	centred := make([]scalar.Mixture, len(priors))
	for i, prior := range priors {
		centred[i] = prior.Affine(1, -s.offset(w.RawRowView(i)))
	}
	m, err := s.pairMoments(ctx, s.inward(w), centred)
	if err != nil {
		return nil, err
	}
	d := len(priors)
	variances := mat.NewDense(d, d, nil)
	variances.Apply(func(i, j int, _ float64) float64 {
		a, b := m.slopes[i*d+j], m.slopes[j*d+i]
		det := a*b - m.pulls[i]*m.pulls[j]
		if det <= 0 {
			return math.Inf(1)
		}
		own, other := b/det, -m.pulls[i]/det
		return (own*own*m.squares[i*d+j] + 2*own*other*m.products[i*d+j] + other*other*m.squares[j*d+i]) / s.count
	}, variances)
	return variances, nil
}

// moments are means over the samples.
type moments struct {
	slopes   []float64 // ψ′_i·y_j²
	squares  []float64 // ψ_i²·y_j²
	products []float64 // ψ_i·y_i·ψ_j·y_j
	pulls    []float64 // ψ_i·y_i
}

func (s *sample) pairMoments(ctx context.Context, w *mat.Dense, priors []scalar.Mixture) (moments, error) {
	d, size := len(priors), len(priors)*kernel.Width
	split := func(sums []float64) moments {
		return moments{sums[:d*d], sums[d*d : 2*d*d], sums[2*d*d : 3*d*d], sums[3*d*d:]}
	}
	densities := make([]exact, d)
	for i, prior := range priors {
		densities[i] = newExact(prior)
	}
	job := kernel.Job{Cost: d * (3*d + 100), Scratch: 3*size + exactRows*kernel.Width, Sum: make([]float64, 3*d*d+d)}
	err := s.each(ctx, w, job, func(worker *kernel.Worker, y []float64, b kernel.Block) {
		scratch, sums := worker.Scratch, split(worker.Sum)
		slope, square, pull, rows := kernel.Carve(&scratch, d), kernel.Carve(&scratch, d), kernel.Carve(&scratch, d), kernel.Carve(&scratch, exactRows)
		for i, density := range densities {
			source, psi := kernel.Row(y, i), kernel.Row(rows, scoreRow)
			density.at(rows, source)
			copy(kernel.Row(slope, i), kernel.Row(rows, slopeRow))
			kernel.Times(kernel.Row(square, i), psi, psi)
			kernel.Times(kernel.Row(pull, i), psi, source)
			kernel.Times(source, source, source)
		}
		kernel.Times(y, y, b.Weights)
		kernel.Outer(sums.slopes, slope, y)
		kernel.Outer(sums.squares, square, y)
		kernel.Times(y, pull, b.Weights)
		kernel.SymOuter(sums.products, pull, y)
		kernel.Outer(sums.pulls, b.Weights, pull)
	})
	floats.Scale(1/s.total, job.Sum)
	m := split(job.Sum)
	kernel.Mirror(m.products, d)
	return m, err
}

// Unidentified lists the sources whose priors, learned from count samples,
// could be Gaussian, if there are two or more: any rotation of those fits as
// well. For priors that were given, count is +Inf.
func Unidentified(priors []scalar.Mixture, count float64) []int {
	// A search of Gaussian data finds about this much structure by chance.
	chance := max((2*math.Log(min(count, 1e18))+float64(len(priors))/2)/count, 1e-10)
	var gaussian []int
	for i, prior := range priors {
		if negentropy(prior) < chance {
			gaussian = append(gaussian, i)
		}
	}
	if len(gaussian) < 2 {
		return nil
	}
	return gaussian
}

// negentropy returns the divergence of m from the Gaussian with its moments, by
// the trapezoid rule over each component.
func negentropy(m scalar.Mixture) float64 {
	const reach = 8
	var rows [exactRows * kernel.Width]float64
	var u, y, bell [kernel.Width]float64
	floats.Span(u[:], -reach, reach)
	kernel.Times(bell[:], u[:], u[:])
	kernel.Affine(bell[:], bell[:], -0.5, math.Log(u[1]-u[0])-scalar.Log2Pi/2)
	kernel.Exp(bell[:], bell[:])
	density, divergence := newExact(m), (math.Log(m.Variance())+scalar.Log2Pi+1)/2
	for k, weight := range m.Weights {
		kernel.Affine(y[:], u[:], math.Sqrt(m.Variances[k]), m.Means[k])
		density.at(rows[:], y[:])
		divergence += weight * floats.Dot(bell[:], kernel.Row(rows[:], logProbRow))
	}
	return divergence
}
