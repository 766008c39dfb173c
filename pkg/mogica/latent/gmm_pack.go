package latent

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// pack appends the parameters of g to dst, in units that are free of the data's.
func (f *mixtureFitter) pack(dst []float64, g *gaussians) []float64 {
	dst = append(slices.Grow(dst, f.packedLen(len(g.weights))), g.weights...)
	for mean := range slices.Chunk(g.means, f.m) {
		for j, mu := range mean {
			dst = append(dst, (mu-f.table.mean[j])/f.scale[j])
		}
	}
	if f.hold.Covariances {
		return dst
	}
	for root := range slices.Chunk(g.roots, f.size()) {
		for j, s := range f.scale {
			row := f.lower(root, j)
			dst = append(dst, row...)
			floats.Scale(1/s, dst[len(dst)-len(row):])
		}
	}
	return dst
}

// packedLen returns the number of values that pack gives for k components.
func (f *mixtureFitter) packedLen(k int) int {
	root := (f.size() + f.m) / 2
	switch {
	case f.hold.Covariances:
		root = 0
	case !f.family.shared():
		root *= k
	}
	return k*(1+f.m) + root
}

// unpack returns the k-component mixture that was packed.
func (f *mixtureFitter) unpack(params []float64, k int) *gaussians {
	g := newGaussians(f.shape, k)
	f.unpackTo(g, params)
	return g
}

// unpackTo inverts pack. It restores the held parameters, and the bounds that an
// extrapolation may have broken.
func (f *mixtureFitter) unpackTo(g *gaussians, params []float64) {
	k := len(g.weights)
	floats.ScaleTo(g.weights, 1/floats.Sum(params[:k]), params[:k])
	if params = params[k:]; f.hold.Weights {
		g.weights = f.held.weights
	}
	if f.hold.Means {
		g.means = f.held.means
	}
	for c := 0; c < k && !f.hold.Means; c++ {
		for j, s := range f.scale {
			g.means[c*f.m+j] = f.table.mean[j] + s*params[c*f.m+j]
		}
	}
	if params = params[len(g.means):]; f.hold.Covariances {
		g.roots, g.logJacobian = f.held.roots, f.held.logJacobian
		return
	}
	g.logJacobian = f.logJacobian
	for root := range slices.Chunk(g.roots, f.size()) {
		for j, s := range f.scale {
			row := f.lower(root, j)
			floats.ScaleTo(row, s, params[:len(row)])
			params = params[len(row):]
			row[len(row)-1] = max(row[len(row)-1], math.Sqrt(f.least[j]))
		}
	}
}
