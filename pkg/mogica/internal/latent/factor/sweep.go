package factor

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/pkg/mogica/internal/linalg"
	"github.com/mogica/mogica/pkg/mogica/internal/source/scalar"
	"github.com/mogica/mogica/pkg/mogica/internal/vec"
)

// residuals evaluates a factor model on a correlation matrix R in P²·K steps,
// through each column's residual e = x − w·E[z|x].
//
// With B = WᵀΨ⁻¹ and M = (I + B·W)⁻¹, the scores are E[z|x] = M·B·x.
type residuals struct {
	*correlation
	loadings *mat.Dense
	noise    []float64
	weighted []float64  // B, K×P
	cov      []float64  // M
	second   []float64  // K×K: the scores' second moments
	logDet   float64    // of W·Wᵀ + Ψ
	crosses  *mat.Dense // K×P: M·B·R, until a sweep

	gain, cross, drift []float64 // of the present column: M·w, E[x·z] and E[e·z]
	evidence           []float64 // scratch
}

// residuals evaluates a model, and takes over its noise. Near a Heywood case it
// is accurate only if WᵀΨ⁻¹W is close to diagonal.
func (c *correlation) residuals(w *mat.Dense, noise []float64) *residuals {
	k := c.k
	r := &residuals{correlation: c, loadings: w, noise: noise, weighted: vec.Flatten(w.T())}
	r.gain, r.cross, r.drift, r.evidence = make([]float64, k), make([]float64, k), make([]float64, k), make([]float64, k)
	for row := range slices.Chunk(r.weighted, c.p) {
		floats.Div(row, noise)
	}
	weighted, logDet := mat.NewDense(k, c.p, r.weighted), make([]float64, 1)
	r.cov = linalg.Product(weighted, w).RawMatrix().Data
	floats.Add(r.cov, vec.Identity(k))
	linalg.InvertSPD(r.cov, k, logDet) // a failure leaves NaN, which reaches the score
	r.logDet = logDet[0]
	for _, psi := range noise {
		r.logDet += math.Log(psi)
	}
	scoring := linalg.Product(mat.NewDense(k, k, r.cov), weighted)
	r.crosses = c.times(linalg.Flat(scoring))
	r.second = linalg.Product(scoring, r.crosses.T()).RawMatrix().Data
	return r
}

// column returns the mean square of column i's residual, and the share of the
// column that its own scores do not follow. It needs cross, and sets gain and drift.
func (r *residuals) column(i int) (square, free float64) {
	w := r.loadings.RawRowView(i)
	linalg.MulVec(r.gain, r.cov, w)
	if free = 1 - floats.Dot(w, r.gain)/r.noise[i]; free < 0.05 {
		// The expansion below would cancel. Not many more than k columns are like this.
		e := make([]float64, r.p)
		for h, g := range r.gain {
			floats.AddScaled(e, -g, vec.Part(r.weighted, h, r.p))
		}
		e[i]++
		moments := linalg.Flat(r.times(e))
		linalg.MulVec(r.evidence, r.weighted, moments)
		linalg.MulVec(r.drift, r.cov, r.evidence)
		return floats.Dot(e, moments), free
	}
	linalg.MulVec(r.drift, r.second, w)
	floats.SubTo(r.drift, r.cross, r.drift)
	return r.moments.variance(i) - floats.Dot(w, r.cross) - floats.Dot(w, r.drift), free
}

// score returns the mean log-likelihood. It is not valid after a sweep.
func (r *residuals) score() float64 {
	distance := mat.Trace(mat.NewDense(r.k, r.k, r.second))
	for i, psi := range r.noise {
		mat.Col(r.cross, i, r.crosses)
		square, _ := r.column(i)
		distance += square / psi
	}
	return -(float64(r.p)*scalar.Log2Pi + r.logDet + distance) / 2
}

// sweep moves each noise variance in turn to its best value, given the loadings
// and the others (Zhao, Yu and Jiang, 2008). Each move changes M by rank one.
func (r *residuals) sweep() {
	k, pull := r.k, make([]float64, r.k)
	evidenceOf, moved := r.moments.follow(r.weighted)
	for i, psi := range r.noise {
		evidenceOf(r.evidence, i)
		linalg.MulVec(r.cross, r.cov, r.evidence)
		square, free := r.column(i)
		next := max(psi+(square-psi*free)/(free*free), leastUniqueness)
		if math.Abs(next-psi)*free < 1e-7*psi {
			continue // the gain, a quarter of that ratio squared, is below the score's rounding
		}
		r.noise[i] = next
		moved(i, floats.ScaleTo(r.evidence, 1/next-1/psi, r.loadings.RawRowView(i)))
		// Each row's scores move by step·e·gain.
		step := (psi - next) / (psi * (psi + free*(next-psi)))
		floats.AddScaledTo(pull, r.drift, step*square/2, r.gain)
		for h, w := range r.loadings.RawRowView(i) {
			r.weighted[h*r.p+i] = w / next
			cov, second, g, u := vec.Part(r.cov, h, k), vec.Part(r.second, h, k), step*r.gain[h], step*pull[h]
			for j, gain := range r.gain {
				cov[j] -= g * gain
				second[j] += g*pull[j] + u*gain
			}
		}
	}
}
