package temporal

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/pkg/mogica/internal/block"
	"github.com/mogica/mogica/pkg/mogica/internal/ica/square"
	"github.com/mogica/mogica/pkg/mogica/internal/ica/squarefit"
	"github.com/mogica/mogica/pkg/mogica/internal/linalg"
	"github.com/mogica/mogica/pkg/mogica/internal/simd"
	"github.com/mogica/mogica/pkg/mogica/internal/source/scalar"
)

// Errors describe, at (i, j), the share of source j in the estimate of source i.
type Errors struct {
	Variances   *mat.Dense    // +Inf for a pair that neither the spectra nor the innovations tell apart
	Biases      *mat.Dense    // squared
	Dispersions *mat.SymDense // of the innovations
}

// MixingErrors returns the errors of filters w that a model gave. The data are whitened and in order.
//
// Each pair solves two estimating equations, whose Jacobian is [a 1; 1 b]. Their
// covariance comes from batch means, and is no less than if the model held.
// Directions from Lagged leave the equations of Separate unsolved, which adds to it.
func MixingErrors(ctx context.Context, data *block.Data, w *mat.Dense, model Model) (Errors, error) {
	d, unit, lengths := data.Dim(), mat.DenseCopyOf(w), make([]float64, data.Dim())
	for i := range d {
		lengths[i] = floats.Norm(unit.RawRowView(i), 2)
		floats.Scale(1/lengths[i], unit.RawRowView(i))
	}
	data = decimated(data)
	sample := windows(data, sampleRows(d))
	if sample.TotalWeight() == 0 {
		return Errors{}, errors.New("too few rows of positive weight follow one another")
	}
	s, err := newSeries(ctx, sample, unit, 0)
	if err != nil {
		return Errors{}, err
	}
	fir := s.filters(ctx, model, unit)
	fitted := s.Learn(ctx, unit, fir, nil)

	var batches []*mat.Dense
	slopes, shortfalls, blocks := make([]float64, d), slices.Repeat([]float64{1}, d), sample.N()/simd.Width
	for b, count := 0, min(2*maxBatches, blocks); b < count; b++ {
		batch := every(sample, b*blocks/count*simd.Width, (b+1)*blocks/count*simd.Width, 1)
		if share := batch.TotalWeight() / sample.TotalWeight(); share > 0 {
			means, slope, err := fitted.Equations(ctx, batch)
			if err != nil {
				return Errors{}, err
			}
			means.Scale(share, means)
			floats.AddScaled(slopes, share, slope)
			for i := range d {
				shortfalls[i] -= means.At(i, i)
			}
			batches = append(batches, means)
		}
	}
	n, variances := sample.Count(), mat.NewDense(d, d, nil)
	alike := s.alike(ctx, unit, fir, fitted.Priors())
	variances.Apply(func(i, j int, _ float64) float64 {
		// Where the loading is much of an innovation, mean(ψ·e) falls short of 1, and the fit makes that up by keeping the sources uncorrelated.
		a, b := slopes[i]*filteredPower(fir, i, j)+max(shortfalls[i], 0), slopes[j]*filteredPower(fir, j, i)+max(shortfalls[j], 0)
		if i == j {
			return 0
		}
		if !(a*b > 1) || alike(i, j) {
			return math.Inf(1)
		}
		var sandwich float64
		for _, means := range batches {
			share := (b*means.At(i, j) - means.At(j, i)) / (a*b - 1)
			sandwich += share * share
		}
		ratio := lengths[i] / lengths[j]
		return max(sandwich, b/(a*b-1)/n) * ratio * ratio * min(sample.TotalWeight()/data.TotalWeight(), 1)
	}, variances)
	own := s.filters(ctx, Separate, unit)
	dispersions := squarefit.Dispersions(ctx, s.Data(), unit, own)
	return Errors{variances, s.noiseBiases(ctx, unit, fir, own, dispersions), dispersions}, ctx.Err()
}

