package robustness

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
)

type filler = func(rng *rand.Rand, i int, s []float64)

func laplace(rng *rand.Rand) float64 { return rng.ExpFloat64() - rng.ExpFloat64() }

func sparse(rng *rand.Rand) float64 {
	if rng.Float64() < 0.8 {
		return 0.1 * rng.NormFloat64()
	}
	return rng.NormFloat64()
}

func sign(rng *rand.Rand) float64 { return float64(2*rng.IntN(2) - 1) }

func independent(draw func(*rand.Rand) float64) filler {
	return func(rng *rand.Rand, _ int, s []float64) {
		for t := range s {
			s[t] = draw(rng)
		}
	}
}

func inTurn(kinds ...filler) filler {
	return func(rng *rand.Rand, i int, s []float64) { kinds[i%len(kinds)](rng, i, s) }
}

// levels draws from two to four levels a unit apart, blurred by spread.
func levels(spread float64) filler {
	return func(rng *rand.Rand, i int, s []float64) {
		for t := range s {
			s[t] = float64(rng.IntN(2+i%3)) + spread*rng.NormFloat64()
		}
	}
}

// spikes puts spikes of about unit height in a share of the rows, and at least
// three, over a Gaussian background.
func spikes(share, background float64) filler {
	return func(rng *rand.Rand, _ int, s []float64) {
		for t := range s {
			s[t] = background * rng.NormFloat64()
		}
		for range max(3, int(share*float64(len(s)))) {
			s[rng.IntN(len(s))] += sign(rng) * (0.7 + 0.6*rng.Float64())
		}
	}
}

// periodic gives sine, square and sawtooth waves of unrelated frequencies.
func periodic(rng *rand.Rand, i int, s []float64) {
	frequency, phase := 0.01+0.15*rng.Float64(), rng.Float64()
	for t := range s {
		_, u := math.Modf(frequency*float64(t) + phase)
		s[t] = [...]float64{math.Sin(2 * math.Pi * u), math.Round(u), u}[i%3]
	}
}

// harmonics gives the multiples of one frequency, which are uncorrelated but not independent.
func harmonics(rng *rand.Rand, i int, s []float64) {
	phase := 2 * math.Pi * rng.Float64()
	for t := range s {
		s[t] = math.Sin(0.13*float64((i+1)*t) + phase)
	}
}

// autoregressive filters the innovations with one pole, which the sources take in turn.
func autoregressive(innovation func(*rand.Rand) float64, poles ...float64) filler {
	return func(rng *rand.Rand, i int, s []float64) {
		state := 0.0
		for t := -500; t < len(s); t++ {
			state = poles[i%len(poles)]*state + innovation(rng)
			s[max(t, 0)] = state
		}
	}
}

// onAndOff is Gaussian noise that switches between loud and quiet every 30 rows or so.
func onAndOff(rng *rand.Rand, _ int, s []float64) {
	level := rng.IntN(2)
	for t := range s {
		if rng.IntN(30) == 0 {
			level = 1 - level
		}
		s[t] = [...]float64{0.1, 1}[level] * rng.NormFloat64()
	}
}

// heartbeats is a narrow peak and a broad wave, at slightly uneven intervals, over faint noise.
func heartbeats(rng *rand.Rand, _ int, s []float64) {
	period := 20 + 30*rng.Float64()
	since := period * rng.Float64()
	for t := range s {
		if since++; since > period {
			since = -0.2 * period * rng.Float64()
		}
		s[t] = math.Exp(-(since-3)*(since-3)/2) + 0.25*math.Exp(-(since-12)*(since-12)/18) + 0.02*rng.NormFloat64()
	}
}

// chirps sweeps a tone's frequency over the recording.
func chirps(rng *rand.Rand, _ int, s []float64) {
	from, to, phase := 0.05+rng.Float64(), 0.05+rng.Float64(), 2*math.Pi*rng.Float64()
	for t := range s {
		phase += from + (to-from)*float64(t)/float64(len(s))
		s[t] = math.Sin(phase)
	}
}

// resonate passes s through a pair of poles, in place.
func resonate(s []float64, radius, angle float64) {
	var last, before float64
	for t := range s {
		s[t] += 2*radius*math.Cos(angle)*last - radius*radius*before
		last, before = s[t], last
	}
}

// speech is resonant noise under a log-normal envelope.
func speech(rng *rand.Rand, i int, s []float64) {
	autoregressive((*rand.Rand).NormFloat64, 0.98)(rng, i, s)
	for t, level := range s {
		s[t] = math.Exp(0.18*level) * rng.NormFloat64()
	}
	resonate(s, 0.85, 0.3+rng.Float64())
}

// telegraph switches between two levels every 15 rows or so, with some noise.
func telegraph(rng *rand.Rand, _ int, s []float64) {
	level := sign(rng)
	for t := range s {
		if rng.IntN(15) == 0 {
			level = -level
		}
		s[t] = level + 0.15*rng.NormFloat64()
	}
}

