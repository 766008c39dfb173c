package kernel

import "math"

func lanePlusGo(dst, a, b []float64, step int) {
	for i, j := 0, 0; i < len(dst); i, j = i+Width, j+step {
		d, x, y := (*laneArray)(dst[i:]), (*laneArray)(a[i:]), (*laneArray)(b[j:])
		for t := 0; t <= Width-4; t += 4 {
			d[t] = x[t] + y[t]
			d[t+1] = x[t+1] + y[t+1]
			d[t+2] = x[t+2] + y[t+2]
			d[t+3] = x[t+3] + y[t+3]
		}
	}
}

func laneMinusGo(dst, a, b []float64, step int) {
	for i, j := 0, 0; i < len(dst); i, j = i+Width, j+step {
		d, x, y := (*laneArray)(dst[i:]), (*laneArray)(a[i:]), (*laneArray)(b[j:])
		for t := 0; t <= Width-4; t += 4 {
			d[t] = x[t] - y[t]
			d[t+1] = x[t+1] - y[t+1]
			d[t+2] = x[t+2] - y[t+2]
			d[t+3] = x[t+3] - y[t+3]
		}
	}
}

func laneTimesGo(dst, a, b []float64, step int) {
	for i, j := 0, 0; i < len(dst); i, j = i+Width, j+step {
		d, x, y := (*laneArray)(dst[i:]), (*laneArray)(a[i:]), (*laneArray)(b[j:])
		for t := 0; t <= Width-4; t += 4 {
			d[t] = x[t] * y[t]
			d[t+1] = x[t+1] * y[t+1]
			d[t+2] = x[t+2] * y[t+2]
			d[t+3] = x[t+3] * y[t+3]
		}
	}
}

func laneOverGo(dst, a, b []float64, step int) {
	for i, j := 0, 0; i < len(dst); i, j = i+Width, j+step {
		d, x, y := (*laneArray)(dst[i:]), (*laneArray)(a[i:]), (*laneArray)(b[j:])
		for t := 0; t <= Width-4; t += 4 {
			d[t] = x[t] / y[t]
			d[t+1] = x[t+1] / y[t+1]
			d[t+2] = x[t+2] / y[t+2]
			d[t+3] = x[t+3] / y[t+3]
		}
	}
}

func laneAddTimesGo(dst, a, b []float64, step int) {
	for i, j := 0, 0; i < len(dst); i, j = i+Width, j+step {
		d, x, y := (*laneArray)(dst[i:]), (*laneArray)(a[i:]), (*laneArray)(b[j:])
		for t := 0; t <= Width-4; t += 4 {
			d[t] += x[t] * y[t]
			d[t+1] += x[t+1] * y[t+1]
			d[t+2] += x[t+2] * y[t+2]
			d[t+3] += x[t+3] * y[t+3]
		}
	}
}

func laneSubTimesGo(dst, a, b []float64, step int) {
	for i, j := 0, 0; i < len(dst); i, j = i+Width, j+step {
		d, x, y := (*laneArray)(dst[i:]), (*laneArray)(a[i:]), (*laneArray)(b[j:])
		for t := 0; t <= Width-4; t += 4 {
			d[t] -= x[t] * y[t]
			d[t+1] -= x[t+1] * y[t+1]
			d[t+2] -= x[t+2] * y[t+2]
			d[t+3] -= x[t+3] * y[t+3]
		}
	}
}

func laneAffineGo(dst, a []float64, scale, shift float64) {
	for i := 0; i < len(dst); i += Width {
		d, x := (*laneArray)(dst[i:]), (*laneArray)(a[i:])
		for t := 0; t <= Width-4; t += 4 {
			d[t], d[t+1] = scale*x[t]+shift, scale*x[t+1]+shift
			d[t+2], d[t+3] = scale*x[t+2]+shift, scale*x[t+3]+shift
		}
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
	for t := 0; t <= Width-4; t += 4 {
		var s0, s1, s2, s3 float64
		for i := t; i+4 <= len(x); i += Width {
			v := x[i : i+4 : i+4]
			s0, s1, s2, s3 = s0+math.Abs(v[0]), s1+math.Abs(v[1]), s2+math.Abs(v[2]), s3+math.Abs(v[3])
		}
		d[t], d[t+1], d[t+2], d[t+3] = s0, s1, s2, s3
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
