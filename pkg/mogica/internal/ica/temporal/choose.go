package temporal

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/pkg/mogica/internal/block"
	"github.com/mogica/mogica/pkg/mogica/internal/ica/square"
	"github.com/mogica/mogica/pkg/mogica/internal/ica/squarefit"
	"github.com/mogica/mogica/pkg/mogica/internal/linalg"
	"github.com/mogica/mogica/pkg/mogica/internal/source/scalar"
)

// settled reports whether time has little to add to the filters w of so many rows: their sources
// are far enough from Gaussian to be placed well, and are uncorrelated across lags.
func settled(ctx context.Context, windows *block.Data, w *mat.Dense, priors []scalar.Mixture, rows float64) bool {
	return negentropy(priors) >= min(0.25, 1500/rows) && uncorrelated(ctx, windows, w)
}

// negentropy returns the least negentropy, in nats, of all the priors but one. One Gaussian source does no harm. A uniform one has 0.18.
func negentropy(priors []scalar.Mixture) float64 {
	each := make([]float64, len(priors))
	for i, prior := range priors {
		each[i] = max(square.Negentropy(prior), 0)
	}
	slices.Sort(each)
	return each[1]
}

// uncorrelated reports whether the sources w·z are correlated across lags by no more than chance, or by too little to matter.
func uncorrelated(ctx context.Context, windows *block.Data, w *mat.Dense) bool {
	power, chance := laggedCovariances(ctx, windows, w, nil, allLags, maxBatches).centred().crossPower(1)
	// Few sources give few covariances, whose sum strays further from its mean.
	d := float64(windows.Dim())
	return power < max(2*chance, min((2+8/(d*(d-1)))*chance, 2e-3*d), 1e-4*d)
}

// instantaneous reports whether the data could be an instantaneous mixture of sources
// that are independent across lags too. Such a mixture has symmetric lagged
// covariances (Nolte and others, 2004), which echoes and the travelling waves of EEG do not.
func (s *series) instantaneous(ctx context.Context, w *mat.Dense) bool {
	data, d := s.Data(), s.Data().Dim()
	asymmetry, chance := laggedCovariances(ctx, data, w, s.filters(ctx, Shared, w), shortLags, maxBatches).crossPower(-1)
	if asymmetry < (1.2+8/float64(d))*chance {
		return true
	}
	// Distortion gives periodic sources an asymmetry that is significant, but small.
	sources := laggedCovariances(ctx, data, w, nil, allLags, 1)
	asymmetry, _ = sources.crossPower(-1)
	symmetry, _ := sources.crossPower(1)
	return asymmetry < symmetry/10
}

// candidate is the filters that one model gives.
type candidate struct {
	model     Model
	w         *mat.Dense
	cost      float64 // with the model's penalty
	converged bool
	detrended bool // the baseline was removed first
}

// These are differences in cost, and were fitted with its weights.
const (
	laggedPenalty    = 1.75 // SOBI has minimised a part of the cost itself
	separatePenalty  = 0.4
	detrendedPenalty = 0.8 // what looks like a baseline may be a slow source
	margin           = 1.2 // below this, the data do not decide between two candidates
)

// contenders returns the best of the candidates, and then the others that are within the margin. It reorders them.
func contenders(all []candidate) []candidate {
	slices.SortStableFunc(all, func(a, b candidate) int { return cmp.Compare(a.cost, b.cost) })
	limit := all[0].cost + margin
	return slices.DeleteFunc(all, func(c candidate) bool { return c.cost > limit })
}

// ofRows returns the candidate of Rows, whose filters are w.
func (s *series) ofRows(ctx context.Context, w *mat.Dense) candidate {
	return candidate{model: Rows, w: w, cost: s.cost(ctx, Rows, w), converged: true}
}

// choose returns the contenders among the models' candidates, given that of Rows. It stops at
// Shared if that would place the sources well on so many rows. With force it returns Separate alone.
func (s *series) choose(ctx context.Context, first candidate, rows float64, force bool) []candidate {
	const mostStarts = 4
	tried := []candidate{first}
	try := func(model Model, w *mat.Dense, penalty float64) float64 {
		cost := s.cost(ctx, model, w) + penalty
		tried = contenders(append(tried, candidate{model: model, w: w, cost: cost, converged: true}))
		return cost
	}
	start, shape := first.w, 0.0
	innovations, least := s.white.rows, math.Inf(1)
	for k := range uint64(mostStarts) {
		f, ok := fitRows(ctx, innovations, s.seed+k)
		if !ok {
			break
		}
		if cost := try(Shared, f.unmixing(), 0); cost < least {
			start, shape, least = f.unmixing(), negentropy(f.priors), cost
		}
		// Innovations that are far from independent, as real ones can be, give the likelihood several optima.
		if tried[0].model != Shared || squarefit.Dispersion(ctx, f.frame.View(innovations), f.w, nil) < 30 {
			break
		}
	}
	if enough := shape >= 2000/rows; force || !enough || !uncorrelated(ctx, s.Data(), tried[0].w) {
		best, lagged := tried[0], sobi(ctx, s.Data(), linalg.Polar(start))
		// SOBI mixes sources whose spectra are alike, and the ascent may not undo that.
		if try(Lagged, lagged, laggedPenalty)-laggedPenalty < best.cost {
			start = lagged
		} else if !enough {
			start = best.w
		}
		separate, converged := s.ascend(ctx, start)
		if force {
			return []candidate{{model: Separate, w: separate, converged: converged}}
		}
		if converged {
			try(Separate, separate, separatePenalty)
		}
	}
	return tried
}

// extend returns the directions of the model that s chose on all the windows, with the same filters.
func (s *series) extend(ctx context.Context, windows *block.Data, chosen candidate) *mat.Dense {
	if chosen.model == Lagged {
		return sobi(ctx, windows, linalg.Polar(chosen.w))
	}
	f := s.Learn(ctx, chosen.w, s.filters(ctx, chosen.model, chosen.w), nil).On(squarefit.NewSeries(windows))
	for range maxRounds {
		if step(ctx, f) {
			break
		}
	}
	return f.W()
}
