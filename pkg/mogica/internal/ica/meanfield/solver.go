package meanfield

import (
	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/pkg/mogica/internal/linalg"
	"github.com/mogica/mogica/pkg/mogica/internal/simd"
)

// solver does the linear algebra with R = A·diag(c)·Aᵀ + noise, which differs
// from lane to lane. The methods after solve use what it left in s.solver.
type solver interface {
	rows() int // of s.solver
	cost() int
	// solve sets s.u = R⁻¹·s.residual and s.tau = diag(AᵀR⁻¹A).
	solve(s *state)
	// logDet sets the row dst to ln|R|.
	logDet(dst []float64, s *state)
	// addLogDetSlope adds the block's part of Σ weight·R⁻¹A·diag(c) to sums, in a form
	// of length logDetSlopeLen that logDetSlope turns into a matrix. It overwrites s.mu.
	addLogDetSlope(sums []float64, s *state, weights []float64)
	logDetSlopeLen() int
	logDetSlope(sums []float64) *mat.Dense
}

// pooled is the solver for sites whose variances are one multiple of their first.
// R is then diagonal in the engine's basis.
type pooled struct {
	*Engine
	groups  int       // the number of different entries in R: 1 without noise, else M
	squares []float64 // D×groups: the sum of A's squared entries in each
}

func newPooled(e *Engine) *pooled {
	p := &pooled{Engine: e, groups: 1}
	if e.noisy {
		p.groups = e.m
	}
	p.squares = make([]float64, e.d*p.groups)
	for i := range e.d {
		for k, v := range e.bT[i*e.m:][:e.m] {
			p.squares[i*p.groups+min(k, p.groups-1)] += v * v
		}
	}
	return p
}

func (p *pooled) rows() int           { return p.groups }
func (p *pooled) cost() int           { return p.groups * p.d }
func (p *pooled) logDetSlopeLen() int { return p.groups }

func (p *pooled) solve(s *state) {
	for k := range p.groups {
		inverse := simd.Row(s.solver, k)
		simd.Affine(inverse, simd.Row(s.c, 0), (1-p.noise[k])/p.site[0], p.noise[k])
		simd.Over(inverse, simd.Ones(), inverse)
	}
	inverses := simd.Span(s.solver, 0, p.groups)
	simd.Times(s.u, s.residual, inverses)
	simd.Mul(s.tau, p.squares, inverses)
}

func (p *pooled) logDet(dst []float64, s *state) {
	clear(dst)
	for k := range p.groups {
		simd.Log(s.temp, simd.Row(s.solver, k))
		simd.Minus(dst, dst, s.temp)
	}
	simd.Affine(dst, dst, float64(p.m/p.groups), 0)
}

func (p *pooled) addLogDetSlope(sums []float64, s *state, weights []float64) {
	simd.Times(s.temp, simd.Row(s.c, 0), weights)
	simd.Outer(sums, s.solver, s.temp)
}

func (p *pooled) logDetSlope(sums []float64) *mat.Dense {
	slope := mat.DenseCopyOf(p.b)
	for k := range p.m {
		row, scale := slope.RawRowView(k), sums[min(k, p.groups-1)]/p.site[0]
		for i := range row {
			row[i] *= scale * p.site[i]
		}
	}
	return slope
}

// separate is the solver for sites of any variances. It factorises every lane's
// R. Forming R, and reading the diagonal off its inverse, are products with a
// table of the pairs of A's rows.
type separate struct {
	*Engine
	size    int       // of a triangle
	pairs   []float64 // size×D: A[j,i]·A[k,i] for k ≤ j
	doubled []float64 // its transpose, with the pairs k < j counted twice
}

func newSeparate(e *Engine) *separate {
	size := linalg.Triangle(e.m)
	p := &separate{e, size, make([]float64, size*e.d), make([]float64, size*e.d)}
	for j := range e.m {
		for k := range j + 1 {
			at, count := linalg.Triangle(j)+k, float64(min(j-k, 1)+1)
			left, right := e.b.RawRowView(j), e.b.RawRowView(k)
			for i := range e.d {
				p.pairs[at*e.d+i], p.doubled[i*size+at] = left[i]*right[i], count*left[i]*right[i]
			}
		}
	}
	return p
}

func (p *separate) rows() int           { return 2 * p.size }
func (p *separate) cost() int           { return p.size * (2*p.d + 4*p.m + 40) }
func (p *separate) logDetSlopeLen() int { return p.size * p.d }

func (p *separate) factors(s *state) linalg.LaneCholesky {
	return linalg.LaneCholesky{M: p.m, Block: s.solver}
}

func (p *separate) solve(s *state) {
	const band = 4 // rows, or columns, that are multiplied at once
	for j := 0; j < p.m; j += band {
		lo, hi, reach := linalg.Triangle(j), linalg.Triangle(min(j+band, p.m)), p.d
		if p.triangular {
			reach -= j
		}
		simd.MulStrided(simd.Span(s.solver, lo, hi), p.pairs[lo*p.d:], simd.Span(s.c, 0, reach), p.d, simd.FromZero)
	}
	p.factors(s).Solve(s.u, s.residual, p.noise)
	for lo, hi := 0, max(1, p.d-p.m); lo < p.d; lo, hi = hi, min(hi+band, p.d) {
		simd.MulStrided(simd.Span(s.tau, lo, hi), p.doubled[lo*p.size:], simd.Span(s.solver, 0, linalg.Triangle(p.height(lo))), p.size, simd.FromZero)
	}
}

func (p *separate) logDet(dst []float64, s *state) {
	clear(dst)
	for j := range p.m {
		simd.Log(s.temp, p.factors(s).InverseRoot(j, j))
		simd.Plus(dst, dst, s.temp)
	}
	simd.Affine(dst, dst, -2, 0)
}

func (p *separate) addLogDetSlope(sums []float64, s *state, weights []float64) {
	simd.Times(s.mu, s.c, weights)
	simd.Outer(sums, simd.Span(s.solver, 0, p.size), s.mu)
}

func (p *separate) logDetSlope(sums []float64) *mat.Dense {
	slope := mat.NewDense(p.m, p.d, nil)
	for j := range p.m {
		for k := range p.m {
			dst, src := slope.RawRowView(j), p.b.RawRowView(k)
			for i, v := range sums[(linalg.Triangle(max(j, k))+min(j, k))*p.d:][:p.d] {
				dst[i] += v * src[i]
			}
		}
	}
	return slope
}

// subtractExplained subtracts Σ weight·diag(c)·AᵀR⁻¹A·diag(c) from the upper
// triangle of the D×D sums: what the data take off the sites' covariance.
// It overwrites s.mu, s.tau and s.residual.
func (p *separate) subtractExplained(sums []float64, s *state, weights []float64) {
	simd.Affine(s.temp, weights, -1, 0)
	clear(s.residual)
	for j := range p.m {
		for k := range j + 1 {
			copy(simd.Row(s.residual, k), p.factors(s).InverseRoot(j, k))
		}
		simd.Mul(s.mu, p.bT, s.residual)
		simd.Times(s.mu, s.mu, s.c)
		simd.Times(s.tau, s.mu, s.temp)
		simd.SymOuter(sums, s.mu, s.tau)
	}
}
