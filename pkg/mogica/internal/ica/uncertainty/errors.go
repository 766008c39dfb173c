package uncertainty

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/pkg/mogica/internal/block"
	"github.com/mogica/mogica/pkg/mogica/internal/ica/square"
	"github.com/mogica/mogica/pkg/mogica/internal/serial"
	"github.com/mogica/mogica/pkg/mogica/internal/source/scalar"
	"github.com/mogica/mogica/pkg/mogica/internal/whiten"
)

// Fitted is a square model with the rows that it was fitted to.
type Fitted struct {
	Rows    block.Rows // in their own order
	Frame   *whiten.Frame
	W       *mat.Dense // the filters, in the frame
	Priors  []scalar.Mixture
	Learned bool // the priors were learned from these rows
	// Variances, if not nil, replaces the sampling variances of the estimator that
	// takes the rows singly. Entry (i, j) is that of the share of source j in the
	// estimate of source i, and +Inf if the pair is not identified.
	Variances *mat.Dense
	// Biases are other estimates of the squared bias of each share, at unit variance. The largest counts.
	Biases []*mat.Dense
	// Dispersion, for a sorted table, is how many times more its sources depend on each other than
	// by chance. Sorting hides any dependence between neighbouring rows, but not this effect of it.
	Dispersion float64
	// Dispersions has the same for each pair, of whatever the estimator takes to be independent. Only StandardErrors reads it, and it may be nil.
	Dispersions *mat.SymDense
}

// copies returns the number of rows that count for one, apart from any dependence between neighbours.
func (f Fitted) copies() float64 {
	copies := float64(serial.Copies(f.Rows))
	if f.Dispersion > 2*copies {
		return 2 * f.Dispersion // the fit has chosen the directions that show the least
	}
	return copies
}

// StandardErrors returns the root-mean-square angle, in radians, by which each
// direction would miss the true one. It is at most π/2, which means that the
// direction is not identified. The only error is that of ctx.
//
// The directions are the columns of W⁻¹, or for p_W those of Wᵀ, and
// toData (M×R) takes them to the units in which angles are measured.
func (f Fitted) StandardErrors(ctx context.Context, toData mat.Matrix, form square.Form) ([]float64, error) {
	m, err := f.measure(ctx, serial.Cut(f.Rows, serial.Batches), f.Rows.N)
	if err != nil {
		return nil, err
	}
	m.copies, m.sorted = f.copies(), serial.Sorted(f.Rows)
	errs := f.mixingErrors(m)
	standardErrors, white := slices.Repeat([]float64{math.Pi / 2}, m.d), form.Convert(f.W)
	if white == nil {
		return standardErrors, nil
	}
	var directions, gram mat.Dense
	directions.Mul(white, toData.T())
	gram.Mul(&directions, directions.T())
	for j := range standardErrors {
		var sum float64
		for i := range m.d {
			estimate, source := form.Entry(j, i)
			if i != j {
				across := gram.At(i, i) - gram.At(i, j)*gram.At(i, j)/gram.At(j, j)
				share := errs.variance[estimate*m.d+source]
				share = max(share+errs.bias[estimate*m.d+source], share*(1+f.misfit(m, estimate, source)))
				sum += share * m.at(covariances, estimate, estimate) / m.at(covariances, source, source) * max(across, 0) / gram.At(j, j)
			}
		}
		if sum < math.Pi*math.Pi/4 {
			standardErrors[j] = math.Sqrt(sum)
		}
	}
	return standardErrors, nil
}

// misfit returns the squared bias, in sampling variances, that the dependence left between two sources suggests. As in
// quasi-likelihood (Wedderburn, 1974), conditions that the fit misses by many errors say that those it meets are off too.
func (f Fitted) misfit(m *moments, i, j int) float64 {
	const chance, most = 2, 50 // beyond that the sources themselves are dependent, which need not bias them
	if f.Dispersions == nil {
		return 0
	}
	dispersion := f.Dispersions.At(i, j)
	if f.Variances == nil {
		dispersion /= m.pairInflation(i, j)
	}
	return min(2*max(dispersion-chance, 0), most)
}

// mixingErrors describe each E_ij, the share of source j in the estimate of
// source i when both have unit variance, at index i·d + j.
type mixingErrors struct {
	variance, bias []float64 // bias is squared
	// shapeless marks the sources that have a partner such that both could be
	// Gaussian, given how much their rows depend on each other.
	shapeless []bool
}

