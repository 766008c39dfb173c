package factor

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/mogica/mogica/pkg/mogica/internal/linalg"
	"github.com/mogica/mogica/pkg/mogica/internal/simd"
	"github.com/mogica/mogica/pkg/mogica/internal/source/scalar"
	"github.com/mogica/mogica/pkg/mogica/internal/vec"
)

// likelihood is the score as a function of the loadings and the noise together. An evaluation takes
// one product with R and no eigenvectors. A point has K+1 rows of P: the loadings W, with a row for each
// factor, and then s, where ψ = s² plus its bound. A Heywood case is thus an ordinary maximum, at s = 0.
//
// With M = (I + W·Ψ⁻¹·Wᵀ)⁻¹, the factor scores are Z·x for Z = M·W·Ψ⁻¹.
type likelihood struct {
	*correlation
	// These belong to the last point evaluated.
	w                linalg.Panel
	noise, precision []float64 // padded with ones
	curvature        []float64 // in each s
	cov              []float64 // M
	rounding         float64   // of the score

	variances           []float64
	z, y, spare         linalg.Panel
	second, mix         []float64 // K×K
	explained, leverage []float64
}

func (c *correlation) likelihood() *likelihood {
	k := c.k
	l := &likelihood{correlation: c, w: linalg.NewPanel(k, c.p), z: linalg.NewPanel(k, c.p), y: linalg.NewPanel(k, c.p), spare: linalg.NewPanel(k, c.p)}
	for _, row := range []*[]float64{&l.noise, &l.precision, &l.curvature, &l.variances, &l.explained, &l.leverage} {
		*row = vec.Filled(l.w.Blocks()*simd.Width, 1)
	}
	for _, square := range []*[]float64{&l.cov, &l.second, &l.mix} {
		*square = make([]float64, k*k)
	}
	for i := range c.p {
		l.variances[i] = c.moments.variance(i)
	}
	return l
}

// set takes the loadings and the noise from a point.
func (l *likelihood) set(x []float64) {
	l.w.Set(x)
	for i, s := range x[l.k*l.p:] {
		l.noise[i] = s*s + leastUniqueness
		l.precision[i] = 1 / l.noise[i]
	}
}

// invert replaces a K×K matrix by its inverse, and returns the log-determinant that it had, or NaN.
func (l *likelihood) invert(a []float64) float64 {
	return linalg.InvertByCholesky(a, l.k, func(_ int, left float64) float64 { return left })
}

// evaluate returns the score at x, and stores its gradient.
func (l *likelihood) evaluate(x, gradient []float64) float64 {
	k, p := l.k, l.p
	l.set(x)
	l.spare.Scale(l.w, l.precision)
	l.spare.Dots(l.cov, l.w)
	deviance := l.invert(linalg.AddDiagonal(l.cov, k, 1))
	l.z.Mix(l.cov, l.spare)
	l.moments.Times(l.y, l.z)
	l.y.Dots(l.second, l.z)
	floats.Add(l.second, l.cov) // E[z·zᵀ]
	l.columnDots(l.leverage, l.z)

	// As in EM, the gradient in W is (Z·R − E[z·zᵀ]·W)·Ψ⁻¹.
	copy(l.z.Data, l.y.Data)
	l.y.AddMix(floats.ScaleTo(l.mix, -1, l.second), l.w)
	simd.Plus(l.z.Data, l.z.Data, l.y.Data)
	l.columnDots(l.explained, l.z)
	l.y.Scale(l.y, l.precision)
	l.y.Get(gradient)

	for h := range k {
		deviance += l.second[h*k+h] - 1
	}
	logs, total := gradient[k*p:], 0.0
	simd.Log(logs, l.noise[:p])
	for i, s := range x[k*p:] {
		precision := l.precision[i]
		ratio := (l.variances[i] - l.explained[i]) * precision // of the expected squared residual to ψ
		deviance, total = deviance+logs[i]+ratio, total+precision
		slope, free := (ratio-1)*precision, (1-l.leverage[i])*precision
		gradient[k*p+i], l.curvature[i] = s*slope, 2*s*s*free*free+math.Abs(slope)
	}
	l.rounding = 0x1p-50 * (total + math.Abs(deviance))
	return -(deviance + float64(p)*scalar.Log2Pi) / 2
}

// columnDots stores in dst the product of each column of x with that of W.
func (l *likelihood) columnDots(dst []float64, x linalg.Panel) {
	simd.Times(l.spare.Data, x.Data, l.w.Data)
	ones := l.mix[:l.k]
	for h := range ones {
		ones[h] = 1
	}
	linalg.Panel{Rows: 1, N: l.p, Data: dst}.Mix(ones, l.spare)
}

// precondition multiplies g by about the inverse of the Fisher information at the last point,
// less its terms between the loadings and the noise. For W that gives (I − M)⁻¹·g·(Ψ + WᵀW/2).
func (l *likelihood) precondition(g []float64) {
	const weakest = 1e-3 // limits the step of a factor that explains next to nothing
	l.spare.Set(g)
	l.spare.Dots(l.mix, l.w)
	floats.Scale(0.5, l.mix)
	l.spare.Scale(l.spare, l.noise)
	l.spare.AddMix(l.mix, l.w)
	l.invert(linalg.AddDiagonal(floats.ScaleTo(l.mix, -1, l.cov), l.k, 1+weakest))
	l.z.Mix(l.mix, l.spare)
	l.z.Get(g)
	floats.Div(g[l.k*l.p:], l.curvature[:l.p])
}

// point returns a start. Its loadings come from the given ones by some steps of subspace iteration
// towards the best for the given noise, and its noise is the variance that they leave.
func (l *likelihood) point(loadings, noise []float64, steps int) []float64 {
	const shift = 1e-4      // of the eigenvalues, which keeps the rows independent where R is singular
	const leastShare = 0.01 // since loadings of 0 have no gradient
	k, p := l.k, l.p
	x := make([]float64, (k+1)*p)
	copy(x, loadings)
	for i, psi := range noise {
		x[k*p+i] = math.Sqrt(psi)
	}
	l.set(x)
	for range steps {
		l.z.Scale(l.w, l.precision)
		l.moments.Times(l.y, l.z)
		floats.AddScaled(l.y.Data, shift, l.w.Data)
		l.y.Dots(l.second, l.z)
		linalg.Cholesky(l.cov, l.second, k, func(j int, left float64) float64 { return max(left, 1e-14*l.second[j*k+j]) })
		linalg.InvertLower(l.mix, l.cov, k, 1)
		l.w.Mix(l.mix, l.y)
	}
	// Those loadings explain all the variance λ along their directions, of which 1 is the noise's.
	if values, vectors, err := l.strengths(); err == nil {
		for h, value := range values {
			floats.Scale(math.Sqrt(max(1-1/value, leastShare)), vec.Part(vectors, h, k))
		}
		l.y.Mix(vectors, l.w)
		l.w, l.y = l.y, l.w
	}
	l.w.Get(x)
	l.columnDots(l.explained, l.w)
	for i := range p {
		x[k*p+i] = math.Sqrt(max(l.variances[i]-l.explained[i], leastUniqueness))
	}
	return x
}

// strengths returns the eigenvalues and eigenvectors of W·Ψ⁻¹·Wᵀ.
func (l *likelihood) strengths() (values, vectors []float64, err error) {
	l.spare.Scale(l.w, l.precision)
	l.spare.Dots(l.mix, l.w)
	return linalg.Eigen(context.Background(), l.mix, l.k, l.k)
}
