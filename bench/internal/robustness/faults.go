package robustness

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

func eachCell(change func(rng *rand.Rand, v float64) float64) func(*rand.Rand, *Recording) {
	return func(rng *rand.Rand, r *Recording) {
		r.X.Apply(func(_, _ int, v float64) float64 { return change(rng, v) }, r.X)
	}
}

// clip limits each channel to four fifths of its peak, or to three deviations if that is more.
func clip(_ *rand.Rand, r *Recording) {
	for j := range r.X.RawMatrix().Cols {
		channel := mat.Col(nil, j, r.X)
		peak := floats.Norm(channel, math.Inf(1))
		limit := max(0.8*peak, min(3, 0.9*peak))
		for t, v := range channel {
			r.X.Set(t, j, min(max(v, -limit), limit))
		}
	}
}

func offsets(rng *rand.Rand, r *Recording) {
	n, d := r.X.Dims()
	offset := make([]float64, d)
	for j := range offset {
		offset[j] = 1e5 * rng.NormFloat64()
	}
	for t := range n {
		floats.Add(r.X.RawRowView(t), offset)
	}
}

// drift adds to each channel a random walk of up to twice its amplitude.
func drift(rng *rand.Rand, r *Recording) {
	n, d := r.X.Dims()
	size, walk := 0.3+1.7*rng.Float64(), make([]float64, n)
	for j := range d {
		autoregressive((*rand.Rand).NormFloat64, 1)(rng, j, walk)
		for t, v := range standardise(walk) {
			r.X.Set(t, j, r.X.At(t, j)+size*v)
		}
	}
}

// glitches replaces up to five cells with values from a hundred to a million deviations out.
func glitches(rng *rand.Rand, r *Recording) {
	n, d := r.X.Dims()
	for range 1 + rng.IntN(min(5, n/50)) {
		r.X.Set(rng.IntN(n), rng.IntN(d), sign(rng)*math.Pow(10, 2+4*rng.Float64()))
	}
}

// railed holds one channel at the end of its range for a run of one row in a hundred.
func railed(rng *rand.Rand, r *Recording) {
	n, d := r.X.Dims()
	length := max(2, n/100)
	start, j := rng.IntN(n-length), rng.IntN(d)
	for t := range length {
		r.X.Set(start+t, j, 500)
	}
}

// dropouts writes zeros over five runs of rows, in a recording that has an offset.
func dropouts(rng *rand.Rand, r *Recording) {
	n, _ := r.X.Dims()
	r.X.Apply(func(_, j int, v float64) float64 { return v + 40*float64(j+1) }, r.X)
	length := max(1, n/200)
	for range 5 {
		start := rng.IntN(n - length)
		for t := range length {
			clear(r.X.RawRowView(start + t))
		}
	}
}

// silence replaces the first quarter of the rows with zeros, or with faint hiss.
func silence(rng *rand.Rand, r *Recording) {
	n, d := r.X.Dims()
	hiss := 0.01 * float64(rng.IntN(2))
	for t := range n / 4 {
		for j := range d {
			r.X.Set(t, j, hiss*rng.NormFloat64())
		}
	}
}

// sorted orders the rows by their first column.
func sorted(_ *rand.Rand, r *Recording) {
	rows := make([][]float64, r.X.RawMatrix().Rows)
	for t := range rows {
		rows[t] = mat.Row(nil, t, r.X)
	}
	slices.SortStableFunc(rows, func(a, b []float64) int { return cmp.Compare(a[0], b[0]) })
	for t, row := range rows {
		r.X.SetRow(t, row)
	}
}

// repeated holds each reading for four rows, as a logger that is faster than its sensor does.
func repeated(_ *rand.Rand, r *Recording) {
	for t := range r.X.RawMatrix().Rows {
		r.X.SetRow(t, r.X.RawRowView(t-t%4))
	}
}

// units keeps seven digits of channels whose units differ by up to a thousand.
func units(rng *rand.Rand, r *Recording) {
	gains := make([]float64, r.X.RawMatrix().Cols)
	for j := range gains {
		gains[j] = math.Pow(10, float64(rng.IntN(4)))
	}
	r.Mixing.Apply(func(j, _ int, v float64) float64 { return gains[j] * v }, r.Mixing)
	r.Intact.Mul(r.Sources, r.Mixing.T())
	r.X.Apply(func(_, _ int, v float64) float64 { return float64(float32(v)) }, r.Intact)
}

