package screen

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/pkg/mogica/internal/block"
	"github.com/mogica/mogica/pkg/mogica/internal/linalg"
	"github.com/mogica/mogica/pkg/mogica/internal/serial"
	"github.com/mogica/mogica/pkg/mogica/internal/vec"
	"github.com/mogica/mogica/pkg/mogica/internal/whiten"
)

const (
	// window is the length of the stretches among which the first pause is sought.
	window = 64
	// switchCost is the evidence, in nats, that it takes to begin or end a pause.
	switchCost = 12
	// faint is the share of the signal's variance below which noise may have any covariance.
	faint = 3e-3
)

// pauses returns the stretches that look like the sensors' noise, and that noise. One
// row of it looks like signal, so it is a state of a hidden Markov model, fitted by
// Viterbi training.
func (s *screening) pauses(rows block.Rows) (found []int, n noise) {
	frame := s.frame(rows)
	if frame == nil || frame.Rank < max(rows.M, 2) || rows.N < 4*window || s.Dependent || cmp.Or(s.Sources, rows.M) != rows.M {
		return nil, n
	}
	n, ok := newNoise(quietest(rows, frame), frame, 0)
	for round := 0; ok && round < 2; round++ {
		found = slices.DeleteFunc(stretches(n.evidence(rows, frame)), func(t int) bool { return rows.Weight(t) == 0 })
		n, ok = newNoise(rows.Only(found), frame, float64(len(found))/float64(rows.N))
	}
	if !ok || !enough(omit(rows, found)) {
		return nil, n
	}
	return found, n
}

// quietest returns the window, of some from all over the data, that stays nearest
// the mean, as a pause does, or nearest zero, as a dropout does.
func quietest(rows block.Rows, frame *whiten.Frame) block.Rows {
	const most = 96
	windows, best, least := min(rows.N/window, most), 0, math.Inf(1)
	scales := make([]float64, rows.M)
	for j := range scales {
		scales[j] = 1 / floats.Norm(frame.Back.RawRowView(j), 2)
	}
	for k := range windows {
		var aboutMean, aboutZero, weight float64
		lo := k * (rows.N - window) / (windows - 1)
		for t := lo; t < lo+window; t += 4 {
			w := rows.Weight(t)
			for j, v := range rows.Row(t) {
				u, raw := (v-frame.Mean[j])*scales[j], v*scales[j]
				aboutMean, aboutZero = aboutMean+w*u*u, aboutZero+w*raw*raw
			}
			weight += w
		}
		if power := min(aboutMean, aboutZero); power < least*weight {
			best, least = lo, power/weight
		}
	}
	return rows.Slice(best, best+window)
}

// noise is the quiet component of a pause.
type noise struct {
	mean      []float64
	cov       *mat.SymDense
	logVolume float64 // of its channels' deviations, in the frame of all the data
}

// newNoise describes a share of the rows, and reports whether they could be noise: either faint, or quiet
// with unrelated channels, and not the signal at a lower volume, all of it but a burst, or the middle of a sorted table.
func newNoise(rows block.Rows, frame *whiten.Frame, share float64) (noise, bool) {
	if !(count(rows) >= window/2) {
		return noise{}, false
	}
	mean, cov, err := whiten.Moments(rows)
	if err != nil {
		return noise{}, false
	}
	m, pairs, n := float64(rows.M), float64(linalg.Triangle(rows.M-1)), noise{mean: mean, cov: cov}
	var power, related float64
	for j := range mean {
		power += cov.At(j, j) / floats.Dot(frame.Back.RawRowView(j), frame.Back.RawRowView(j)) / m
		n.logVolume += math.Log(cov.At(j, j)) / 2
		for k := range j {
			related += cov.At(j, k) / cov.At(j, j) * cov.At(j, k) / cov.At(k, k)
		}
	}
	volume := floats.Dot(linalg.Flat(linalg.Product(frame.Map, cov)), linalg.Flat(frame.Map)) / m
	unrelated := related < 0.002*pairs+(pairs+4*math.Sqrt(2*pairs))/count(rows) // a slight departure, and four standard errors
	if math.IsInf(n.logVolume, 0) || !(volume < faint || power < 0.85 && unrelated && share < 0.95 && !serial.Sorted(rows)) {
		return n, false
	}
	logDet, _ := mat.LogDet(frame.Map)
	n.logVolume += logDet
	// This is the log-likelihood ratio, for each row, against a scaled copy of the signal's covariance.
	return n, volume < faint || m/2*math.Log(volume)-n.logVolume > 0.02*m
}

// evidence returns, for each row, the logarithm of how much more likely it is
// under the noise than under a Gaussian of all the data.
func (n noise) evidence(rows block.Rows, frame *whiten.Frame) []float64 {
	evidence, standardise := vec.Filled(rows.N, -n.logVolume), mat.NewDense(rows.M, rows.M, nil)
	for j := range n.mean {
		standardise.Set(j, j, 1/math.Sqrt(n.cov.At(j, j)))
	}
	for i, data := range []*block.Data{frame.View(rows), block.View(rows, n.mean, standardise)} {
		data.EachSquare(func(b block.Block, squares []float64) {
			floats.AddScaled(evidence[b.Start:][:b.N], 0.5-float64(i), squares[:b.N])
		})
	}
	for _, t := range vec.Zeros(rows.Weights) {
		evidence[t] = 0
	}
	return evidence
}

// stretches returns the rows that give the most evidence in all, after paying
// switchCost for each change between those taken and those left. It is Viterbi's
// algorithm for two states, and overwrites the evidence.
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
