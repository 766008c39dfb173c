package screen

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/mogica/mogica/pkg/mogica/internal/block"
	"github.com/mogica/mogica/pkg/mogica/internal/fit"
	"github.com/mogica/mogica/pkg/mogica/internal/synth"
)

// recording describes seeded problems. Its recorder changes a row, and says whether that must be set aside (1), kept (0), or may be either (−1).
type recording struct {
	name                    string
	rows, channels, sources int
	shape                   synth.Shape
	recorder                func(rng *rand.Rand, t int, row []float64) int
}

// check allows so many of eight problems to go wrong.
func (r recording) check(t *testing.T, allowed int) {
	var failures []string
	for seed := range uint64(8) {
		rng := fit.Rand(seed, 0)
		x := synth.Mix(synth.Sources(rng, r.rows, r.sources, r.shape), synth.Mixing(rng, r.channels, r.sources, 20))
		want := make([]int, r.rows)
		for i := 0; i < r.rows && r.recorder != nil; i++ {
			want[i] = r.recorder(rng, i, x.RawRowView(i))
		}
		kept, err := Rows(t.Context(), block.RowsOf(x), Options{Sources: r.sources})
		if err != nil {
			t.Fatal(err)
		}
		var wrong [2]int
		for i, w := range want {
			if _, aside := slices.BinarySearch(kept.SetAside, i); w >= 0 && aside != (w == 1) {
				wrong[w]++
			}
		}
		if wrong != [2]int{} {
			failures = append(failures, fmt.Sprintf("seed %d sets aside %d good rows and keeps %d faulty ones", seed, wrong[0], wrong[1]))
		}
	}
	if len(failures) > allowed {
		t.Errorf("%s: %q", r.name, failures)
	}
}

// events is 0 but for a share of the rows.
func events(share float64) synth.Shape {
	return func(rng *rand.Rand, _ int) float64 {
		return math.Floor(rng.Float64()+share) * float64(2*rng.IntN(2)-1) * (0.7 + 0.6*rng.Float64()) / math.Sqrt(share)
	}
}

func cauchy(rng *rand.Rand, _ int) float64 { return rng.NormFloat64() / rng.NormFloat64() }

// during returns the recorder that spoils the rows from lo up to hi.
func during(lo, hi int, spoil func(rng *rand.Rand, row []float64)) func(*rand.Rand, int, []float64) int {
	return func(rng *rand.Rand, t int, row []float64) int {
		if t < lo || t >= hi {
			return 0
		}
		spoil(rng, row)
		return 1
	}
}

// eachCell returns the recorder that changes every value, and spoils no row.
func eachCell(change func(t, j int, v float64) float64) func(*rand.Rand, int, []float64) int {
	return func(_ *rand.Rand, t int, row []float64) int {
		for j, v := range row {
			row[j] = change(t, j, v)
		}
		return 0
	}
}

var rounded = eachCell(func(_, _ int, v float64) float64 { return math.Round(2*v) / 2 })

// pops adds a jump that dies away to each channel in turn.
func pops(every int, height float64) func(*rand.Rand, int, []float64) int {
	return func(_ *rand.Rand, t int, row []float64) int {
		size := height * math.Pow(0.7, float64(t%every))
		switch row[t/every%len(row)] += size; {
		case size > 8:
			return 1
		case size > 0.5:
			return -1
		}
		return 0
	}
}

// drift adds a random walk to each of four channels.
func drift() func(*rand.Rand, int, []float64) int {
	var walk [4]float64
	return func(rng *rand.Rand, t int, row []float64) int {
		for j := range walk {
			walk[j] = float64(min(t, 1))*walk[j] + 0.02*rng.NormFloat64()
			row[j] += walk[j]
		}
		return 0
	}
}

