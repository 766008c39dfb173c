package latent

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/pkg/mogica/internal/em"
	"github.com/mogica/mogica/pkg/mogica/internal/fit"
	"github.com/mogica/mogica/pkg/mogica/internal/kernel"
	"github.com/mogica/mogica/pkg/mogica/internal/opt"
)

// correlation is factor analysis of the columns that vary, standardised.
type correlation struct {
	p, k        int
	r           []float64 // p×p: their second moments
	columns     []int     // which of the table's they are
	scale       []float64 // of all the table's
	logJacobian float64
}

func (ff *factorFitter) correlation(cov []float64, k int) *correlation {
	c := &correlation{k: k, scale: ff.scale}
	for j, floor := range ff.floors {
		if floor > 0 {
			c.columns = append(c.columns, j)
			c.logJacobian -= math.Log(ff.scale[j])
		}
	}
	c.p = len(c.columns)
	c.r = make([]float64, 0, c.p*c.p)
	for _, i := range c.columns {
		for _, j := range c.columns {
			c.r = append(c.r, cov[i*len(c.scale)+j]/(c.scale[i]*c.scale[j]))
		}
	}
	return c
}

// standardise returns a model's loadings and noise in the units of c.
func (c *correlation) standardise(f *factors) (*mat.Dense, []float64) {
	loadings, noise := mat.NewDense(c.p, c.k, nil), make([]float64, c.p)
	for i, j := range c.columns {
		floats.ScaleTo(loadings.RawRowView(i), 1/c.scale[j], f.row(j))
		noise[i] = f.noise[j] / c.scale[j] / c.scale[j]
	}
	return loadings, noise
}

// restore inverts standardise. The result is not yet ready to evaluate.
func (c *correlation) restore(mean []float64, loadings *mat.Dense, noise []float64) *factors {
	m := len(mean)
	f := &factors{m: m, k: c.k, mean: slices.Clone(mean), loadings: make([]float64, m*c.k), noise: make([]float64, m)}
	for i, j := range c.columns {
		floats.ScaleTo(f.row(j), c.scale[j], loadings.RawRowView(i))
		f.noise[j] = noise[i] * c.scale[j] * c.scale[j]
	}
	return f
}

// loadings returns the best loadings for the noise Ψ. With λ and u the leading
// eigenvalues and eigenvectors of Ψ^-½·R·Ψ^-½, they are Ψ^½·u·√(λ − 1).
func (c *correlation) loadings(noise []float64) (*mat.Dense, error) {
	inverseRoots, scaled := make([]float64, c.p), make([]float64, len(c.r))
	for i, psi := range noise {
		inverseRoots[i] = 1 / math.Sqrt(psi)
	}
	for i, s := range inverseRoots {
		floats.Scale(s, floats.MulTo(part(scaled, i, c.p), part(c.r, i, c.p), inverseRoots))
	}
	values, vectors, err := leadingEigen(scaled, c.p, c.k)
	w := mat.NewDense(c.p, c.k, nil)
	for h, value := range values {
		for i, u := range part(vectors, h, c.p) {
			w.Set(i, h, u*math.Sqrt(max(value-1, 0))/inverseRoots[i])
		}
	}
	return w, err
}

// score returns the mean log-likelihood, and the inverse of W·Wᵀ + Ψ.
func (c *correlation) score(w *mat.Dense, noise []float64) (float64, []float64) {
	inverse, logDet := c.invert(w, noise)
	return -(float64(c.p)*log2Pi + logDet + floats.Dot(inverse, c.r)) / 2, inverse
}

// invert returns the inverse of W·Wᵀ + Ψ and ln of its determinant, or NaN.
func (c *correlation) invert(w *mat.Dense, noise []float64) (inverse []float64, logDet float64) {
	if c.p <= 16 || floats.Min(noise) < 1e-4 {
		inverse, logDets := kernel.Product(w, w.T()).RawMatrix().Data, make([]float64, 1)
		for i, psi := range noise {
			inverse[i*c.p+i] += psi
		}
		kernel.InvertSPD(inverse, c.p, logDets)
		return inverse, logDets[0]
	}
	// Woodbury's identity is much quicker, but cancels near a Heywood case.
	f := newFactors(make([]float64, c.p), w.RawMatrix().Data, noise)
	weighted := mat.NewDense(c.k, c.p, f.weighted)
	inverse = kernel.Product(weighted.T(), kernel.Product(mat.NewDense(c.k, c.k, f.cov), weighted)).RawMatrix().Data
	floats.Scale(-1, inverse)
	for i, precision := range f.precision {
		inverse[i*c.p+i] += precision
	}
	return inverse, -2*f.logNorm - float64(c.p)*log2Pi
}

// sweep moves each noise variance in turn to its best value, given the loadings
// and the others (Zhao, Yu and Jiang, 2008). It keeps inverse up to date.
func (c *correlation) sweep(noise, inverse []float64) {
	column := make([]float64, c.p)
	for i, psi := range noise {
		copy(column, part(inverse, i, c.p))
		spread := 0.0
		for j, v := range column {
			row := part(c.r, j, c.p)
			spread += v * (row[j]*v + 2*floats.Dot(row[:j], column[:j]))
		}
		noise[i] = max(psi+(spread-column[i])/(column[i]*column[i]), leastUniqueness)
		change := noise[i] - psi
		// Only the later rows are read again.
		for j := i + 1; j < c.p; j++ {
			floats.AddScaled(part(inverse, j, c.p), -change/(1+change*column[i])*column[j], column)
		}
	}
}

