package factor

import (
	"context"
	"math"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/pkg/mogica/internal/latent/table"
	"github.com/mogica/mogica/pkg/mogica/internal/linalg"
	"github.com/mogica/mogica/pkg/mogica/internal/parallel"
	"github.com/mogica/mogica/pkg/mogica/internal/simd"
	"github.com/mogica/mogica/pkg/mogica/internal/vec"
)

// loadingsTol is the residual that an eigenvector may leave. The score's error goes as its square, over the gap between eigenvalues.
const loadingsTol = 3e-10

// moments is all that a fit needs of the P×P second moments R of the standardised columns.
type moments interface {
	variance(i int) float64
	// Times sets dst = x·R.
	Times(dst, x linalg.Panel)
	// loadings returns the best k loadings for the noise Ψ. With λ and u the leading eigenvalues and
	// eigenvectors of Ψ^-½·R·Ψ^-½, they are Ψ^½·u·√(λ − 1).
	loadings(noise []float64, k int) (*mat.Dense, error)
	// follow returns a function that stores column i of B·R in dst, for the K×P matrix B.
	// The caller changes B, and announces each change in one of its columns to moved.
	follow(b []float64) (column func(dst []float64, i int), moved func(i int, change []float64))
}

// matrixMoments holds R itself.
type matrixMoments struct {
	*linalg.Symmetric
	p int
}

func (r matrixMoments) variance(i int) float64 { return r.Row(i)[i] }

// times returns x·R, for rows that follow one another.
func (c *correlation) times(x []float64) *mat.Dense {
	product := linalg.NewPanel(len(x)/c.p, c.p)
	c.moments.Times(product, linalg.PanelOf(x, c.p))
	return mat.NewDense(product.Rows, c.p, product.Flat())
}

func (r matrixMoments) loadings(noise []float64, k int) (*mat.Dense, error) {
	inverseRoots := make([]float64, r.p)
	for i, psi := range noise {
		inverseRoots[i] = 1 / math.Sqrt(psi)
	}
	values, vectors, err := r.LeadingEigen(inverseRoots, k, loadingsTol)
	w := mat.NewDense(r.p, k, nil)
	for h, value := range values {
		length := math.Sqrt(max(value-1, 0))
		for i, u := range vec.Part(vectors, h, r.p) {
			w.Set(i, h, u*length/inverseRoots[i])
		}
	}
	return w, err
}

func (r matrixMoments) follow(b []float64) (func([]float64, int), func(int, []float64)) {
	return func(dst []float64, i int) { linalg.MulVec(dst, b, r.Row(i)) }, func(int, []float64) {}
}

// rowMoments holds the N×P matrix Z of a wide table, with R = Zᵀ·Z, and so is linear in P.
type rowMoments struct {
	ctx     context.Context
	n, p    int
	z       linalg.Panel
	columns func() []float64 // Zᵀ, made when first needed
}

func newRowMoments(t *table.Table, c *correlation) rowMoments {
	n, p := t.N, c.p
	z, inverses := linalg.NewPanel(n, p), make([]float64, p)
	for a, j := range c.columns {
		inverses[a] = 1 / c.scale[j]
	}
	for i := range n {
		x, root := t.Row(i), math.Sqrt(t.Weight(i)/t.Total)
		for b := range z.Blocks() {
			row, first := simd.Row(z.Block(b), i), b*simd.Width
			for a, j := range c.columns[first:min(first+simd.Width, p)] {
				row[a] = root * (x[j] - t.Mean[j]) * inverses[first+a]
			}
		}
	}
	columns := sync.OnceValue(func() []float64 { return vec.Flatten(mat.NewDense(n, p, z.Flat()).T()) })
	return rowMoments{table.Interruptible(t.Ctx, n, n, p), n, p, z, columns}
}

func (r rowMoments) variance(int) float64 { return 1 }

func (r rowMoments) Times(dst, x linalg.Panel) { r.z.TimesGram(dst, x) }

// gram returns Z·Ψ⁻¹·Zᵀ, which has the eigenvalues of Ψ^-½·R·Ψ^-½ that are not 0.
func (r rowMoments) gram(noise []float64) ([]float64, error) {
	precisions, size := simd.NewBlock(r.z.Blocks()), r.n*simd.Width
	for i, psi := range noise {
		precisions[i] = 1 / psi
	}
	job := parallel.Job{Cost: r.n * size / 2, Scratch: size, Sum: make([]float64, r.n*r.n)}
	err := parallel.For(r.ctx, r.z.Blocks(), job, func(w *parallel.Worker, lo, hi int) {
		for i := lo; i < hi; i++ {
			simd.Times(w.Scratch, r.z.Block(i), simd.Row(precisions, i))
			simd.SymOuter(w.Sum, w.Scratch, r.z.Block(i))
		}
	})
	simd.Mirror(job.Sum, r.n)
	return job.Sum, err
}

// loadings uses that an eigenvector v of the Gram matrix gives u = Ψ^-½·Zᵀ·v/√λ.
func (r rowMoments) loadings(noise []float64, k int) (*mat.Dense, error) {
	gram, err := r.gram(noise)
	if err != nil {
		return nil, err
	}
	values, vectors, err := linalg.NewSymmetric(r.ctx, gram, r.n).LeadingEigen(vec.Filled(r.n, 1), k, loadingsTol)
	if err != nil {
		return nil, err
	}
	for h, value := range values {
		floats.Scale(math.Sqrt(1-1/max(value, 1)), vec.Part(vectors, h, r.n))
	}
	w := linalg.NewPanel(k, r.p)
	w.Mix(vectors, r.z)
	return mat.DenseCopyOf(mat.NewDense(k, r.p, w.Flat()).T()), nil
}

func (r rowMoments) follow(b []float64) (func([]float64, int), func(int, []float64)) {
	scores, columns := make([]float64, len(b)/r.p*r.n), r.columns()
	linalg.PanelOf(b, r.p).Dots(scores, r.z)
	return func(dst []float64, i int) { linalg.MulVec(dst, scores, vec.Part(columns, i, r.n)) },
		func(i int, change []float64) {
			for h, by := range change {
				floats.AddScaled(vec.Part(scores, h, r.n), by, vec.Part(columns, i, r.n))
			}
		}
}
