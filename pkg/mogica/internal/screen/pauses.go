package screen

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mogica/mogica/pkg/mogica/internal/kernel"
	"github.com/mogica/mogica/pkg/mogica/internal/whiten"
)

// A row of loud hiss looks like a row of signal, but a stretch of them does not:
// in a pause the channels are quieter, Gaussian, and unrelated to each other.

const (
	// window is the length of the stretches among which the first pause is sought.
	window = 128
	// switchCost is the evidence, in nats, that it takes to begin or end a pause.
	switchCost = 12
)

// pauses returns the rows of the stretches that hold only the sensors' noise.
func (r Result) pauses(deviations []float64) []int {
	if r.Frame.Rank < r.Rows.M || r.Rows.M < 2 || r.Rows.N < 4*window {
		return nil
	}
	var found []int
	// The first window may straddle the edge of a pause, so its shape says little.
	rows := r.quietest(deviations)
	noise, ok := sensorNoise(rows, deviations)
	for round := 0; ok && round < 2; round++ {
		found = slices.DeleteFunc(stretches(r.evidence(noise)), func(t int) bool { return r.Rows.Weight(t) == 0 })
		rows = r.Rows.Only(found)
		noise, ok = sensorNoise(rows, deviations)
	}
	if !ok || !gaussian(rows, noise) {
		return nil
	}
	return found
}

// quietest returns the window, of some from all over the data, that stays nearest the mean.
func (r Result) quietest(deviations []float64) kernel.Rows {
	const most = 48
	windows := min(r.Rows.N/window, most)
	best, least, scales := 0, math.Inf(1), slices.Repeat([]float64{1}, r.Rows.M)
	floats.Div(scales, deviations)
	for k := range windows {
		var power, weight float64
		lo := k * (r.Rows.N - window) / (windows - 1)
		for t := lo; t < lo+window; t += 4 {
			var square float64
			for j, v := range r.Rows.Row(t) {
				u := (v - r.Frame.Mean[j]) * scales[j]
				square += u * u
			}
			w := r.Rows.Weight(t)
			power, weight = power+w*square, weight+w
		}
		if power < least*weight {
			best, least = lo, power/weight
		}
	}
	return r.Rows.Slice(best, best+window)
}

// sensorNoise describes some rows, and reports whether their channels are quiet and unrelated.
func sensorNoise(rows kernel.Rows, deviations []float64) (ball, bool) {
	n := kernel.View(rows, nil, nil).Count()
	if !(n >= window/2) {
		return ball{}, false
	}
	mean, cov, err := whiten.Moments(rows)
	if err != nil {
		return ball{}, false
	}
	m, noise := float64(rows.M), ball{mean, make([]float64, rows.M)}
	var power, related float64
	for j, deviation := range deviations {
		noise.scales[j] = math.Sqrt(cov.At(j, j))
		power += cov.At(j, j) / (deviation * deviation * m)
		for k, scale := range noise.scales[:j] {
			correlation := cov.At(j, k) / scale / noise.scales[j]
			related += correlation * correlation
		}
	}
	// This test, like the next, allows for a slight departure and four standard errors.
	pairs := m * (m - 1) / 2
	return noise, power < 0.85 && related < 0.002*pairs+(pairs+4*math.Sqrt(2*pairs))/n
}

// gaussian reports whether every channel of the rows has the kurtosis of the noise that describes them.
func gaussian(rows kernel.Rows, noise ball) bool {
	data := kernel.View(rows, nil, nil)
	fourth := make([]float64, rows.M)
	for t := range rows.N {
		for j, v := range rows.Row(t) {
			u := (v - noise.centre[j]) / noise.scales[j]
			fourth[j] += rows.Weight(t) * u * u * u * u
		}
	}
	floats.Scale(1/data.TotalWeight(), fourth)
	return max(floats.Max(fourth)-3, 3-floats.Min(fourth)) < 0.2+4*math.Sqrt(24/data.Count())
}

// evidence returns, for each row, the logarithm of how much more likely it is
// under the noise than under a Gaussian of all the data.
func (r Result) evidence(noise ball) []float64 {
	evidence, offset := make([]float64, r.Rows.N), -r.Frame.LogJacobian
	for _, scale := range noise.scales {
		offset -= math.Log(scale)
	}
	r.Frame.View(r.Rows).EachSquare(func(b kernel.Block, squares []float64) {
		for i, square := range squares[:b.N] {
			if b.Weights[i] > 0 {
				own, _ := noise.square(r.Rows.Row(b.Start + i))
				evidence[b.Start+i] = offset + (square-own)/2
			}
		}
	})
	return evidence
}

// stretches returns the rows that give the most evidence in all, after paying
// switchCost for each change between those taken and those left. It is Viterbi's
// algorithm for two states, and spoils the evidence.
func stretches(evidence []float64) []int {
	var lead float64 // of the best path that takes the row over the best that leaves it
	for t, e := range evidence {
		lead = e + max(-switchCost, min(lead, switchCost))
		evidence[t] = lead
	}
	var rows []int
	taken := lead > 0
	for t := len(evidence) - 1; t >= 0; t-- {
		if math.Abs(evidence[t]) > switchCost {
			taken = evidence[t] > 0
		}
		if taken {
			rows = append(rows, t)
		}
	}
	slices.Reverse(rows)
	return rows
}
