package kernel

import "math"

// exp(x) = 2^(n/expSteps)·exp(r) for an integer n. A table gives the first
// factor, and a cubic the second.
const (
	expBits  = 10
	expSteps = 1 << expBits
	expStep  = math.Ln2 / expSteps
	// The quadratic coefficient also cancels most of the missing quartic term.
	expSquare = 0.5 + 0.828*(expStep*expStep/4)/24
	// rounder, added to a number, leaves the nearest integer in the low bits.
	rounder = 0x1.8p52
)

// expTable[j] is the bits of 2^(j/expSteps), less what powerOfTwo's shift adds for j.
var expTable = func() (table [expSteps]uint64) {
	for j := range table {
		table[j] = math.Float64bits(math.Exp2(float64(j)/expSteps)) - uint64(j)<<(52-expBits)
	}
	return table
}()

// powerOfTwo returns 2^(n/expSteps), given n + rounder.
func powerOfTwo(rounded float64) float64 {
	n := math.Float64bits(rounded)
	return math.Float64frombits(expTable[n%expSteps] + n<<(52-expBits))
}

func expsGo(dst, x []float64) {
	const stepHigh = 0x1.62e42fep-1 / expSteps // so short that its multiples are exact
	dst = dst[:len(x)]
	for i, v := range x {
		switch {
		case math.Abs(v) <= 708:
			rounded := v*(1/expStep) + rounder
			n := rounded - rounder
			r := v - n*stepHigh - n*(expStep-stepHigh)
			scale := powerOfTwo(rounded)
			dst[i] = scale + scale*(r+r*r*(expSquare+r*(1.0/6)))
		case v < 0:
			dst[i] = 0
		default:
			// Halving avoids the early overflow of math.Exp on some processors.
			half := math.Exp(v / 2)
			dst[i] = half * half
		}
	}
}

// ln x = n·ln 2 + ln c + ln(1+r), where x = 2ⁿm, c is the tabulated point nearest
// m, and r = (m−c)/c. One of the points is 1, which keeps small results accurate.
const (
	logBits  = 8
	logShift = 52 - logBits
	logFirst = 0x3fe6 << 48 // the bits of the first point, 0.6875
)

var logTable = func() (table [1 << logBits]struct{ inverse, log float64 }) {
	for j := range table {
		c := math.Float64frombits(logFirst + uint64(j)<<logShift)
		table[j].inverse, table[j].log = 1/c, math.Log(c)
	}
	return table
}()

func logsGo(dst, x []float64) {
	dst = dst[:len(x)]
	for i, v := range x {
		bits := math.Float64bits(v)
		if bits-1<<52 >= 0x7fe<<52 { // not a positive normal number
			fraction, exponent := math.Frexp(v)
			dst[i] = math.Log(fraction) + float64(exponent)*math.Ln2
			continue
		}
		offset := bits - logFirst + 1<<(logShift-1)
		n, j := int64(offset)>>52, offset>>logShift%(1<<logBits)
		m, c := math.Float64frombits(bits-uint64(n)<<52), math.Float64frombits(logFirst+j<<logShift)
		r := (m - c) * logTable[j].inverse
		s := r * r
		tail := s * (r*(1.0/3) - 0.5 + s*(r*0.2-0.25-s*(1.0/6)))
		dst[i] = float64(n)*math.Ln2 + logTable[j].log + (r + tail)
	}
}

// softmaxGo stores each lane's largest logit in top, replaces the logits by
// exp(logit − top), and stores the sum of those in sum. If a logit is NaN, so is
// its lane's top or sum.
func softmaxGo(logits, top, sum []float64) {
	tops, sums, rows := lanesOf(top, 0), lanesOf(sum, 0), len(logits)/Width
	// Go's min takes fewer instructions than its max, so work with negatives.
	fill(tops[:], math.MaxFloat64)
	for i := range rows {
		for t, v := range lanesOf(logits, i) {
			tops[t] = min(tops[t], -v)
		}
	}
	for t, v := range tops {
		tops[t], sums[t] = -v, 0
	}
	for i := range rows {
		expRow(lanesOf(logits, i), tops, sums)
	}
}

func expRow(row, tops, sums *laneArray) {
	// Negative numbers are ordered like their bits, so an integer min clamps
	// them without a branch. At this floor, powerOfTwo is exactly 0.
	floor := math.Float64bits(-1023 * expSteps)
	_, _ = tops[0], sums[0]
	for t, v := range row {
		steps := math.Float64frombits(min(math.Float64bits((v-tops[t])*(1/expStep)), floor))
		rounded := steps + rounder
		r := steps - (rounded - rounder)
		e := powerOfTwo(rounded) * (1 + r*(expStep+r*(expSquare*expStep*expStep+r*(expStep*expStep*expStep/6))))
		row[t] = e
		sums[t] += e
	}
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
