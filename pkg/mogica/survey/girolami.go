package survey

import (
	"cmp"
	"context"
	"encoding/json"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/pkg/mogica/internal/store"
)

// Girolami is Girolami's variational model: x = As + ε, where each source has the
// Laplace prior ½·exp(−|s|).
//
// Since |s| ≤ s²/(2ξ) + ξ/2, a Gaussian of variance ξ bounds each prior from
// below, and the integral over s becomes Gaussian. LogProb and Score are the
// lower bound on ln p(x) with the best ξ for each sample and source. Sources
// returns the posterior mean under those Gaussians.
type Girolami struct{ generative }

// GirolamiOptions are the settings of [FitGirolami].
type GirolamiOptions struct {
	Options
	// NoiseVariance is the variance of the noise in each channel. 0 is the noiseless
	// limit, unless LearnNoise is set.
	NoiseVariance float64
	// LearnNoise learns a full noise covariance, from NoiseVariance if that is given.
	LearnNoise bool
	// Plain turns extrapolation off, which gives the textbook iterates.
	Plain bool
}

const (
	girolamiKind = "survey.Girolami"
	girolamiTol  = 1e-6
	girolamiRate = 0.2
)

// FitGirolami maximises the bound by EM, in which every sample keeps its own ξ.
// Without noise EM cannot move A, since A·E[s|x] is then exactly x, so the fit
// climbs the bound's natural gradient instead. The method suits peaked sources.
func FitGirolami(ctx context.Context, x mat.Matrix, o GirolamiOptions) (*Girolami, error) {
	p, err := prepare(x, o.Options)
	if err != nil {
		return nil, err
	}
	noise, errNoise := p.givenNoise(o.NoiseVariance)
	a, err := p.startMixing(laplace{}.variance())
	if err = cmp.Or(errNoise, err); err != nil {
		return nil, err
	}
	if o.LearnNoise && noise == nil {
		noise = p.startNoise()
	}
	params, status, err := p.converge(ctx, p.newRun(p.girolamiUpdate(o), slices.Concat(flat(a), noise), girolamiTol, o.Plain))
	if err != nil {
		return nil, err
	}
	model := newGirolami(p.generative(params[:p.r*p.d], params[p.r*p.d:], status))
	return model, cmp.Or(p.rescore(&model.base), status.Err(ctx))
}

// girolamiUpdate returns one iteration. The parameters are A and then Σ, if there is noise.
func (p *problem) girolamiUpdate(o GirolamiOptions) update {
	// Each pass starts from the widths of the best pass so far, so a rejected
	// extrapolation leaves no mark.
	widths, trial, best := newWidths(p.data, p.d), newWidths(p.data, p.d), math.Inf(-1)
	sweeps, size := girolamiSweeps, p.r*p.d
	if o.Plain {
		sweeps = 1
	}
	return func(ctx context.Context, next, params []float64) (float64, error) {
		a, noise := params[:size], params[size:]
		if o.LearnNoise && !clearsFloor(noise, p.r, 0) {
			return 0, errSingularNoise
		}
		copy(trial, widths)
		score, e, err := newBound(mat.NewDense(p.r, p.d, a), noise).expect(ctx, p.data, trial, sweeps)
		if err != nil {
			return 0, err
		}
		if score >= best {
			widths, trial, best = trial, widths, score
		}
		copy(next, params)
		if len(noise) == 0 {
			p.naturalStep(next, a, e.second, girolamiRate)
			return score, nil
		}
		if err := p.updateMixing(next[:size], e); err != nil || !o.LearnNoise {
			return score, err
		}
		return score, p.updateNoise(next[size:], next[:size], e)
	}
}

var girolamiSweeps = 2

// NewGirolami returns the model with the M×D mixing matrix a and the noise
// covariance, which is nil for none.
func NewGirolami(a mat.Matrix, noise mat.Symmetric) (*Girolami, error) {
	g, err := newGenerative(a, noise)
	if err != nil {
		return nil, err
	}
	return newGirolami(g), nil
}

func newGirolami(g generative) *Girolami {
	g.prior, g.evaluate = laplace{}, newBound(g.whitenedMixing(), g.whitenedNoise()).evaluate
	return &Girolami{g}
}

// String summarises the model.
func (m *Girolami) String() string { return m.describe("Girolami", "Laplace sources, "+m.noiseLine()) }

// MarshalJSON implements json.Marshaler.
func (m *Girolami) MarshalJSON() ([]byte, error) { return json.Marshal(m.record(girolamiKind)) }

// UnmarshalJSON implements json.Unmarshaler.
func (m *Girolami) UnmarshalJSON(data []byte) error {
	g, err := decode(data, girolamiKind, new(generativeRecord))
	if err == nil {
		*m = *newGirolami(g)
	}
	return err
}

// Save writes the model to a JSON file. A failed write leaves an existing file as it was.
func (m *Girolami) Save(path string) error { return store.Save(path, m) }

// LoadGirolami reads a model that Save wrote.
func LoadGirolami(path string) (*Girolami, error) { return loaded(path, new(Girolami)) }