// alike returns a test of whether two of the sources w·z could be Gaussian with one spectrum, apart from
// any white noise. The priors are those of their innovations under fir.
func (s *series) alike(ctx context.Context, w *mat.Dense, fir *squarefit.FIR, priors []scalar.Mixture) func(i, j int) bool {
	const (
		chance      = 60    // bounds n times the contrast between two sources of one spectrum, after a search
		slight      = 0.008 // a negentropy that a few odd rows give
		coloured    = 0.15  // a source whose lagged covariances are smaller is white
		significant = 9
	)
	n, lagged := s.Data().Count(), laggedCovariances(ctx, s.Data(), w, nil, allLags, maxBatches)
	// The loading leaves the innovations of very smooth sources correlated, so that they count for fewer.
	innovations := laggedCovariances(ctx, s.Data(), w, fir, []int{0, 1}, 1)
	shapes, correlations := make([]float64, len(priors)), make([]float64, len(priors))
	for i, prior := range priors {
		shapes[i], correlations[i] = square.Negentropy(prior), innovations.own(i)[1]/innovations.own(i)[0]
	}
	return func(i, j int) bool {
		r := min(max(correlations[i]*correlations[j], 0), 0.999)
		shape, shapeless := max(shapes[i], shapes[j]), square.ChanceNegentropy(len(priors), n*(1-r)/(1+r))
		return shape < shapeless && n*contrast(fir, i, j) < chance ||
			shape < max(shapeless, slight) && min(floats.Norm(lagged.own(i), 2), floats.Norm(lagged.own(j), 2)) > coloured && lagged.disproportion(i, j) < significant
	}
}

// filteredPower returns the mean square of what filter i makes of source j, without the loading.
func filteredPower(fir *squarefit.FIR, i, j int) float64 {
	return fir.Powers.At(i, j) - fir.Noise*floats.Dot(fir.Taps[i], fir.Taps[i])
}

// contrast measures how much the spectra of two sources differ, as far as their filters do.
func contrast(fir *squarefit.FIR, i, j int) float64 {
	return filteredPower(fir, i, j)*filteredPower(fir, j, i)/(filteredPower(fir, i, i)*filteredPower(fir, j, j)) - 1
}

// noiseBiases returns the squared shares that noise or hum may have left, from the nonlinear covariances.
//
// Those cannot vouch for a source that is nearly Gaussian, and a fit can give up a weak source to make
// such a one of the noise. That is suspected if it depends on the others; or if it is largely
// white, and either the innovations are dependent or it is the odd one out. All that the covariances allow then counts as bias.
// The model has the filters fir; the dispersions are those of the innovations under the sources' own filters.
func (s *series) noiseBiases(ctx context.Context, w *mat.Dense, fir, own *squarefit.FIR, dispersions *mat.SymDense) *mat.Dense {
	const gaussian, apart = 0.03, 10
	d, nonlinear := s.Data().Dim(), nonlinearCovariances(ctx, s.partlyWhite.data, s.partlyWhite.standardised(w))
	biases, shapes := mat.NewDense(d, d, nil), make([]float64, d)
	for j := range shapes {
		shapes[j] = math.Pow(floats.Norm(nonlinear.own(j), 2), 2)
	}
	dependent := mat.Sum(dispersions)/float64(d*(d-1)) > 1+3.3/math.Sqrt(float64(d*(d-1))) // chance seldom gives this
	odd := 2*floats.Count(func(shape float64) bool { return shape > gaussian }, shapes) >= d
	for j, shape := range shapes {
		white := 1 / (own.Taps[j][0] * own.Taps[j][0])
		suspect := shape < gaussian && (nonlinear.misfit(j) > 3 || white > 0.3 && (dependent || odd && white < 0.97))
		for i := range d {
			switch share, chance := nonlinear.share(i, j); {
			case i == j:
			case suspect:
				biases.Set(i, j, share*share+chance)
				biases.Set(j, i, max(biases.At(j, i), share*share+chance)) // the source that was given up is in the others
			// Sources whose spectra hardly overlap are placed by that, and may be dependent, as harmonics are.
			case contrast(fir, i, j) < apart && shape*s.Data().Count() > 100:
				biases.Set(i, j, max(biases.At(i, j), share*share-2*chance))
			}
		}
	}
	return biases
}

// Disagreement returns the square of half the share of source j in source i of the filters w, if
// the furthest of their rivals is right. The rivals are flat, and their rows are in any order.
func Disagreement(w *mat.Dense, rivals [][]float64) (*mat.Dense, error) {
	d, _ := w.Dims()
	unit, squares := UnitRows(mat.DenseCopyOf(w)), mat.NewDense(d, d, nil)
	for _, rival := range rivals {
		var inverse mat.Dense
		if len(rival) != d*d || inverse.Inverse(matched(UnitRows(mat.NewDense(d, d, slices.Clone(rival))), unit)) != nil {
			return nil, errors.New("the model's rival filters are not an invertible matrix of its size")
		}
		shares := linalg.Product(unit, &inverse)
		squares.Apply(func(i, j int, v float64) float64 { return max(v, shares.At(i, j)*shares.At(i, j)/4) }, squares)
	}
	return squares, nil
}
