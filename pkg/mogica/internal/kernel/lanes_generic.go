package kernel

import "math"

// lane is one row of a block. Its fixed length spares the loops their bounds checks.
type lane = [Width]float64

func lanePlus(dst, a, b []float64, step int) {
	for i, j := 0, 0; i < len(dst); i, j = i+Width, j+step {
		d, x, y := (*lane)(dst[i:]), (*lane)(a[i:]), (*lane)(b[j:])
		for t := range d {
			d[t] = x[t] + y[t]
		}
	}
}

func laneMinus(dst, a, b []float64, step int) {
	for i, j := 0, 0; i < len(dst); i, j = i+Width, j+step {
		d, x, y := (*lane)(dst[i:]), (*lane)(a[i:]), (*lane)(b[j:])
		for t := range d {
			d[t] = x[t] - y[t]
		}
	}
}

func laneTimes(dst, a, b []float64, step int) {
	for i, j := 0, 0; i < len(dst); i, j = i+Width, j+step {
		d, x, y := (*lane)(dst[i:]), (*lane)(a[i:]), (*lane)(b[j:])
		for t := range d {
			d[t] = x[t] * y[t]
		}
	}
}

func laneOver(dst, a, b []float64, step int) {
	for i, j := 0, 0; i < len(dst); i, j = i+Width, j+step {
		d, x, y := (*lane)(dst[i:]), (*lane)(a[i:]), (*lane)(b[j:])
		for t := range d {
			d[t] = x[t] / y[t]
		}
	}
}

func laneAddTimes(dst, a, b []float64, step int) {
	for i, j := 0, 0; i < len(dst); i, j = i+Width, j+step {
		d, x, y := (*lane)(dst[i:]), (*lane)(a[i:]), (*lane)(b[j:])
		for t := range d {
			d[t] += x[t] * y[t]
		}
	}
}

func laneSubTimes(dst, a, b []float64, step int) {
	for i, j := 0, 0; i < len(dst); i, j = i+Width, j+step {
		d, x, y := (*lane)(dst[i:]), (*lane)(a[i:]), (*lane)(b[j:])
		for t := range d {
			d[t] -= x[t] * y[t]
		}
	}
}

func laneAffine(dst, a []float64, scale, shift float64) {
	for i, v := range a[:len(dst)] {
		dst[i] = scale*v + shift
	}
}

func laneClamp(dst, a []float64, lo, hi float64) {
	for i, v := range a[:len(dst)] {
		if v < lo {
			v = lo
		} else if v > hi {
			v = hi
		}
		dst[i] = v
	}
}

func laneSqrt(dst, a []float64) {
	for i, v := range a[:len(dst)] {
		dst[i] = math.Sqrt(v)
	}
}

func laneSumAbs(dst, x []float64) {
	d := (*lane)(dst)
	clear(d[:])
	for i := 0; i < len(x); i += Width {
		for t, v := range (*lane)(x[i:]) {
			d[t] += math.Abs(v)
		}
	}
}

func laneKeepLeast(dst, a []float64) {
	// Masks instead of branches, which would be mispredicted half the time.
	var masks [Width]uint64
	for t := 0; t < Width && len(dst) > 0; t++ {
		var less uint64
		if a[t] < dst[t] {
			less = 1
		}
		masks[t] = -less
	}
	for i := 0; i < len(dst); i += Width {
		d, x := (*lane)(dst[i:]), (*lane)(a[i:])
		for t := range d {
			d[t] = math.Float64frombits(math.Float64bits(x[t])&masks[t] | math.Float64bits(d[t])&^masks[t])
		}
	}
}
