package kernel

import (
	"context"
	"math"
)

// Factorial is the unnormalised density Π_i p_i(w_i·x), where each p_i is a
// one-dimensional Gaussian mixture.
type Factorial struct {
	Filters []float64 // D×M, with the rows w_i
	// Sources has three values for each component of each p_i: its mean, its
	// precision, and its weighted log-density at the mean, which must be finite.
	Sources [][]float64
}

// LogLikelihood returns Σ_t w_t Σ_i ln p_i(w_i·x_t), which is not finite if a sample
// is not. Unless gradient is nil, it is overwritten with the D×M gradient in the
// filters. The only error is that of ctx.
func (f Factorial) LogLikelihood(ctx context.Context, d *Data, gradient []float64) (float64, error) {
	sources, total := len(f.Sources), make([]float64, len(gradient)+1)
	job := Job{Cost: len(f.Filters) + len(gradient) + 4*expCost, Scratch: (sources + 4) * Width, Sum: total}
	for _, terms := range f.Sources {
		if len(terms) == 0 || len(terms)%3 != 0 {
			panic(badShape)
		}
		job.Cost += expCost * len(terms) / 3
	}
	err := d.Each(ctx, job, func(w *Worker, b Block) {
		scratch := w.Scratch
		y, logProb := Carve(&scratch, sources), Carve(&scratch, 1)
		Mul(y, f.Filters, b.X)
		f.logProb(logProb, y, b.Weights, scratch)
		outer(w.Sum[len(gradient):], logProb, b.Weights, 1)
		if gradient != nil {
			Outer(w.Sum[:len(gradient)], y, b.X)
		}
	})
	copy(gradient, total)
	return total[len(gradient)], err
}

// maxProduct is where a product of sums of terms gives way to its logarithm.
const maxProduct = 1e250

// logProb fills the row logProb, and replaces y by the weighted slopes of ln p_i.
// The sources share one logarithm, unless their product might overflow.
func (f Factorial) logProb(logProb, y, weights, scratch []float64) {
	product, spare := Row(scratch, 0), Span(scratch, 1, 3)
	clear(logProb)
	for i := 0; i < len(f.Sources); {
		copy(product, ones)
		for bound := 1.0; i < len(f.Sources) && bound < maxProduct; i++ {
			if terms := f.Sources[i]; len(terms) == 2*3 {
				addPair(Row(y, i), terms, weights, logProb, product, spare)
			} else {
				addSource(Row(y, i), terms, weights, logProb, product)
			}
			bound *= float64(len(f.Sources[i]) / 3)
		}
		normalise(logProb, product)
	}
}

// addSourceGo writes one source's density as exp(top)·sum, adds top to logProb,
// multiplies product by sum, and replaces y by the weighted slope of the
// log-density. A running maximum makes K components cost K−1 exponentials.
func addSourceGo(y, terms, weights, logProb, product []float64) {
	var top, sum, pull, gap, e laneArray
	ys := lanesOf(y, 0)
	mean, precision, height := terms[0], terms[1], terms[2]
	for t, v := range ys {
		own := (mean - v) * precision
		top[t], sum[t], pull[t] = height-0.5*(mean-v)*own, 1, own
	}
	for k := 3; k < len(terms); k += 3 {
		mean, precision, height := terms[k], terms[k+1], terms[k+2]
		for t, v := range ys {
			logit := height - 0.5*precision*(mean-v)*(mean-v)
			gap[t] = top[t] - logit
			e[t], top[t] = -math.Abs(gap[t]), max(top[t], logit)
		}
		expNegative(&e, lanesOf(zeros, 0))
		for t, v := range ys {
			// Indexing by the sign avoids a branch that cannot be predicted.
			scales, rose := [2]float64{1, e[t]}, math.Float64bits(gap[t])>>63
			old, added := scales[rose], scales[rose^1]
			sum[t], pull[t] = sum[t]*old+added, pull[t]*old+added*(mean-v)*precision
		}
	}
	ws, logs, products := lanesOf(weights, 0), lanesOf(logProb, 0), lanesOf(product, 0)
	for t := range ys {
		ys[t], logs[t], products[t] = pull[t]*ws[t]/sum[t], logs[t]+top[t], products[t]*sum[t]
	}
}

// addPairGo is addSourceGo for two components, which need only be put in order.
// The last argument is two rows of scratch for the assembly.
func addPairGo(y, terms, weights, logProb, product, _ []float64) {
	var logits, pulls [2]laneArray // of the larger term, then the smaller; the pulls are halved
	ys := lanesOf(y, 0)
	mean0, half0, height0, mean1, half1, height1 := terms[0], terms[1]/2, terms[2], terms[3], terms[4]/2, terms[5]
	for t, v := range ys {
		pull0, pull1 := (mean0-v)*half0, (mean1-v)*half1
		logit0, logit1 := height0-(mean0-v)*pull0, height1-(mean1-v)*pull1
		// Indexing by the sign avoids a branch that cannot be predicted.
		i := math.Float64bits(logit0-logit1) >> 63
		logits[i][t], logits[i^1][t] = logit0, logit1
		pulls[i][t], pulls[i^1][t] = pull0, pull1
	}
	expNegative(&logits[1], &logits[0])
	ws, logs, products := lanesOf(weights, 0), lanesOf(logProb, 0), lanesOf(product, 0)
	for t, e := range &logits[1] {
		sum, pull := 1+e, pulls[0][t]+e*pulls[1][t]
		ys[t], logs[t], products[t] = (pull+pull)*ws[t]/sum, logs[t]+logits[0][t], products[t]*sum
	}
}
