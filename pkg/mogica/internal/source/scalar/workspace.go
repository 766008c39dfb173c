package scalar

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mogica/mogica/pkg/mogica/internal/simd"
)

// A component's log-density is linear in the features 1, u and u² − 1, where u
// is the standardised value. Under the component they are uncorrelated, and
// these are their mean squares.
var featurePower = [features]float64{1, 1, 2}

const features = 3

// workspace holds a binned sample and the scratch memory for fitting it.
type workspace struct {
	Bins
	total, scatter float64
	// blocks has binRows rows for each run of bins. Lanes past the last bin have count 0.
	blocks []float64

	resp, scores, logProb                 []float64 // blocks with a lane for each bin
	logits, standards, sums, system, step []float64

	points, spare []*point // all that were ever made, and those that are free
}

// The rows of a block of bins. The first three are the means of 1, s and s², and
// the last three are what simd.HermiteScores reads.
const (
	oneRow = iota
	meanRow
	squareRow
	countRow
	centreRow
	varianceRow
	rootRow
	binRows
)

// point is a mixture with the derivatives of the objective in its 3K natural parameters.
type point struct {
	Mixture
	value    float64
	gradient []float64
	// lost is minus the information that is lost by not knowing which component
	// produced each sample. Only its upper triangle is filled.
	lost []float64

	storage []float64
}

// load starts on a new sample, and takes back every point.
func (w *workspace) load(b Bins, scatter float64) {
	const size = binRows * simd.Width
	w.Bins, w.total, w.scatter = b, floats.Sum(b.Counts), scatter
	w.logProb = resize(w.logProb, simd.Width)
	w.blocks = resize(w.blocks, (len(b.Counts)+simd.Width-1)/simd.Width*size)
	clear(w.blocks)
	w.spare = append(w.spare[:0], w.points...)
	for lo := 0; lo < len(b.Counts); lo += simd.Width {
		row := func(i int) []float64 { return simd.Row(w.blocks[lo*binRows:], i) }
		copy(row(oneRow)[:min(len(b.Counts)-lo, simd.Width)], simd.Ones())
		copy(row(meanRow), b.Means[lo:])
		copy(row(centreRow), b.Means[lo:])
		copy(row(countRow), b.Counts[lo:])
		copy(row(varianceRow), b.Variances[lo:])
		copy(row(squareRow), b.Variances[lo:])
		simd.AddTimes(row(squareRow), row(meanRow), row(meanRow))
		simd.Sqrt(row(rootRow), row(countRow))
	}
}

// resize returns n values with arbitrary contents. It allocates whole rows, which are aligned.
func resize(x []float64, n int) []float64 {
	if n > cap(x) {
		x = simd.NewBlock(2*n/simd.Width + 1)
	}
	return x[:n]
}

// newPoint returns a copy of m, to be evaluated. It lasts until it is made spare.
func (w *workspace) newPoint(m Mixture) *point {
	if len(w.spare) == 0 {
		w.spare = append(w.spare, new(point))
		w.points = append(w.points, w.spare[0])
	}
	p, k, n := w.spare[len(w.spare)-1], m.Len(), features*m.Len()
	w.spare, p.storage = w.spare[:len(w.spare)-1], resize(p.storage, n*(n+2))
	p.Mixture = Mixture{append(p.storage[:0:k], m.Weights...), append(p.storage[k:k:2*k], m.Means...), append(p.storage[2*k:2*k:n], m.Variances...)}
	p.gradient, p.lost = p.storage[n:2*n], p.storage[2*n:]
	return p
}

// appendLogits appends the coefficients of 1, s and s² in each component's
// weighted log-density.
func (m Mixture) appendLogits(dst []float64) []float64 {
	var room [2 * simd.Vector]float64
	heights := room[:0]
	for k, weight := range m.Weights {
		heights = append(heights, weight*weight/m.Variances[k])
	}
	simd.Log(heights, heights)
	for k, mean := range m.Means {
		precision := 1 / m.Variances[k]
		dst = append(dst, (heights[k]-Log2Pi-mean*mean*precision)/2, mean*precision, -precision/2)
	}
	return dst
}

// eachBlock calls do for each block of bins, with the responsibilities of m's
// components in w.resp and ln p in w.logProb.
func (w *workspace) eachBlock(m Mixture, do func(block []float64)) {
	w.resp, w.logits = resize(w.resp, m.Len()*simd.Width), m.appendLogits(w.logits[:0])
	for block := range slices.Chunk(w.blocks, binRows*simd.Width) {
		simd.Mul(w.resp, w.logits, simd.Span(block, 0, countRow))
		simd.Softmax(w.resp, w.logProb)
		do(block)
	}
}

// at returns m with its penalised log-likelihood and derivatives.
func (w *workspace) at(m Mixture) *point { return w.evaluate(w.newPoint(m)) }

// evaluate fills in p's value and derivatives.
func (w *workspace) evaluate(p *point) *point {
	n := len(p.gradient)
	w.scores, w.sums, w.standards = resize(w.scores, n*simd.Width), resize(w.sums, simd.HermiteSums*p.Len()), w.standards[:0]
	for k, mean := range p.Means {
		w.standards = append(w.standards, mean, 1/math.Sqrt(p.Variances[k]))
	}
	p.value = 0
	clear(p.lost)
	clear(w.sums)
	w.eachBlock(p.Mixture, func(block []float64) {
		p.value += floats.Dot(simd.Row(block, countRow), w.logProb)
		simd.HermiteScores(w.scores, w.sums, simd.Span(block, centreRow, binRows), w.resp, w.standards)
		simd.SymOuter(p.lost, w.scores, w.scores)
	})
	for k, variance := range p.Variances {
		sums, own := w.sums[simd.HermiteSums*k:], p.lost[features*k*(n+1):]
		for i, at := range [simd.HermiteSums]int{0, 1, 2, n + 1, n + 2, 2*n + 2} {
			own[at] -= sums[i]
		}
		p.value -= w.scatter / (2 * variance)
		copy(p.gradient[features*k:], []float64{sums[0] - w.total*p.Weights[k], sums[1], sums[2] + w.scatter/variance})
	}
	return p
}
