package mogica

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/pkg/mogica/internal/exact"
	"github.com/mogica/mogica/pkg/mogica/internal/kernel"
	"github.com/mogica/mogica/pkg/mogica/internal/square"
)

// Method says how a model's likelihood is computed.
type Method string

const (
	// Automatic picks the first of the methods below that applies and is affordable.
	Automatic Method = ""
	// Factorised is exact, and linear in the number of sources. It applies to
	// square, noiseless models with an IMoG prior.
	Factorised Method = "factorised"
	// ExactSum adds up every term of the prior: K^D of them for an IMoG.
	ExactSum Method = "exact sum"
	// MeanField approximates p_A's posterior and likelihood under an IMoG
	// prior, at a cost that is polynomial in the number of sources. It uses
	// expectation propagation, so Score is an estimate and no bound: for sparse
	// sources it is a few hundredths of a nat too high for each channel, and for
	// exactly sparse ones it may be further off either way. Gradient is as
	// approximate. The fit takes random steps on batches, an iteration being 25 of
	// them. With more sources than channels it needs most to be peaked.
	MeanField Method = "mean field"
	// Sampling estimates p_W's normaliser under an IMoG prior by Monte Carlo,
	// at a cost that is polynomial in the number of sources. The estimate is made
	// when first needed, is the same every time and is saved with the model; LogZ
	// gives its error. The fit takes random steps on batches, an iteration being
	// 100 of them, and Sample draws from Markov chains.
	Sampling Method = "sampling"
)

// engine computes with a model by one Method, in the whitened coordinates of
// its frame. The directions are R×D: A, or Wᵀ.
type engine interface {
	logProb(z []float64) float64
	// score returns the mean log-density, which is not finite if a sample is not.
	score(data *kernel.Data) (float64, error)
	// gradient returns score and its gradient in the directions.
	gradient(data *kernel.Data) (float64, *mat.Dense, error)
}

// posterior is an engine for p_A.
type posterior interface {
	engine
	// means and variances fill the N×D matrix dst, which starts as zero.
	means(data *kernel.Data, dst *mat.Dense) error
	variances(data *kernel.Data, dst *mat.Dense) error
}

// normalised is an engine for p_W.
type normalised interface {
	engine
	// logZ returns ln Z and its standard error.
	logZ() (float64, float64)
	// sampler returns a function that fills z with successive draws.
	sampler(rng *rand.Rand) func(z []float64)
}

// form is what decides the methods that apply to a model.
type form struct {
	filter, independent, noisy bool
	r, d                       int
}

// method resolves Automatic, and refuses a method that does not apply.
func (f form) method(asked Method, affordable bool) (Method, error) {
	square := f.independent && !f.noisy && f.r == f.d
	approximate := MeanField
	if f.filter {
		approximate = Sampling
	}
	switch {
	case asked == Automatic && square, asked == Factorised && square:
		return Factorised, nil
	case asked == ExactSum, asked == Automatic && (affordable || !f.independent):
		return ExactSum, nil
	case asked == Automatic, asked == approximate && f.independent:
		return approximate, nil
	case asked == Factorised:
		return "", errors.New("the factorised method needs an IMoG prior, no noise and no more sources than the rank")
	case asked == approximate:
		return "", fmt.Errorf("the %s method needs an IMoG prior", asked)
	}
	return "", fmt.Errorf("the method %q is not one for this model, which takes %q, %q or %q", asked, Factorised, ExactSum, approximate)
}

// sumEngine is the engine of ExactSum.
type sumEngine struct {
	*exact.Model
	// For p_W with an IMoG prior only Z needs the sum, and these give the rest.
	filters mat.Matrix // D×R
	sources []Mixture1D
}

func (e sumEngine) logProb(z []float64) float64 { return e.LogProb(z) }

func (e sumEngine) score(data *kernel.Data) (float64, error) {
	if e.sources == nil {
		return e.Score(context.Background(), data)
	}
	unnormalised, err := square.Evaluate(context.Background(), data, e.filters, e.sources, nil)
	return unnormalised - e.LogZ(), err
}

func (e sumEngine) gradient(data *kernel.Data) (float64, *mat.Dense, error) {
	if e.sources == nil {
		score, g, err := e.Gradient(context.Background(), data)
		return score, g.Directions, err
	}
	var pull mat.Dense
	unnormalised, err := square.Evaluate(context.Background(), data, e.filters, e.sources, &pull)
	if err != nil {
		return 0, nil, err
	}
	g := e.NormaliserGradient().Directions
	g.Add(g, pull.T())
	return unnormalised - e.LogZ(), g, nil
}

func (e sumEngine) means(data *kernel.Data, dst *mat.Dense) error {
	return e.Means(context.Background(), data, dst)
}

func (e sumEngine) variances(data *kernel.Data, dst *mat.Dense) error {
	return e.Variances(context.Background(), data, dst)
}

func (e sumEngine) logZ() (float64, float64) { return e.LogZ(), 0 }

func (e sumEngine) sampler(rng *rand.Rand) func([]float64) { return e.Sampler(rng) }