func (f Fitted) mixingErrors(m *moments) mixingErrors {
	d := m.d
	e := mixingErrors{make([]float64, d*d), make([]float64, d*d), make([]bool, d)}
	shapes, learnedFrom := make([]float64, d), math.Inf(1)
	for i, prior := range f.Priors {
		shapes[i] = max(square.Negentropy(prior), 0)
	}
	if f.Learned {
		learnedFrom = m.count
	}
	for i := range d {
		for j := range d {
			if i == j {
				continue
			}
			var variance float64
			if f.Variances != nil {
				variance = f.Variances.At(i, j)
			} else {
				inflation := m.pairInflation(i, j)
				// This is the part of the pair's negentropy that a search of Gaussian data would find too.
				// Two slow sources have shapes of their own by chance, however fast their scores vary.
				slowness := min(m.slowness(i), m.slowness(j)) / 2
				chance := min(square.ChanceNegentropy(d, learnedFrom/max(inflation, slowness))/max(shapes[i], shapes[j]), 1)
				variance = m.sandwich(i, j) * inflation * (1 + overfitting*chance*chance)
				e.shapeless[i] = e.shapeless[i] || chance == 1
			}
			e.variance[i*d+j] = max(variance*m.at(covariances, j, j)/m.at(covariances, i, i), m.copies/(mostInformation*m.count))
			e.bias[i*d+j] = m.squaredBias(i, j, f.Learned && f.Variances == nil)
			for _, biases := range f.Biases {
				e.bias[i*d+j] = max(e.bias[i*d+j], biases.At(i, j))
			}
		}
	}
	return e
}

// mostInformation bounds the Fisher information that a row is credited with. Sources with exact values
// or exact predictions have more, but the slightest distortion in the recorder takes that away, and does not show.
const mostInformation = 25

// overfitting scales the allowance for priors that are sharper than the sources,
// because they have fitted chance detail. It is set by simulation.
const overfitting = 8

// sandwich returns the sampling variance of E_ij for independent rows, in the filters' own scale. E_ij
// and E_ji solve the equations mean(ψ_i·y_j) = mean(ψ_j·y_i) = 0, so their
// covariance is H⁻¹·V·H⁻ᵀ/n, where H is the Jacobian of that pair and V its
// covariance. This needs independent sources, but not the right priors.
//
// When a few rows hold most of a source, the fit passes through them and V comes
// out too small. So the result is at least what the sources' separate moments give.
func (m *moments) sandwich(i, j int) float64 {
	pullI, pullJ := m.at(equations, i, i), m.at(equations, j, j)
	solve := func(a, b, first, both, second float64) float64 {
		det := a*b - pullI*pullJ
		if !(det > 0) {
			return math.Inf(1)
		}
		own, other := b/det, -pullI/det
		return own*own*first + 2*own*other*both + other*other*second
	}
	vi, vj := m.at(covariances, i, i), m.at(covariances, j, j)
	joint := solve(m.at(slopes, i, j), m.at(slopes, j, i), m.at(squares, i, j), m.at(products, i, j), m.at(squares, j, i))
	separate := solve(m.at(powers, 0, i)*vj, m.at(powers, 0, j)*vi, m.at(powers, 1, i)*vj, pullI*pullJ, m.at(powers, 1, j)*vi)
	return max(joint, separate) / m.count
}

// squaredBias returns the part of E_ij² that shows as dependence between the two
// sources, beyond chance. It is a specification test in the manner of Hausman
// (Econometrica 46, 1978), by two conditions that the fit does not impose.
//
// Independent sources are uncorrelated. With Gaussian noise, Stein's identity
// makes E_ij = r·κ/(κ − 1), where r is their correlation and κ is source j's
// Fisher information times its variance. Their steps are uncorrelated too, which
// they are not if the fit has followed a drift or left two slow sources mixed.
//
// An efficient fit, which is one to the sources' own densities, absorbs most of a chance correlation.
func (m *moments) squaredBias(i, j int, efficient bool) float64 {
	lo, hi := min(i, j), max(i, j)
	// significant returns the square of a covariance, or 0 if chance could explain it among d² pairs.
	significant := func(kind int, covariance, product, left float64) float64 {
		variance := product * m.copies / m.count
		if !m.sorted {
			variance = max(variance, m.batches.Variance(m.index(kind, lo, hi)))
		}
		if covariance*covariance < (6+2*math.Log(float64(m.d)))*left*variance {
			return 0
		}
		return covariance * covariance
	}
	varI, varJ := m.at(covariances, i, i), m.at(covariances, j, j)
	scale, covariance := varI*varJ, m.at(covariances, i, j)-m.at(singles, 0, i)*m.at(singles, 0, j)
	information := func(k int) float64 { // κ, kept away from a Gaussian's 1, where the correlation says nothing
		return max(m.at(powers, 0, k)*m.at(covariances, k, k)/m.at(equations, k, k), 1.1)
	}
	ki, kj, left := information(i), information(j), 1.0
	if efficient {
		left = (ki - 1) * (kj - 1) / (ki*kj - 1)
	}
	// A fit that has allowed for noise leaves mean(ψ_j·y_i) where the correlation puts it, and not at 0.
	allowance, gain := m.at(equations, j, i)/m.at(powers, 0, j), kj/(kj-1)
	bias := significant(covariances, covariance-allowance, scale, left) / scale * gain * gain
	if efficient { // the allowance has the sampling error of that correlation
		bias += min(allowance*allowance/scale, left*m.copies/m.count) * gain * gain
	}
	if m.sorted {
		return bias
	}
	// The steps' covariance is E_ij·v_j + E_ji·v_i, for steps of variance v. This takes the least such pair.
	vi, vj := m.at(steps, i, i)/varI, m.at(steps, j, j)/varJ
	gain = vj / (vi*vi + vj*vj)
	if fromSteps := significant(steps, m.at(steps, i, j), vi*vj*scale, 1) / scale * gain * gain; fromSteps > bias {
		return fromSteps
	}
	return bias
}
