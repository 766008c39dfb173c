package gmm

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mogica/mogica/pkg/mogica/internal/latent/gaussian"
)

// In a coupled family the vector holds each component's scatter, and the axes from which
// the M step starts; unpacking completes that step. So every extrapolation lies in the
// family, and a start need not. A mixture that is in the family unpacks as itself.

// packStart returns the vector from which a run begins at g.
func (s stepper) packStart(g *gaussian.Mixture) []float64 {
	if s.constraint != nil {
		s.constraint.Align(g)
	}
	return s.pack(nil, g)
}

// pack appends the parameters of g to dst, in units that are free of the data's.
func (s stepper) pack(dst []float64, g *gaussian.Mixture) []float64 {
	if dst = s.packMixture(dst, g); s.constraint != nil {
		dst = append(dst, s.constraint.Axes...)
	}
	return dst
}

// unpack inverts pack. The result is the stepper's own mixture, valid until its next use.
func (s stepper) unpack(params []float64) *gaussian.Mixture {
	g := s.Density.Mixture
	if s.unpackMixture(g, params); s.constraint != nil {
		sweeps := 1
		if s.exact {
			sweeps = gaussian.Converged
		}
		copy(s.constraint.Axes, params[s.packedLen(len(g.Weights)):])
		s.constraint.Apply(g, params[:len(g.Weights)], s.least, sweeps)
	}
	return g
}

func (f *Fitter) packMixture(dst []float64, g *gaussian.Mixture) []float64 {
	dst = append(slices.Grow(dst, f.packedLen(len(g.Weights))), g.Weights...)
	for mean := range slices.Chunk(g.Means, f.M) {
		for j, mu := range mean {
			dst = append(dst, (mu-f.origin[j])/f.scale[j])
		}
	}
	if f.hold.Covariances {
		return dst
	}
	for root := range slices.Chunk(g.Roots, f.Size()) {
		for j, s := range f.scale {
			row := f.Lower(root, j)
			dst = append(dst, row...)
			floats.Scale(1/s, dst[len(dst)-len(row):])
		}
	}
	return dst
}

// packedLen returns the number of values that packMixture gives for k components.
func (f *Fitter) packedLen(k int) int {
	root := (f.Size() + f.M) / 2
	switch {
	case f.hold.Covariances:
		root = 0
	case !f.Family.Shared():
		root *= k
	}
	return k*(1+f.M) + root
}

// unpackMixture inverts packMixture. It restores the held parameters, and the bounds that an
// extrapolation may have broken.
func (f *Fitter) unpackMixture(g *gaussian.Mixture, params []float64) {
	k := len(g.Weights)
	floats.ScaleTo(g.Weights, 1/floats.Sum(params[:k]), params[:k])
	if params = params[k:]; f.hold.Weights {
		g.Weights = f.held.Weights
	}
	if f.hold.Means {
		g.Means = f.held.Means
	}
	for c := 0; c < k && !f.hold.Means; c++ {
		for j, s := range f.scale {
			g.Means[c*f.M+j] = f.origin[j] + s*params[c*f.M+j]
		}
	}
	if params = params[len(g.Means):]; f.hold.Covariances {
		g.Roots, g.LogJacobian = f.held.Roots, f.held.LogJacobian
		return
	}
	g.LogJacobian = f.logJacobian
	floors := f.scatterFloors(k)
	for root := range slices.Chunk(g.Roots, f.Size()) {
		for j, s := range f.scale {
			row := f.Lower(root, j)
			floats.ScaleTo(row, s, params[:len(row)])
			params = params[len(row):]
			row[len(row)-1] = max(row[len(row)-1], math.Sqrt(floors[j]))
		}
	}
}
