package kernel

// Distance sets each lane of the row dst to |w·(x − mean)|², for the samples of
// the block x. The matrix w is square and lower triangular, or only a diagonal.
// The block scratch is as large as x.
func Distance(dst, x, mean, w, scratch []float64) {
	m := len(mean)
	switch {
	case len(dst) != Width || len(x) != m*Width || len(scratch) < len(x):
		panic(badShape)
	case len(w) == m:
		diagonalDistance(dst, x, mean, w)
	case len(w) == m*m:
		triangularDistance(dst, x, mean, w, scratch)
	default:
		panic(badShape)
	}
}

func diagonalDistanceGo(dst, x, mean, w []float64) {
	sums := lanesOf(dst, 0)
	*sums = laneArray{}
	for j, mu := range mean {
		c := w[j]
		for t, v := range lanesOf(x, j) {
			y := c * (v - mu)
			sums[t] += y * y
		}
	}
}

func triangularDistanceGo(dst, x, mean, w, scratch []float64) {
	m, sums := len(mean), lanesOf(dst, 0)
	for j, mu := range mean {
		residual := lanesOf(scratch, j)
		for t, v := range lanesOf(x, j) {
			residual[t] = v - mu
		}
	}
	// Rows go in pairs, after the first if they are odd in number.
	diagonalDistanceGo(dst, x, mean[:m%2], w)
	var y [2 * Width]float64
	for i := m % 2; i < m; i += 2 {
		mulGo(y[:], w[i*m:], scratch[:(i+2)*Width], m, fromZero)
		for t := range sums {
			sums[t] += y[t]*y[t] + y[Width+t]*y[Width+t]
		}
	}
}
