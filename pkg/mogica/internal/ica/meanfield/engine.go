package meanfield

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/pkg/mogica/internal/linalg"
	"github.com/mogica/mogica/pkg/mogica/internal/source/blur"
	"github.com/mogica/mogica/pkg/mogica/internal/source/scalar"
)

// Model is x = As + ε.
type Model struct {
	A      *mat.Dense    // M×D
	Noise  *mat.SymDense // the covariance of ε, or nil for none
	Priors []blur.Prior
}

// Method is a way to approximate the posterior.
type Method int

const (
	// Propagation is expectation propagation, whose fixed points solve the
	// adaptive TAP equations. A sweep costs M²D for each sample.
	Propagation Method = iota
	// Pooled is Propagation with one site variance, times their Widths, for all the
	// sources of a sample, which is accurate when they are many. A sweep costs MD.
	Pooled
	// Naive takes the posterior to be a product, and gives a lower bound on the
	// likelihood. It needs noise.
	Naive
	// LinearResponse has Naive's means and bound. Its covariances come from the
	// means' response to a change in the data.
	LinearResponse
)

// Scheme says how to approximate.
type Scheme struct {
	Method  Method
	Sweeps  int     // updates of every source
	Part    float64 // how much of the way to its target a site moves in one sweep
	MaxSite float64 // the largest site variance, in units of the prior's widest
	// WarmUp is the number of Pooled sweeps that come first. They are a cheap start
	// for Propagation, and save Naive many sweeps when there is little noise.
	WarmUp int
	// Particles, for Propagation under mixtures, corrects the likelihood by
	// importance sampling from the Seed, and leaves one random term of the posterior.
	Particles int
	Seed      uint64
	// Widths, if not nil, has a factor on each source's site variance: for Pooled,
	// how it compares with the others', and otherwise where it starts.
	Widths []float64
}

// Default returns the most accurate scheme that is affordable for M channels and D sources.
func Default(m, d int) Scheme {
	s := Scheme{Method: Propagation, WarmUp: 8, Sweeps: 16, Part: 0.35, MaxSite: 4}
	if m*m*d > 32*32*64 {
		s.Method = Pooled
	}
	return s
}

// Engine computes posteriors under one model. It is safe for concurrent use.
//
// It works in a basis where x has unit covariance under the first sites, and the noise is uncorrelated.
type Engine struct {
	Scheme
	m, d       int
	priors     []blur.Prior
	toBasis    *mat.Dense // M×M
	fromBasis  *mat.Dense
	b          *mat.Dense // A in that basis
	minusB     []float64
	bT         []float64
	triangular bool      // see triangulate
	noise      []float64 // variances in that basis
	noisy      bool
	mean       []float64 // of each prior
	variance   []float64
	site       []float64 // each site's first variance
	floor      []float64 // the least precision of each site
	constant   float64   // the part of ln p(x) that is the same for all x
	blurRows   int
	gaussian   solver
	warmUp     solver     // the pooled one
	factorial  *factorial // for Naive and LinearResponse
}

// New prepares to compute posteriors. It fails if x would have no density.
func New(model Model, scheme Scheme) (*Engine, error) {
	m, d := model.A.Dims()
	e := &Engine{Scheme: scheme, m: m, d: d, priors: model.Priors, blurRows: blur.MostRows(model.Priors)}
	for _, p := range model.Priors {
		mean, variance, widest := p.Scale()
		e.mean, e.variance = append(e.mean, mean), append(e.variance, variance)
		e.floor = append(e.floor, 1/(scheme.MaxSite*widest))
	}
	if e.site = slices.Clone(e.variance); scheme.Widths != nil {
		floats.Mul(e.site, scheme.Widths)
	}
	if err := e.chooseBasis(model); err != nil {
		return nil, err
	}
	e.b = linalg.Product(e.toBasis, model.A)
	e.minusB = floats.ScaleTo(make([]float64, m*d), -1, e.b.RawMatrix().Data)
	e.bT = mat.DenseCopyOf(e.b.T()).RawMatrix().Data
	if e.warmUp = newPooled(e); scheme.Method == Pooled {
		e.gaussian = e.warmUp
	} else {
		e.gaussian = newSeparate(e)
	}
	if scheme.Method == Naive || scheme.Method == LinearResponse {
		if !(floats.Min(e.noise) > 0) {
			return nil, errors.New("the naive mean field needs noise in every direction")
		}
		e.factorial = newFactorial(e)
	}
	return e, nil
}

func (e *Engine) chooseBasis(model Model) error {
	scaled := mat.DenseCopyOf(model.A)
	for j := range e.m {
		floats.Mul(scaled.RawRowView(j), e.site)
	}
	total := linalg.Product(scaled, model.A.T())
	if e.noisy = model.Noise != nil; e.noisy {
		total.Add(total, model.Noise)
	}
	var factor mat.Cholesky
	var inverse mat.TriDense
	if !factor.Factorize(symmetric(total)) || inverse.InverseTri(factor.RawU()) != nil || math.IsNaN(factor.LogDet()) {
		return errors.New("the mixing matrix and the noise do not reach every direction of the data")
	}
	e.toBasis, e.noise = mat.DenseCopyOf(inverse.T()), make([]float64, e.m)
	e.fromBasis = mat.DenseCopyOf(factor.RawU().T())
	e.constant = -(factor.LogDet() + float64(e.m)*scalar.Log2Pi) / 2
	if !e.noisy {
		e.triangulate(model.A)
		return nil
	}
	var eigen mat.EigenSym
	var axes mat.Dense
	if !eigen.Factorize(symmetric(linalg.Product(linalg.Product(e.toBasis, model.Noise), e.toBasis.T())), true) {
		return errors.New("the noise covariance is not finite")
	}
	eigen.VectorsTo(&axes)
	e.toBasis, e.fromBasis = linalg.Product(axes.T(), e.toBasis), linalg.Product(e.fromBasis, &axes)
	for k, v := range eigen.Values(nil) {
		e.noise[k] = max(0, min(1, v))
	}
	return nil
}

// triangulate turns a basis that no noise has fixed, so that A's last M columns form a triangle.
// With twice as many sources as channels, that spares Propagation a third of its products.
func (e *Engine) triangulate(a *mat.Dense) {
	if e.Method != Propagation {
		return
	}
	last := mat.NewDense(e.m, e.m, nil)
	last.Apply(func(j, i int, _ float64) float64 { return a.At(j, e.d-1-i) }, last)
	var qr mat.QR
	var axes mat.Dense
	qr.Factorize(linalg.Product(e.toBasis, last))
	qr.QTo(&axes)
	e.toBasis, e.fromBasis, e.triangular = linalg.Product(axes.T(), e.toBasis), linalg.Product(e.fromBasis, &axes), true
}

// height returns the number of entries of column i of b, after which the rest are 0.
func (e *Engine) height(i int) int {
	if e.triangular {
		return min(e.m, e.d-i)
	}
	return e.m
}

// symmetric views the upper triangle of a compact square matrix.
func symmetric(a *mat.Dense) *mat.SymDense {
	return mat.NewSymDense(a.RawMatrix().Rows, a.RawMatrix().Data)
}
