package kernel

// laneArray is a row of a block. Its fixed length spares the loops their bounds checks.
type laneArray = [Width]float64

func lanesOf(block []float64, i int) *laneArray { return (*laneArray)(block[i*Width:]) }

// mulGo adds w·x to what from names, and stores that in y. Rows of w are stride apart.
func mulGo(y, w, x []float64, stride, from int) {
	rows := len(y) / Width
	for i := 0; i < rows; i += 2 {
		// With an odd number of rows, the last is paired with itself.
		next := min(i+1, rows-1)
		y0, y1, w0, w1 := lanesOf(y, i), lanesOf(y, next), w[i*stride:], w[next*stride:]
		switch from {
		case fromZero:
			*y0, *y1 = laneArray{}, laneArray{}
		case fromBias:
			Fill(y0[:], w0[0])
			Fill(y1[:], w1[0])
			w0, w1 = w0[1:], w1[1:]
		}
		mulTwoRows(y0, y1, w0, w1, x)
	}
}

func mulTwoRows(y0, y1 *laneArray, w0, w1, x []float64) {
	for len(x) > 0 {
		var used int
		switch len(x) / Width {
		case 1:
			used = addOneColumn(y0, y1, w0, w1, x)
		case 2, 5:
			used = addTwoColumns(y0, y1, w0, w1, x)
		case 3, 6, 9:
			used = addThreeColumns(y0, y1, w0, w1, x)
		default:
			used = addFourColumns(y0, y1, w0, w1, x)
		}
		w0, w1, x = w0[used:], w1[used:], x[used*Width:]
	}
}

func addOneColumn(y0, y1 *laneArray, w0, w1, x []float64) int {
	a, b := w0[0], w1[0]
	_, _ = y0[0], y1[0]
	for t, p := range lanesOf(x, 0) {
		y0[t], y1[t] = y0[t]+a*p, y1[t]+b*p
	}
	return 1
}

func addTwoColumns(y0, y1 *laneArray, w0, w1, x []float64) int {
	a0, a1, b0, b1 := w0[0], w0[1], w1[0], w1[1]
	xs := (*[2 * Width]float64)(x)
	_, _ = y0[0], y1[0]
	for t := range Width {
		p, q := xs[t], xs[Width+t]
		y0[t], y1[t] = y0[t]+a0*p+a1*q, y1[t]+b0*p+b1*q
	}
	return 2
}

func addThreeColumns(y0, y1 *laneArray, w0, w1, x []float64) int {
	a0, a1, a2, b0, b1, b2 := w0[0], w0[1], w0[2], w1[0], w1[1], w1[2]
	xs := (*[3 * Width]float64)(x)
	_, _ = y0[0], y1[0]
	for t := range Width {
		p, q, r := xs[t], xs[Width+t], xs[2*Width+t]
		y0[t], y1[t] = y0[t]+a0*p+a1*q+a2*r, y1[t]+b0*p+b1*q+b2*r
	}
	return 3
}

func addFourColumns(y0, y1 *laneArray, w0, w1, x []float64) int {
	a0, a1, a2, a3, b0, b1, b2, b3 := w0[0], w0[1], w0[2], w0[3], w1[0], w1[1], w1[2], w1[3]
	xs := (*[4 * Width]float64)(x)
	_, _ = y0[0], y1[0]
	for t := range Width {
		p, q, r, s := xs[t], xs[Width+t], xs[2*Width+t], xs[3*Width+t]
		y0[t], y1[t] = y0[t]+a0*p+a1*q+a2*r+a3*s, y1[t]+b0*p+b1*q+b2*r+b3*s
	}
	return 4
}

// outerGo adds p·qᵀ to sums, whose rows are stride apart.
func outerGo(sums, p, q []float64, stride int) {
	rows, cols := len(p)/Width, len(q)/Width
	for i := 0; i < rows; i += 2 {
		next := min(i+1, rows-1)
		p0, p1 := lanesOf(p, i), lanesOf(p, next)
		for j := 0; j < cols; {
			var dots [2][3]float64
			var used int
			switch cols - j {
			case 1:
				used = dotOneRow(&dots, p0, p1, q[j*Width:])
			case 2, 4:
				used = dotTwoRows(&dots, p0, p1, q[j*Width:])
			default:
				used = dotThreeRows(&dots, p0, p1, q[j*Width:])
			}
			for r := i; r <= next; r++ {
				for c, v := range dots[r-i][:used] {
					sums[r*stride+j+c] += v
				}
			}
			j += used
		}
	}
}

func dotOneRow(dots *[2][3]float64, p0, p1 *laneArray, q []float64) int {
	var a0, a1, b0, b1 float64
	qs := lanesOf(q, 0)
	_, _ = p0[0], p1[0]
	for t := 0; t < Width-1; t += 2 {
		a0, b0 = a0+p0[t]*qs[t], b0+p1[t]*qs[t]
		a1, b1 = a1+p0[t+1]*qs[t+1], b1+p1[t+1]*qs[t+1]
	}
	dots[0][0], dots[1][0] = a0+a1, b0+b1
	return 1
}

func dotTwoRows(dots *[2][3]float64, p0, p1 *laneArray, q []float64) int {
	var a0, a1, b0, b1 float64
	qs := (*[2 * Width]float64)(q)
	_, _ = p0[0], p1[0]
	for t := range Width {
		u, v := p0[t], p1[t]
		a0, b0 = a0+u*qs[t], b0+v*qs[t]
		a1, b1 = a1+u*qs[Width+t], b1+v*qs[Width+t]
	}
	*dots = [2][3]float64{{a0, a1}, {b0, b1}}
	return 2
}

// dotThreeRows is the largest tile whose sums stay in registers.
func dotThreeRows(dots *[2][3]float64, p0, p1 *laneArray, q []float64) int {
	var a0, a1, a2, b0, b1, b2 float64
	qs := (*[3 * Width]float64)(q)
	_, _ = p0[0], p1[0]
	for t := range Width {
		u, v := p0[t], p1[t]
		a0, b0 = a0+u*qs[t], b0+v*qs[t]
		a1, b1 = a1+u*qs[Width+t], b1+v*qs[Width+t]
		a2, b2 = a2+u*qs[2*Width+t], b2+v*qs[2*Width+t]
	}
	*dots = [2][3]float64{{a0, a1, a2}, {b0, b1, b2}}
	return 3
}