// bounded returns a copy of the noise variances that respects their bound.
func bounded(noise []float64) []float64 {
	noise = slices.Clone(noise)
	for i, psi := range noise {
		noise[i] = max(psi, leastUniqueness)
	}
	return noise
}

// step is an em.Step on the noise variances, with the loadings at their best.
func (c *correlation) step(next, params []float64) (float64, error) {
	copy(next, bounded(params))
	w, err := c.loadings(next)
	if err != nil {
		return 0, err
	}
	score, inverse := c.score(w, next)
	c.sweep(next, inverse)
	return score, nil
}

// search returns the noise variances of the most promising start. The first is
// Jöreskog's, a share of what the other columns leave unexplained in each one,
// and the others take random shares. By default they run only if there is doubt.
func (c *correlation) search(ctx context.Context, control fit.Control) []float64 {
	const searchTol, firstSteps, mostSteps, defaultStarts = 1e-5, 4, 100, 10
	unexplained := c.unexplained()
	start := func(s int) []float64 {
		noise, rng := make([]float64, c.p), fit.Rand(control.Seed, s)
		for i := range noise {
			share := 1 - float64(c.k)/float64(2*c.p)
			if s > 0 {
				share = rng.Float64()
			}
			noise[i] = share * unexplained[i]
		}
		if s%2 == 1 {
			noise[rng.IntN(c.p)] /= 100 // see spentOnOneColumn
		}
		return noise
	}
	options := em.Options{Tol: searchTol, MaxIter: control.MaxIter}
	field := make([]*em.Loop, cmp.Or(control.Starts, defaultStarts))
	field[0] = em.NewLoop(c.step, start(0), options)
	if field[0].Advance(ctx, 2); freedom(c.p, c.k) <= 0 {
		field[0].Advance(ctx, mostSteps) // it may well explain everything
	}
	first, err := field[0].Result()
	if err != nil {
		return start(0) // refining it reports what is wrong
	}
	if control.Starts == 0 && c.clearCut(bounded(first.Params)) {
		return field[0].Next()
	}
	spent := c.spentOnOneColumn(ctx, first.Params, options)
	opt.Each(len(field)-1, func(s int) {
		if s%2 == 0 && s/2 < len(spent) {
			field[1+s] = spent[s/2]
		} else {
			field[1+s] = em.NewLoop(c.step, start(1+s), options)
		}
	})
	best, _ := opt.Race(ctx, field, firstSteps, mostSteps).Result() // it is at least as good as the first
	return best.Params
}

// unexplained returns the variance that the other columns leave in each one,
// which is one over the diagonal of the inverse.
func (c *correlation) unexplained() []float64 {
	g, r := newGaussians(shape{Full, c.p}, 1), slices.Clone(c.r)
	for i := range c.p {
		r[i*c.p+i] += leastUniqueness
	}
	g.factor(g.roots, r, filled(c.p, leastUniqueness))
	d, precisions := newDensity(g), make([]float64, c.p)
	for i := range c.p {
		for j, v := range d.lower(d.whiteners, i) {
			precisions[j] += v * v
		}
	}
	return floats.DivTo(precisions, filled(c.p, d.unit*d.unit), precisions)
}

// spentOnOneColumn returns runs that each give one column almost no noise, best
// first, or none if the columns are too many to try. Rival optima are often of this kind.
func (c *correlation) spentOnOneColumn(ctx context.Context, noise []float64, options em.Options) []*em.Loop {
	const mostColumns = 32
	if c.p > mostColumns {
		return nil
	}
	runs := make([]*em.Loop, c.p)
	opt.Each(c.p, func(i int) {
		start := slices.Clone(noise)
		start[i] /= 100
		runs[i] = em.NewLoop(c.step, start, options)
		runs[i].Advance(ctx, 2)
	})
	slices.SortStableFunc(runs, func(a, b *em.Loop) int { return cmp.Compare(b.Value(), a.Value()) })
	return runs
}

// clearCut reports whether the factors that go with the given noise leave no room
// for a rival optimum: either they leave nothing unexplained, or the weakest of
// them is well above all that they do leave.
func (c *correlation) clearCut(noise []float64) bool {
	w, err := c.loadings(noise)
	if err != nil {
		return false
	}
	fitted, misfit, strengths := kernel.Product(w, w.T()), 0.0, make([]float64, c.k)
	for i, psi := range noise {
		fitted.Set(i, i, fitted.At(i, i)+psi)
		for j, r := range part(c.r, i, c.p) {
			misfit += (r - fitted.At(i, j)) * (r - fitted.At(i, j)) / (psi * noise[j])
		}
		for h, v := range w.RawRowView(i) {
			strengths[h] += v * v / psi
		}
	}
	return math.Sqrt(misfit) < max(floats.Min(strengths)/4, 1e-4)
}