// decays is shot noise, as in calcium imaging: jumps at random times that die away.
func decays(rng *rand.Rand, _ int, s []float64) {
	level := 0.0
	for t := range s {
		if level *= 0.9; rng.IntN(40) == 0 {
			level += 0.5 + rng.ExpFloat64()
		}
		s[t] = level + 0.05*rng.NormFloat64()
	}
}

// returns is a GARCH(1, 1) process.
func returns(rng *rand.Rand, _ int, s []float64) {
	variance := 1.0
	for t := range s {
		s[t] = math.Sqrt(variance) * rng.NormFloat64()
		variance = 0.05 + 0.2*s[t]*s[t] + 0.75*variance
	}
}

// rhythms is narrow-band Gaussian noise, in a band of its own for each source.
func rhythms(rng *rand.Rand, i int, s []float64) {
	independent((*rand.Rand).NormFloat64)(rng, i, s)
	resonate(s, 0.95, 0.2+0.25*float64(i)+0.1*rng.Float64())
}

// smoothGaussian gives every source the same resonance.
func smoothGaussian(rng *rand.Rand, i int, s []float64) {
	independent((*rand.Rand).NormFloat64)(rng, i, s)
	resonate(s, 0.9, 0.3)
}

// notes is a tone that is struck every 50 rows or so, at a new pitch, and dies away.
func notes(rng *rand.Rand, _ int, s []float64) {
	var level, pitch, phase float64
	for t := range s {
		if t == 0 || rng.IntN(50) == 0 {
			level, pitch = 0.5+rng.Float64(), 0.2+rng.Float64()
		}
		level, phase = 0.97*level, phase+pitch
		s[t] = level * math.Sin(phase)
	}
}

// breathing is a slow wave whose phase wanders.
func breathing(rng *rand.Rand, _ int, s []float64) {
	rate, phase := 0.08+0.1*rng.Float64(), 2*math.Pi*rng.Float64()
	for t := range s {
		phase += rate + 0.1*rng.NormFloat64()
		s[t] = math.Sin(phase) + 0.05*rng.NormFloat64()
	}
}

// regimes moves to a new level every 20 rows or so.
func regimes(rng *rand.Rand, _ int, s []float64) {
	level := laplace(rng)
	for t := range s {
		if rng.IntN(20) == 0 {
			level = laplace(rng)
		}
		s[t] = level + 0.2*rng.NormFloat64()
	}
}

// knocks is a resonance that impacts set ringing, as in a worn bearing.
func knocks(rng *rand.Rand, i int, s []float64) {
	spikes(0.02, 0.03)(rng, i, s)
	resonate(s, 0.9, 0.5+2*rng.Float64())
}

// queues is the waiting time at a busy server, by Lindley's recursion.
func queues(rng *rand.Rand, _ int, s []float64) {
	load, wait := 0.5+0.3*rng.Float64(), 0.0
	for t := range s {
		wait = max(0, wait+load*rng.ExpFloat64()-rng.ExpFloat64())
		s[t] = wait
	}
}

// thermostats warms and cools, at uneven rates, between two limits.
func thermostats(rng *rand.Rand, _ int, s []float64) {
	rate, level, target := 0.02+0.06*rng.Float64(), 2*rng.Float64()-1, 2.0
	for t := range s {
		if level += rate*(target-level) + 0.03*rng.NormFloat64(); math.Abs(level) > 1 {
			target = -math.Copysign(2, level)
		}
		s[t] = level
	}
}

// spindles is wave packets that come every 100 rows or so, over noise.
func spindles(rng *rand.Rand, i int, s []float64) {
	independent(func(rng *rand.Rand) float64 { return 0.15 * rng.NormFloat64() })(rng, i, s)
	for range 1 + len(s)/100 {
		centre, pitch := rng.IntN(len(s)), 0.5+0.2*rng.Float64()
		for t := max(0, centre-30); t < min(len(s), centre+30); t++ {
			u := float64(t - centre)
			s[t] += math.Exp(-u*u/200) * math.Sin(pitch*u)
		}
	}
}

// chaos is an orbit of the logistic map.
func chaos(rng *rand.Rand, _ int, s []float64) {
	growth, x := 3.88+0.11*rng.Float64(), 0.1+0.8*rng.Float64()
	for t := range s {
		x *= growth * (1 - x)
		s[t] = x
	}
}

// movingSums adds up skewed amounts over a window of 3 to 12 rows.
func movingSums(rng *rand.Rand, _ int, s []float64) {
	window := 3 + rng.IntN(10)
	for first := 1 - window; first < len(s); first++ {
		floats.AddConst(rng.ExpFloat64(), s[max(first, 0):min(first+window, len(s))])
	}
}
