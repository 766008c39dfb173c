package kernel

// Exp sets dst[i] = exp(x[i]) for slices of any one length, which may be the same.
// Results below 1e-307 may be flushed to zero.
func Exp(dst, x []float64) {
	whole := len(x) &^ (step - 1)
	exps(dst[:whole], x[:whole])
	if whole < len(x) {
		var tail [step]float64
		n := copy(tail[:], x[whole:])
		exps(tail[:], tail[:])
		copy(dst[whole:len(x)], tail[:n])
	}
}

// Log sets dst[i] = ln x[i] for slices of any one length, which may be the same.
func Log(dst, x []float64) {
	whole := len(x) &^ (vector - 1)
	logs(dst[:whole], x[:whole])
	if whole < len(x) {
		tail := [vector]float64(ones)
		n := copy(tail[:], x[whole:])
		logs(tail[:], tail[:])
		copy(dst[whole:len(x)], tail[:n])
	}
}

const (
	vector = 8          // the most values in one register
	step   = 4 * vector // the values that exps takes at once
)

// Weigh sets each row of the block dst to that row of x times the row weights,
// lane by lane. The blocks may be the same.
func Weigh(dst, x, weights []float64) {
	if len(x)%Width != 0 {
		panic(badShape)
	}
	weigh(dst[:len(x)], x, weights[:Width])
}

func weighGo(dst, x, weights []float64) {
	ws := lanesOf(weights, 0)
	for i := range len(x) / Width {
		to, from := lanesOf(dst, i), lanesOf(x, i)
		for t := 0; t < Width-1; t += 2 {
			to[t], to[t+1] = from[t]*ws[t], from[t+1]*ws[t+1]
		}
	}
}