// lowPass smooths every channel with the same pole.
func lowPass(_ *rand.Rand, r *Recording) {
	for t := 1; t < r.X.RawMatrix().Rows; t++ {
		floats.Scale(0.4, r.X.RawRowView(t))
		floats.AddScaled(r.X.RawRowView(t), 0.6, r.X.RawRowView(t-1))
	}
}

// addToChannels adds to each channel the shape that one call of draw returns.
func addToChannels(r *Recording, draw func() func(t int) float64) {
	n, d := r.X.Dims()
	for j := range d {
		shape := draw()
		for t := range n {
			r.X.Set(t, j, r.X.At(t, j)+shape(t))
		}
	}
}

// hum adds mains pickup, of another strength and phase in each channel.
func hum(rng *rand.Rand, r *Recording) {
	addToChannels(r, func() func(int) float64 {
		size, phase := 0.3*rng.Float64(), rng.Float64()
		return func(t int) float64 { return size * math.Sin(2*math.Pi*0.195*float64(t)+phase) }
	})
}

// trend adds the settling of a sensor that is warming up.
func trend(rng *rand.Rand, r *Recording) {
	n := float64(r.X.RawMatrix().Rows)
	addToChannels(r, func() func(int) float64 {
		size, rate := 3*rng.NormFloat64(), 1+4*rng.Float64()
		return func(t int) float64 { return size * math.Exp(-rate*float64(t)/n) }
	})
}

// step shifts every channel's baseline at one row, as when two sessions are joined.
func step(rng *rand.Rand, r *Recording) {
	n := r.X.RawMatrix().Rows
	at := n/4 + rng.IntN(n/2)
	addToChannels(r, func() func(int) float64 {
		size := 1.5 * rng.NormFloat64()
		return func(t int) float64 { return size * float64(min(t/at, 1)) }
	})
}

// noisyChannel adds white noise to one channel.
func noisyChannel(rng *rand.Rand, r *Recording) {
	n, d := r.X.Dims()
	j := rng.IntN(d)
	for t := range n {
		r.X.Set(t, j, r.X.At(t, j)+0.25*rng.NormFloat64())
	}
}

// gainChange turns all the channels up threefold for the last third of the rows.
func gainChange(_ *rand.Rand, r *Recording) {
	n := r.X.RawMatrix().Rows
	for t := n - n/3; t < n; t++ {
		floats.Scale(3, r.X.RawRowView(t))
	}
}

// missingCode writes −999 in one cell of every fiftieth row or so.
func missingCode(rng *rand.Rand, r *Recording) {
	n, d := r.X.Dims()
	for range n / 50 {
		r.X.Set(rng.IntN(n), rng.IntN(d), -999)
	}
}

// pops adds three jumps of 30 to 100 deviations, each to one channel, that die away.
func pops(rng *rand.Rand, r *Recording) {
	n, d := r.X.Dims()
	for range 3 {
		j, size := rng.IntN(d), sign(rng)*(30+70*rng.Float64())
		for t := rng.IntN(n); t < n && math.Abs(size) > 0.01; t++ {
			r.X.Set(t, j, r.X.At(t, j)+size)
			size *= 0.6
		}
	}
}

// bursts adds noise of 20 deviations to all the channels, in two runs of one row in a hundred.
func bursts(rng *rand.Rand, r *Recording) {
	n, d := r.X.Dims()
	length := max(1, n/100)
	for range 2 {
		start := rng.IntN(n - length)
		run := r.X.Slice(start, start+length, 0, d).(*mat.Dense)
		run.Apply(func(_, _ int, v float64) float64 { return v + 20*rng.NormFloat64() }, run)
	}
}

// frozen repeats one reading for a tenth of the rows, as a logger that has lost its sensor does.
func frozen(rng *rand.Rand, r *Recording) {
	n := r.X.RawMatrix().Rows
	start := rng.IntN(n - n/10)
	for t := range n / 10 {
		r.X.SetRow(start+t, r.X.RawRowView(start))
	}
}

// interpolated fills five gaps, each of one row in fifty, with straight lines.
func interpolated(rng *rand.Rand, r *Recording) {
	n := r.X.RawMatrix().Rows
	length := n/50 + 1
	for range 5 {
		start := rng.IntN(n - length)
		for t := 1; t < length; t++ {
			u, row := float64(t)/float64(length), r.X.RawRowView(start+t)
			floats.ScaleTo(row, 1-u, r.X.RawRowView(start))
			floats.AddScaled(row, u, r.X.RawRowView(start+length))
		}
	}
}

