package robustness

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"
)

// final holds kinds that were written after all the tuning. No change to the fitters has used them.
var final = Set{
	Name: "final",
	Groups: []Group{{
		Sources: []Source{
			{Name: "censored", Fill: independent(func(rng *rand.Rand) float64 { return max(0, 0.4+rng.NormFloat64()) })},
			{Name: "floods", Fill: independent(func(rng *rand.Rand) float64 { return distuv.GumbelRight{Beta: 1, Src: rng}.Rand() })},
			{Name: "wind", Fill: wind},
			{Name: "symbols", Fill: symbols},
			{Name: "gaze", Fill: gaze},
			{Name: "spectra", Fill: spectra},
			{Name: "relaxation", Fill: relaxation, NeedsOrder: true},
			{Name: "carriers", Fill: carriers},
		},
		Faults: []Fault{
			{Name: "clock-jitter", Apply: clockJitter},
			{Name: "line-echo", Apply: lineEcho},
			{Name: "warm-up", Biases: true, Apply: warmUp},
			{Name: "backlash", Biases: true, Apply: backlash},
			{Name: "shot-noise", Biases: true, Apply: eachCell(shotNoise)},
			{Name: "calibration", Glitch: true, Apply: calibration},
			{Name: "bit-errors", Glitch: true, Apply: eachCell(bitError)},
			{Name: "loose-contact", Glitch: true, Apply: looseContact},
		},
	}},
}

// wind is the length of a velocity whose two components are autoregressive.
func wind(rng *rand.Rand, _ int, s []float64) {
	memory, east, north := 0.5+0.4*rng.Float64(), 0.0, 0.0
	for t := range s {
		east, north = memory*east+rng.NormFloat64(), memory*north+rng.NormFloat64()
		s[t] = math.Hypot(east, north)
	}
}

// symbols moves smoothly between four levels, a new one every few rows, as a modem does.
func symbols(rng *rand.Rand, _ int, s []float64) {
	period, from, to := 3+rng.IntN(6), 0.0, 0.0
	for t := range s {
		if t%period == 0 {
			from, to = to, float64(rng.IntN(4))
		}
		s[t] = from + (to-from)*(1-math.Cos(math.Pi*float64(t%period+1)/float64(period)))/2
	}
}

// gaze rests on a point, with a tremor, and jumps to another every 20 rows or so.
func gaze(rng *rand.Rand, _ int, s []float64) {
	target, position := rng.Float64(), 0.5
	for t := range s {
		if rng.IntN(20) == 0 {
			target = rng.Float64()
		}
		position += 0.6 * (target - position)
		s[t] = position + 0.01*rng.NormFloat64()
	}
}

// spectra is Lorentzian lines of uneven heights and widths, one in 60 rows.
func spectra(rng *rand.Rand, _ int, s []float64) {
	for range 2 + len(s)/60 {
		centre, height, width := rng.IntN(len(s)), rng.ExpFloat64(), 1+3*rng.Float64()
		for t := max(0, centre-200); t < min(len(s), centre+200); t++ {
			u := float64(t-centre) / width
			s[t] += height / (1 + u*u)
		}
	}
}

// relaxation is a Van der Pol oscillator that noise disturbs.
func relaxation(rng *rand.Rand, _ int, s []float64) {
	damping, step := 1+2*rng.Float64(), 0.01+0.03*rng.Float64()
	position, velocity := 4*rng.Float64()-2, 0.0
	for t := range s {
		for range 10 {
			velocity += step*(damping*(1-position*position)*velocity-position) + 0.2*math.Sqrt(step)*rng.NormFloat64()
			position += step * velocity
		}
		s[t] = position
	}
}

// carriers is a tone whose amplitude and phase wander.
func carriers(rng *rand.Rand, _ int, s []float64) {
	pitch, phase, depth := 0.3+2*rng.Float64(), 2*math.Pi*rng.Float64(), 0.0
	for t := range s {
		phase, depth = phase+pitch+0.05*rng.NormFloat64(), 0.98*depth+0.05*rng.NormFloat64()
		s[t] = (1 + depth) * math.Sin(phase)
	}
}

// clockJitter takes each row up to a third of a period early.
func clockJitter(rng *rand.Rand, r *Recording) {
	for t := 1; t < r.X.RawMatrix().Rows; t++ {
		early := rng.Float64() / 3
		floats.Scale(1-early, r.X.RawRowView(t))
		floats.AddScaled(r.X.RawRowView(t), early, r.Intact.RawRowView(t-1))
	}
}

// lineEcho adds the same reflection to every channel.
func lineEcho(rng *rand.Rand, r *Recording) {
	delay := 5 + rng.IntN(30)
	for t := delay; t < r.X.RawMatrix().Rows; t++ {
		floats.AddScaled(r.X.RawRowView(t), 0.35, r.Intact.RawRowView(t-delay))
	}
}

// warmUp starts each channel at an offset that dies away in the first tenth of the rows.
func warmUp(rng *rand.Rand, r *Recording) {
	settling := float64(r.X.RawMatrix().Rows) / 30
	addToChannels(r, func() func(int) float64 {
		offset := 2 * rng.NormFloat64()
		return func(t int) float64 { return offset * math.Exp(-float64(t)/settling) }
	})
}

// backlash moves a reading only once the value is more than a play away from it.
func backlash(_ *rand.Rand, r *Recording) {
	const play = 0.08
	for t := 1; t < r.X.RawMatrix().Rows; t++ {
		row, last := r.X.RawRowView(t), r.X.RawRowView(t-1)
		for j, v := range row {
			row[j] = min(max(last[j], v-play), v+play)
		}
	}
}

// shotNoise adds noise whose variance grows with the size of the value.
func shotNoise(rng *rand.Rand, v float64) float64 {
	return v + 0.1*math.Sqrt(math.Abs(v))*rng.NormFloat64()
}

// calibration replaces a fiftieth of the rows, at the start, by one square wave in every channel.
func calibration(_ *rand.Rand, r *Recording) {
	for t := range r.X.RawMatrix().Rows / 50 {
		row := r.X.RawRowView(t)
		clear(row)
		floats.AddConst(float64(10*(t/5%2)-5), row)
	}
}

// bitError flips one of a converter's six highest bits in one value of 500.
func bitError(rng *rand.Rand, v float64) float64 {
	if rng.IntN(500) > 0 {
		return v
	}
	return v + math.Ldexp(float64(2*rng.IntN(2)-1), rng.IntN(6))
}

// looseContact makes one channel faint and noisy in five stretches, a twentieth of the rows in all.
func looseContact(rng *rand.Rand, r *Recording) {
	n, d := r.X.Dims()
	j, length := rng.IntN(d), max(1, n/100)
	for range 5 {
		start := rng.IntN(n - length)
		for t := start; t < start+length; t++ {
			r.X.Set(t, j, 0.2*r.Intact.At(t, j)+0.5*rng.NormFloat64())
		}
	}
}
