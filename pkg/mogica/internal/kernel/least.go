package kernel

// Least sets each lane of the row least to the minimum over k of x_k + offsets[k],
// where x_k is row k of the block x, and that lane of the row index to the first k
// that attains it. A lane whose first row is NaN stays NaN.
func Least(least, index, x, offsets []float64) {
	if len(least) != Width || len(index) != Width || len(offsets) == 0 || len(x) != len(offsets)*Width {
		panic(badShape)
	}
	leastRow(least, index, x, offsets)
}

func leastRowGo(least, index, x, offsets []float64) {
	best, at := (*[Width]float64)(least), (*[Width]float64)(index)
	for t, v := range (*[Width]float64)(x) {
		best[t], at[t] = v+offsets[0], 0
	}
	for k := 1; k < len(offsets); k++ {
		offset, label := offsets[k], float64(k)
		for t, v := range (*[Width]float64)(x[k*Width:]) {
			if v += offset; v < best[t] {
				best[t], at[t] = v, label
			}
		}
	}
}