// highPass couples every channel through the same capacitor.
func highPass(_ *rand.Rand, r *Recording) {
	baseline := make([]float64, r.X.RawMatrix().Cols)
	for t := range r.X.RawMatrix().Rows {
		floats.Sub(r.X.RawRowView(t), baseline)
		floats.AddScaled(baseline, 0.05, r.X.RawRowView(t))
	}
}

// sway adds a few cycles of a slow wave, as the time of day does to a sensor.
func sway(rng *rand.Rand, r *Recording) {
	rate := 2 * math.Pi * (1 + 4*rng.Float64()) / float64(r.X.RawMatrix().Rows)
	addToChannels(r, func() func(int) float64 {
		size, phase := 2*rng.Float64(), 2*math.Pi*rng.Float64()
		return func(t int) float64 { return size * math.Sin(rate*float64(t)+phase) }
	})
}

// fade lowers the gain of all the channels evenly to a half.
func fade(_ *rand.Rand, r *Recording) {
	n := r.X.RawMatrix().Rows
	for t := range n {
		floats.Scale(1-0.5*float64(t)/float64(n), r.X.RawRowView(t))
	}
}

// pinkNoise adds noise of a tenth of a deviation to each channel, with equal power at three time scales.
func pinkNoise(rng *rand.Rand, r *Recording) {
	for _, pole := range []float64{0, 0.9, 0.99} {
		addToChannels(r, func() func(int) float64 {
			noise := make([]float64, r.X.RawMatrix().Rows)
			autoregressive((*rand.Rand).NormFloat64, pole)(rng, 0, noise)
			return func(t int) float64 { return 0.1 * math.Sqrt((1-pole*pole)/3) * noise[t] }
		})
	}
}

// lostDecimal multiplies one cell of every two-hundredth row or so by a hundred.
func lostDecimal(rng *rand.Rand, r *Recording) {
	n, d := r.X.Dims()
	for range 1 + n/200 {
		r.X.RawRowView(rng.IntN(n))[rng.IntN(d)] *= 100
	}
}

// deadChannel makes one channel read zero for a twentieth of the rows.
func deadChannel(rng *rand.Rand, r *Recording) {
	n, d := r.X.Dims()
	start, j := rng.IntN(n-n/20), rng.IntN(d)
	for t := range n / 20 {
		r.X.Set(start+t, j, 0)
	}
}

// preEmphasis takes most of the last reading from each one.
func preEmphasis(_ *rand.Rand, r *Recording) {
	for t := r.X.RawMatrix().Rows - 1; t > 0; t-- {
		floats.AddScaled(r.X.RawRowView(t), -0.9, r.X.RawRowView(t-1))
	}
}

// autoRange gives each fifth of the recording a gain of 1, 2 or 5.
func autoRange(rng *rand.Rand, r *Recording) {
	n, d := r.X.Dims()
	for k := range 5 {
		part := r.X.Slice(k*n/5, (k+1)*n/5, 0, d).(*mat.Dense)
		part.Scale([...]float64{1, 2, 5}[rng.IntN(3)], part)
	}
}

// joinedTakes puts ten pieces of the recording in another order.
func joinedTakes(rng *rand.Rand, r *Recording) {
	length := r.X.RawMatrix().Rows / 10
	for to, from := range rng.Perm(10) {
		for t := range length {
			r.X.SetRow(to*length+t, r.Intact.RawRowView(from*length+t))
		}
	}
}

// dimmerBuzz adds a train of narrow pulses, of another strength in each channel.
func dimmerBuzz(rng *rand.Rand, r *Recording) {
	addToChannels(r, func() func(int) float64 {
		size := 0.4 * rng.NormFloat64()
		return func(t int) float64 { return size * math.Exp(-math.Mod(float64(t), 8.3)) }
	})
}

// sharedNoise adds the same white noise to every channel, as a poor reference does.
func sharedNoise(rng *rand.Rand, r *Recording) {
	for t := range r.X.RawMatrix().Rows {
		floats.AddConst(0.15*rng.NormFloat64(), r.X.RawRowView(t))
	}
}

// companded rounds a value to steps that grow with its size, as a μ-law codec does.
func companded(_ *rand.Rand, v float64) float64 {
	return math.Copysign(math.Expm1(math.Round(6*math.Log1p(8*math.Abs(v)))/6)/8, v)
}

// swappedLeads exchanges the first two channels for a fiftieth of the rows.
func swappedLeads(rng *rand.Rand, r *Recording) {
	n := r.X.RawMatrix().Rows
	start := rng.IntN(n - n/50)
	for t := range n / 50 {
		row := r.X.RawRowView(start + t)
		row[0], row[1] = row[1], row[0]
	}
}
