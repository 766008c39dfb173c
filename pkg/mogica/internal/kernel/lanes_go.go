package kernel

import "math"

func lanePlusGo(dst, a, b []float64, step int) {
	for i, j := 0, 0; i < len(dst); i, j = i+Width, j+step {
		d, x, y := (*laneArray)(dst[i:]), (*laneArray)(a[i:]), (*laneArray)(b[j:])
		for t := range d {
			d[t] = x[t] + y[t]
		}
	}
}

func laneMinusGo(dst, a, b []float64, step int) {
	for i, j := 0, 0; i < len(dst); i, j = i+Width, j+step {
		d, x, y := (*laneArray)(dst[i:]), (*laneArray)(a[i:]), (*laneArray)(b[j:])
		for t := range d {
			d[t] = x[t] - y[t]
		}
	}
}

func laneTimesGo(dst, a, b []float64, step int) {
	for i, j := 0, 0; i < len(dst); i, j = i+Width, j+step {
		d, x, y := (*laneArray)(dst[i:]), (*laneArray)(a[i:]), (*laneArray)(b[j:])
		for t := range d {
			d[t] = x[t] * y[t]
		}
	}
}

func laneOverGo(dst, a, b []float64, step int) {
	for i, j := 0, 0; i < len(dst); i, j = i+Width, j+step {
		d, x, y := (*laneArray)(dst[i:]), (*laneArray)(a[i:]), (*laneArray)(b[j:])
		for t := range d {
			d[t] = x[t] / y[t]
		}
	}
}

func laneAddTimesGo(dst, a, b []float64, step int) {
	for i, j := 0, 0; i < len(dst); i, j = i+Width, j+step {
		d, x, y := (*laneArray)(dst[i:]), (*laneArray)(a[i:]), (*laneArray)(b[j:])
		for t := range d {
			d[t] += x[t] * y[t]
		}
	}
}

func laneSubTimesGo(dst, a, b []float64, step int) {
	for i, j := 0, 0; i < len(dst); i, j = i+Width, j+step {
		d, x, y := (*laneArray)(dst[i:]), (*laneArray)(a[i:]), (*laneArray)(b[j:])
		for t := range d {
			d[t] -= x[t] * y[t]
		}
	}
}

func laneAffineGo(dst, a []float64, scale, shift float64) {
	for i, v := range a[:len(dst)] {
		dst[i] = scale*v + shift
	}
}

func laneClampGo(dst, a []float64, lo, hi float64) {
	for i, v := range a[:len(dst)] {
		if v < lo {
			v = lo
		} else if v > hi {
			v = hi
		}
		dst[i] = v
	}
}

func laneSqrtGo(dst, a []float64) {
	for i, v := range a[:len(dst)] {
		dst[i] = math.Sqrt(v)
	}
}

func laneSumAbsGo(dst, x []float64) {
	d := (*laneArray)(dst)
	clear(d[:])
	for i := 0; i < len(x); i += Width {
		for t, v := range (*laneArray)(x[i:]) {
			d[t] += math.Abs(v)
		}
	}
}

func laneKeepLeastGo(dst, a []float64) {
	// Masks instead of branches, which would be mispredicted half the time.
	var masks [Width]uint64
	for t := range Width {
		var less uint64
		if a[t] < dst[t] {
			less = 1
		}
		masks[t] = -less
	}
	for i := 0; i < len(dst); i += Width {
		d, x := (*laneArray)(dst[i:]), (*laneArray)(a[i:])
		for t := range d {
			d[t] = math.Float64frombits(math.Float64bits(x[t])&masks[t] | math.Float64bits(d[t])&^masks[t])
		}
	}
}
