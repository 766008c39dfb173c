package factor

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mogica/mogica/pkg/mogica/internal/fit"
	"github.com/mogica/mogica/pkg/mogica/internal/linalg"
	"github.com/mogica/mogica/pkg/mogica/internal/opt"
	"github.com/mogica/mogica/pkg/mogica/internal/simd"
)

// fewColumns is the most columns for which Heywood cases are the usual rival optima, and cheap to try.
const fewColumns = 32

// These are the steps before the search decides whether to try more starts, those of
// the first round of successive halving, and those of all rounds.
const leadingSteps, firstSteps, mostSteps = 4, 6, 100

const defaultStarts, searchTol = 11, 1e-6

// search returns the most promising of several ascents. By default all but the first two run only if there is doubt.
func (c *correlation) search(ctx context.Context, control fit.Control, rows float64) *ascent {
	begin := func(l *likelihood, x []float64) *ascent {
		return l.ascent(x, searchTol, cmp.Or(control.MaxIter, math.MaxInt))
	}
	runs := make([]*ascent, cmp.Or(control.Starts, defaultStarts))
	leading, doubt := runs[:min(2, len(runs))], [2]bool{}
	opt.Each(len(leading), func(s int) {
		l := c.likelihood()
		runs[s] = begin(l, l.start(control.Seed, s))
		if runs[s].Advance(ctx, leadingSteps); Freedom(c.p, c.k) <= 0 {
			runs[s].Advance(ctx, mostSteps) // it may well explain everything
		}
		doubt[s] = control.Starts > 0 || !l.leavesLittle(rows)
	})
	if opt.Rank(leading); ctx.Err() != nil || !doubt[0] && !doubt[1] {
		return runs[0]
	}
	var heywood [][]float64
	if c.p <= fewColumns && len(runs) > 2 {
		heywood = runs[0].heywoodStarts()[:min(c.p, 2*(len(runs)-2)/3)]
	}
	others := runs[len(leading):]
	opt.Each(len(others), func(s int) {
		if l := c.likelihood(); s < len(heywood) {
			others[s] = begin(l, heywood[s])
		} else if ctx.Err() == nil {
			others[s] = begin(l, l.start(control.Seed, 2+s))
		}
	})
	if ctx.Err() != nil {
		return runs[0]
	}
	return opt.SuccessiveHalving(ctx, runs, firstSteps, mostSteps)
}

// start returns start number s. The first is Jöreskog's (1967): the noise is a share of what the other
// columns leave unexplained in each one. That tends to spend a factor on any pair of near copies, so
// the second gives every column the same noise. The rest take random shares, and keep more of their random loadings.
func (l *likelihood) start(seed uint64, s int) []float64 {
	noise, loadings, rng := make([]float64, l.p), make([]float64, l.k*l.p), fit.Rand(seed, s)
	for i, unexplained := range l.unexplained {
		switch s {
		case 0:
			noise[i] = (1 - float64(l.k)/float64(2*l.p)) * unexplained
		case 1:
			noise[i] = 0.5
		default:
			noise[i] = rng.Float64() * unexplained
		}
	}
	for i := range loadings {
		loadings[i] = rng.Float64() - 0.5
	}
	const powerSteps = 2
	x := l.point(loadings, noise, powerSteps)
	if s >= 2 {
		return x
	}
	// Under noise that is far too large, a weak factor shrinks to nothing, and the ascent then overshoots.
	l.set(x)
	return l.point(x, l.noise[:l.p], powerSteps)
}

// heywoodStarts returns points that each give one column almost no noise, best
// first. Rival optima are often of this kind.
func (a *ascent) heywoodStarts() [][]float64 {
	const powerSteps, ways = 6, 2
	points, deviances, order := make([][]float64, a.p), make([]float64, a.p), make([]int, a.p)
	opt.Each(ways, func(first int) {
		l, gradient := a.correlation.likelihood(), make([]float64, len(a.x))
		for i := first; i < a.p; i += ways {
			noise := slices.Clone(a.noise[:a.p])
			noise[i] /= 1000
			points[i] = l.point(a.x, noise, powerSteps)
			deviances[i] = -l.evaluate(points[i], gradient)
		}
	})
	floats.ArgsortStable(deviances, order)
	ranked := make([][]float64, a.p)
	for to, from := range order {
		ranked[to] = points[from]
	}
	return ranked
}

// leavesLittle reports whether other starts have little to gain over the last point: if the factors leave
// nothing unexplained, or the weakest is well above all that they do leave. Among many columns that is
// also so if the weakest does not pay its way by BIC, since the rivals then differ only in which noise they fit.
func (l *likelihood) leavesLittle(rows float64) bool {
	values, _, err := l.strengths()
	if err != nil {
		return false
	}
	weakest := max(values[l.k-1], 0)
	if l.p > fewColumns && rows*(weakest-math.Log1p(weakest)) < float64(l.p-l.k+1)*math.Log(rows) {
		return true
	}
	// A column that the others explain far better than the factors do has a near copy, which may repay a factor.
	for i := 0; l.p <= fewColumns && i < l.p; i++ {
		if l.noise[i] > 4*l.unexplained[i] {
			return false
		}
	}
	return l.misfit() < max(weakest/4, 1e-4)
}

// misfit estimates the Frobenius norm of Ψ^-½·(R − WᵀW − Ψ)·Ψ^-½ from its products with
// vectors of random signs (Hutchinson, 1990).
func (l *likelihood) misfit() float64 {
	const probes = 12
	rng, signs, roots := fit.Rand(0, 0), make([]float64, probes*l.p), make([]float64, len(l.precision))
	for i := range signs {
		signs[i] = float64(2*rng.IntN(2) - 1)
	}
	simd.Sqrt(roots, l.precision)
	x, y, along := linalg.PanelOf(signs, l.p), linalg.NewPanel(probes, l.p), make([]float64, probes*l.k)
	x.Scale(x, roots)
	l.moments.Times(y, x)
	x.Dots(along, l.w)
	floats.Scale(-1, along)
	y.AddMix(along, l.w)
	x.Scale(x, l.noise)
	floats.Sub(y.Data, x.Data)
	y.Scale(y, roots)
	return math.Sqrt(floats.Dot(y.Data, y.Data) / probes)
}