func TestFaultsAreFoundWhole(t *testing.T) {
	for _, r := range []recording{
		{"pops with less variance than a source", 20000, 3, 3, synth.Uniform, pops(7000, 30)},
		{"pops in a short recording", 600, 4, 4, synth.Uniform, pops(150, 100)},
		{"a burst", 3000, 2, 2, synth.Uniform, func(rng *rand.Rand, t int, row []float64) int {
			if t/60 != 10 {
				return 0
			}
			sin, cos := math.Sincos(2 * math.Pi * rng.Float64())
			floats.AddScaled(row, 10+30*rng.Float64(), []float64{sin, cos})
			return 1
		}},
		{"a plateau", 5000, 3, 3, synth.Laplace, during(1000, 1100, func(_ *rand.Rand, row []float64) { floats.AddConst(40, row) })},
		{"slips of the decimal point", 10000, 4, 4, synth.Uniform, func(rng *rand.Rand, t int, row []float64) int {
			j := rng.IntN(len(row))
			if t%100 > 0 {
				return 0
			}
			if row[j] *= 100; math.Abs(row[j]) > 30 {
				return 1
			}
			return -1
		}},
		{"padding among rare events", 5000, 3, 3, events(0.02), func(rng *rand.Rand, t int, row []float64) int {
			floats.Add(row, []float64{600, 500, -160})
			return during(0, 500, func(_ *rand.Rand, row []float64) { clear(row) })(rng, t, row)
		}},
		{"hiss that swells", 3000, 3, 3, synth.Uniform, func(rng *rand.Rand, t int, row []float64) int {
			return during(1000, 2000, func(rng *rand.Rand, row []float64) {
				for j := range row {
					row[j] = 1e-5 * float64(t-700) * rng.NormFloat64()
				}
			})(rng, t, row)
		}},
		{"faint hum in a pause", 3000, 3, 3, synth.Uniform, during(1000, 2000, func(rng *rand.Rand, row []float64) {
			hum := rng.NormFloat64()
			for j := range row {
				row[j] = 1e-3 * (hum + rng.NormFloat64())
			}
		})},
	} {
		r.check(t, 0)
	}
}

func TestSignalsThatResembleFaultsAreKept(t *testing.T) {
	for _, r := range []recording{
		{"events in too few channels", 5000, 3, 4, func(rng *rand.Rand, t int) float64 {
			return 0.01*rng.NormFloat64() + 10*float64(t%50/49)*events(1)(rng, t)
		},
			during(100, 110, func(_ *rand.Rand, row []float64) { row[0] = 1e6 })},
		{"events of one height", 2000, 4, 4, func(rng *rand.Rand, _ int) float64 { return 30*math.Floor(rng.Float64()+0.002) + rng.NormFloat64() }, nil},
		{"rare events", 1000, 3, 3, events(0.01), nil},
		{"the rest between rounded events", 5000, 3, 3, events(0.01), func(rng *rand.Rand, t int, row []float64) int {
			if rounded(rng, t, row); floats.Norm(row, 1) > 0 {
				return -1 // events that show in one channel alone pass for its glitches
			}
			return 0
		}},
		{"coarse rounding", 3000, 3, 3, synth.Laplace, rounded},
		{"two levels, clipped", 3000, 2, 2, func(rng *rand.Rand, _ int) float64 { return float64(2*rng.IntN(2) - 1) },
			eachCell(func(_, _ int, v float64) float64 { return max(-1, min(v, 1)) })},
		{"a lower volume", 3000, 2, 2, synth.Uniform, eachCell(func(t, _ int, v float64) float64 { return v * float64(1+2*(t/1000%2)) })},
	} {
		r.check(t, 0)
	}
}

// The screen is not sure to get these right. Without the rule that each one needs, it fails at least half of the problems.
func TestAmbiguousSignalsAreUsuallyKept(t *testing.T) {
	for _, r := range []recording{
		{"Cauchy sources in too few channels", 5000, 2, 4, cauchy, nil},
		{"events in a few rounded rows", 60, 4, 4, events(0.06), rounded},
		{"events on a drift", 10000, 4, 4, events(0.01), drift()},
		{"a channel that is seldom active", 2000, 3, 3, synth.Laplace, func(rng *rand.Rand, t int, row []float64) int {
			row[2] = 300 * events(0.005)(rng, t)
			return 0
		}},
	} {
		r.check(t, 3)
	}
}

// In the middle of a sorted table one column hardly varies, so the rows there are quiet, as those of a pause are.
func TestTheMiddleOfASortedTableIsNoPause(t *testing.T) {
	const n = 5000
	for seed := range uint64(40) {
		rng, m := fit.Rand(seed, 0), 2+int(seed%2)
		x := synth.Mix(synth.Sources(rng, n, m, synth.Laplace), synth.Mixing(rng, m, m, 20))
		rows := slices.SortedFunc(slices.Chunk(x.RawMatrix().Data, m), func(a, b []float64) int { return cmp.Compare(a[0], b[0]) })
		if aside := setAside(t, block.Rows{Data: slices.Concat(rows...), N: n, M: m, Stride: m}); len(aside) > 0 {
			t.Errorf("seed %d sets aside %d rows", seed, len(aside))
		}
	}
}
