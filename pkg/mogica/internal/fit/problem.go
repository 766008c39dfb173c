package fit

import (
	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/pkg/mogica/internal/block"
	"github.com/mogica/mogica/pkg/mogica/internal/source/scalar"
)

// Problem is a separation problem after input checks and whitening. An engine
// does not change anything that it points to.
type Problem struct {
	Control
	// Data has R ≤ Sources entries in a sample and unit covariance. It is packed only
	// for the exact sum. Its mean is zero unless the caller holds the model's mean elsewhere.
	Data    *block.Data
	Sources int
	// Priors has a mixture for each source, or is nil for the engine to start its own.
	Priors []scalar.Mixture
	// HoldPriors keeps Priors as they are. Otherwise they are only a start.
	HoldPriors bool
	// Start is an R×Sources matrix of directions to start from, or nil.
	// The directions are A for p_A, and Wᵀ for p_W.
	Start *mat.Dense
	// Held lists the columns of Start that must not change, not even in length.
	Held []int
	// Noise·NoiseShape is the covariance of p_A's noise. Noise is σ² in the
	// data's own units, and NoiseShape (R×R) is what whitening makes of the channels' ratios.
	Noise      float64
	NoiseShape *mat.SymDense
	// LearnNoise makes Noise, which is then positive, only a start.
	LearnNoise bool
	// NoiseMap, if not nil, is an R×M root of NoiseShape with a column for each channel.
	// The exact sum then learns a factor for each channel's noise variance too.
	NoiseMap *mat.Dense
}

// Result is the best model that an engine found, in whitened units.
//
// An engine returns an error only when it has no model at all. A fit that was
// cancelled, even before it began, or that reached MaxIter returns its best
// model with Status.Converged false. The caller puts learned priors at unit
// variance and the sources in order.
type Result struct {
	Directions   *mat.Dense // R×Sources: A for p_A, Wᵀ for p_W
	Priors       []scalar.Mixture
	Noise        float64
	NoiseFactors []float64 // for the columns of Problem.NoiseMap, or nil
	Contested    []int     // the directions that an optimum about as likely, or a refit to half of the rows, puts elsewhere
	Time         Time
	Status       Status // scores are mean log-densities of Problem.Data
}

// Time says how a fit used the order of the rows. Its fields are saved.
type Time struct {
	// Model names the model of that order which gave the directions, if any did.
	Model string `json:"time,omitempty"`
	// Levelled says that they were found after changes of gain had been undone.
	Levelled bool `json:"levelled,omitempty"`
	// Detrended says that they were found after the baseline had been removed.
	Detrended bool `json:"detrended,omitempty"`
	// Rivals are other whitened filters, row after row, that the data favour almost as much.
	Rivals [][]float64 `json:"rivalFilters,omitempty"`
}
