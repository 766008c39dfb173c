package mogica

import (
	"errors"
	"fmt"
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

// approximate reports whether the method's fitter works from batches of samples.
func (m Method) approximate() bool { return m == MeanField || m == Sampling }
