package kernel

import "math"

// Softmax turns a block of logits into probabilities, lane by lane, and stores
// the logarithms of their sums in the row logSum.
func Softmax(logits, logSum []float64) {
	var sum laneArray
	softmax(logits, logSum[:Width], sum[:])
	normalise(logSum[:Width], sum[:])
	Times(logits, logits, sum[:])
}

// softmaxGo stores each lane's largest logit in top, replaces the logits by
// exp(logit − top), and stores the sum of those in sum. If a logit is NaN, so is
// its lane's top or sum.
func softmaxGo(logits, top, sum []float64) {
	tops, sums, rows := lanesOf(top, 0), lanesOf(sum, 0), len(logits)/Width
	// Go's min takes fewer instructions than its max, so work with negatives.
	Fill(tops[:], math.MaxFloat64)
	for i := 0; i < rows; i += 4 {
		a, b, c, d := fourRows(logits, i, nil)
		for t := range tops {
			tops[t] = min(tops[t], -a[t], -b[t], -c[t], -d[t])
		}
	}
	for t, v := range tops {
		tops[t], sums[t] = -v, 0
	}
	for i := range rows {
		expRelative(lanesOf(logits, i), tops)
	}
	for i := 0; i < rows; i += 4 {
		a, b, c, d := fourRows(logits, i, lanesOf(zeros, 0))
		for t := range sums {
			sums[t] += a[t] + b[t] + (c[t] + d[t])
		}
	}
}

// fourRows returns rows i to i+3 of a block. For any past its end it returns
// filler or, if that is nil, row i.
func fourRows(block []float64, i int, filler *laneArray) (a, b, c, d *laneArray) {
	if filler == nil {
		filler = lanesOf(block, i)
	}
	rows := [4]*laneArray{filler, filler, filler, filler}
	for j := range min(4, len(block)/Width-i) {
		rows[j] = lanesOf(block, i+j)
	}
	return rows[0], rows[1], rows[2], rows[3]
}

// normaliseGo adds ln sum to the row top, and inverts the row sum.
func normaliseGo(top, sum []float64) {
	var logSum laneArray
	tops, sums := lanesOf(top, 0), lanesOf(sum, 0)
	logsGo(logSum[:], sums[:])
	for t, s := range sums {
		tops[t], sums[t] = tops[t]+logSum[t], 1/s
	}
}
