package robustness

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/stat/distuv"
)

// tuned holds the kinds that the fitters were tuned on. Crossing them all would take
// too long, so they are in four groups.
var tuned = Set{Name: "tuned", Groups: []Group{
	{
		Sources: []Source{
			{Name: "laplace", Fill: independent(laplace)},
			{Name: "sparse", Fill: independent(sparse)},
			{Name: "heavy", Fill: independent(func(rng *rand.Rand) float64 { return distuv.StudentsT{Sigma: 1, Nu: 3, Src: rng}.Rand() })},
			{Name: "flat", Fill: independent((*rand.Rand).Float64)},
			{Name: "skewed", Fill: independent((*rand.Rand).ExpFloat64)},
			{Name: "multimodal", Fill: levels(0.2)},
			{Name: "discrete", Fill: levels(0)},
			{Name: "spikes", Fill: spikes(0.002, 1.0/30)},
			{Name: "events", Fill: spikes(0.01, 0)},
			{Name: "periodic", Fill: periodic},
			{Name: "harmonics", Fill: harmonics, NeedsOrder: true},
			{Name: "autocorrelated", Fill: autoregressive(laplace, 0.9, 0.7), NeedsOrder: true},
			{Name: "on-off", Fill: onAndOff},
			{Name: "assorted", Fill: inTurn(independent(laplace), periodic, independent((*rand.Rand).NormFloat64), onAndOff, levels(0.2), independent(sparse), independent((*rand.Rand).ExpFloat64), independent((*rand.Rand).Float64))},
			{Name: "gaussian", Fill: independent((*rand.Rand).NormFloat64), Unidentifiable: true},
			{Name: "slow-gaussian", Fill: autoregressive((*rand.Rand).NormFloat64, 0.98), Unidentifiable: true},
		},
		Faults: []Fault{
			{Name: "clean", Apply: func(*rand.Rand, *Recording) {}},
			{Name: "rounding", Biases: true, Apply: eachCell(func(_ *rand.Rand, v float64) float64 { return math.Round(2*v) / 2 })},
			{Name: "clipping", Biases: true, Apply: clip},
			{Name: "noise", Biases: true, Apply: eachCell(func(rng *rand.Rand, v float64) float64 { return v + 0.1*rng.NormFloat64() })},
			{Name: "offsets", Apply: offsets},
			{Name: "drift", Biases: true, Apply: drift},
			{Name: "glitches", Glitch: true, Apply: glitches},
			{Name: "railed", Glitch: true, Apply: railed},
			{Name: "dropouts", Glitch: true, Apply: dropouts},
			{Name: "silence", Apply: silence},
			{Name: "sorted", SpoilsOrder: true, Apply: sorted},
			{Name: "repeated", SpoilsOrder: true, Apply: repeated},
		},
	},
	{
		Sources: []Source{
			{Name: "logistic", Fill: independent(func(rng *rand.Rand) float64 { return math.Log(rng.ExpFloat64() / rng.ExpFloat64()) })},
			{Name: "lognormal", Fill: independent(func(rng *rand.Rand) float64 { return math.Exp(0.8 * rng.NormFloat64()) })},
			{Name: "counts", Fill: independent(func(rng *rand.Rand) float64 { return distuv.Poisson{Lambda: 1.5, Src: rng}.Rand() })},
			{Name: "two-groups", Fill: independent(func(rng *rand.Rand) float64 { return rng.NormFloat64() + 4*math.Floor(rng.Float64()+0.15) })},
			{Name: "heartbeats", Fill: heartbeats},
			{Name: "chirps", Fill: chirps},
			{Name: "speech", Fill: speech},
			{Name: "telegraph", Fill: telegraph},
			{Name: "decays", Fill: decays},
			{Name: "returns", Fill: returns},
			{Name: "rhythms", Fill: rhythms, NeedsOrder: true},
			{Name: "physiological", Fill: inTurn(heartbeats, rhythms, decays, speech, telegraph, chirps)},
			{Name: "smooth-gaussian", Fill: smoothGaussian, Unidentifiable: true},
		},
		Faults: []Fault{
			{Name: "units", Apply: units},
			{Name: "low-pass", Apply: lowPass},
			{Name: "hum", Biases: true, Apply: hum},
			{Name: "trend", Biases: true, Apply: trend},
			{Name: "step", Biases: true, Apply: step},
			{Name: "saturation", Biases: true, Apply: eachCell(func(_ *rand.Rand, v float64) float64 { return 4 * math.Tanh(v/4) })},
			{Name: "noisy-channel", Biases: true, Apply: noisyChannel},
			{Name: "gain-change", Apply: gainChange},
			{Name: "missing-code", Glitch: true, Apply: missingCode},
			{Name: "pops", Glitch: true, Apply: pops},
			{Name: "bursts", Glitch: true, Apply: bursts},
			{Name: "frozen", Glitch: true, Apply: frozen},
			{Name: "interpolated", Apply: interpolated},
		},
	},
	{
		Sources: []Source{
			{Name: "proportions", Fill: independent(func(rng *rand.Rand) float64 { return distuv.Beta{Alpha: 0.8, Beta: 2, Src: rng}.Rand() })},
			{Name: "rainfall", Fill: independent(func(rng *rand.Rand) float64 { return math.Floor(rng.Float64()+0.4) * rng.ExpFloat64() })},
			{Name: "notes", Fill: notes},
			{Name: "breathing", Fill: breathing},
			{Name: "regimes", Fill: regimes},
			{Name: "knocks", Fill: knocks},
		},
		Faults: []Fault{
			{Name: "high-pass", Apply: highPass},
			{Name: "sway", Biases: true, Apply: sway},
			{Name: "fade", Apply: fade},
			{Name: "pink-noise", Biases: true, Apply: pinkNoise},
			{Name: "lost-decimal", Glitch: true, Apply: lostDecimal},
			{Name: "dead-channel", Glitch: true, Apply: deadChannel},
		},
	},
	{
		Sources: []Source{
			{Name: "lifetimes", Fill: independent(func(rng *rand.Rand) float64 { return distuv.Weibull{K: 1.4, Lambda: 1, Src: rng}.Rand() })},
			{Name: "ratings", Fill: independent(func(rng *rand.Rand) float64 {
				return distuv.Binomial{N: 4, P: 0.75, Src: rng}.Rand() + 0.3*rng.Float64()
			})},
			{Name: "queues", Fill: queues},
			{Name: "thermostats", Fill: thermostats},
			{Name: "spindles", Fill: spindles},
			{Name: "chaos", Fill: chaos},
			{Name: "moving-sums", Fill: movingSums, NeedsOrder: true},
		},
		Faults: []Fault{
			{Name: "pre-emphasis", Apply: preEmphasis},
			{Name: "auto-range", Apply: autoRange},
			{Name: "joined-takes", Apply: joinedTakes},
			{Name: "dimmer-buzz", Biases: true, Apply: dimmerBuzz},
			{Name: "shared-noise", Biases: true, Apply: sharedNoise},
			{Name: "companding", Biases: true, Apply: eachCell(companded)},
			{Name: "swapped-leads", Glitch: true, Apply: swappedLeads},
		},
	},
}}
