package factor

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/pkg/mogica/internal/latent/gaussian"
	"github.com/mogica/mogica/pkg/mogica/internal/latent/table"
	"github.com/mogica/mogica/pkg/mogica/internal/linalg"
	"github.com/mogica/mogica/pkg/mogica/internal/source/scalar"
	"github.com/mogica/mogica/pkg/mogica/internal/vec"
)

// correlation is factor analysis of the columns that vary, standardised.
type correlation struct {
	p, k        int
	moments     moments
	r           *linalg.Symmetric // the same as a matrix; nil for a wide table without its covariance
	columns     []int             // which of the table's they are
	scale       []float64         // of all the table's
	logJacobian float64
	inverse     []float64 // of r, unless that is nearly singular; see regress
	unexplained []float64 // the variance that the other columns leave in each; see regress
}

// correlation works from a covariance or, if that is nil, from the table's rows.
func (ff *fitter) correlation(cov []float64, k int) *correlation {
	c := &correlation{k: k, scale: ff.scale}
	for j, floor := range ff.floors {
		if floor > 0 {
			c.columns = append(c.columns, j)
			c.logJacobian -= math.Log(ff.scale[j])
		}
	}
	c.p = len(c.columns)
	if cov == nil {
		c.moments = newRowMoments(ff.table, c)
		return c
	}
	r, inverses := make([]float64, c.p*c.p), make([]float64, c.p)
	for a, i := range c.columns {
		inverses[a] = 1 / c.scale[i]
	}
	for a, i := range c.columns {
		row, from := vec.Part(r, a, c.p), vec.Part(cov, i, len(c.scale))
		for b, j := range c.columns {
			row[b] = from[j] * (inverses[a] * inverses[b])
		}
	}
	c.r = linalg.NewSymmetric(table.Interruptible(ff.table.Ctx, c.p, c.p, c.p), r, c.p)
	c.moments = matrixMoments{c.r, c.p}
	return c
}

// standardise returns a model's loadings and noise in the units of c.
func (c *correlation) standardise(f *Model) (*mat.Dense, []float64) {
	loadings, noise := mat.NewDense(c.p, f.K, nil), make([]float64, c.p)
	for i, j := range c.columns {
		floats.ScaleTo(loadings.RawRowView(i), 1/c.scale[j], f.row(j))
		noise[i] = f.Noise[j] / c.scale[j] / c.scale[j]
	}
	return loadings, noise
}

// restore inverts standardise. The result is not yet ready to evaluate.
func (c *correlation) restore(mean []float64, loadings *mat.Dense, noise []float64) *Model {
	m := len(mean)
	f := &Model{M: m, K: c.k, Mean: slices.Clone(mean), Loadings: make([]float64, m*c.k), Noise: make([]float64, m)}
	for i, j := range c.columns {
		floats.ScaleTo(f.row(j), c.scale[j], loadings.RawRowView(i))
		f.Noise[j] = noise[i] * c.scale[j] * c.scale[j]
	}
	return f
}

// bounded returns a copy of the noise variances that respects their bound.
func bounded(noise []float64) []float64 {
	noise = slices.Clone(noise)
	for i, psi := range noise {
		noise[i] = max(psi, leastUniqueness)
	}
	return noise
}

// profile is the likelihood as a function of the noise variances, with the loadings at their best.
// It remembers the last loadings, which are wanted again wherever a run stops.
type profile struct {
	*correlation
	noise []float64
	best  *mat.Dense
}

func (c *correlation) profile() *profile { return &profile{correlation: c} }

func (p *profile) loadingsAt(noise []float64) (*mat.Dense, error) {
	if !slices.Equal(noise, p.noise) {
		w, err := p.moments.loadings(noise, p.k)
		if err != nil {
			return nil, err
		}
		p.noise, p.best = slices.Clone(noise), w
	}
	return p.best, nil
}

// step is an em.Step on the noise variances.
func (p *profile) step(next, params []float64) (float64, error) {
	copy(next, bounded(params))
	w, err := p.loadingsAt(next)
	if err != nil {
		return 0, err
	}
	r := p.residuals(w, next)
	score := r.score()
	r.sweep()
	return score, nil
}

// regress sets the inverse, and unexplained, which is one over its diagonal. It
// returns the score of the Gaussian with a free covariance, and whether the
// correlations are far enough from singular for that to be exact.
func (c *correlation) regress() (score float64, exact bool) {
	c.inverse, c.unexplained, exact = slices.Clone(c.r.Entries), make([]float64, c.p), true
	logDet := linalg.InvertByCholesky(c.inverse, c.p, func(j int, left float64) float64 {
		exact = exact && left > 2*leastUniqueness
		return max(left, leastUniqueness, gaussian.LostPivot*c.r.Row(j)[j])
	})
	for j := range c.unexplained {
		c.unexplained[j] = 1 / c.inverse[j*c.p+j]
	}
	if !exact {
		c.inverse = nil
	}
	return c.logJacobian - (float64(c.p)*(scalar.Log2Pi+1)+logDet)/2, exact
}
