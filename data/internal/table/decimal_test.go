package table

import (
	"math"
	"math/rand/v2"
	"strconv"
	"testing"
)

// agreesWithStrconv checks whatever leadingDecimal takes of s, and reports whether it took all.
func agreesWithStrconv(t *testing.T, s string) bool {
	got, length := leadingDecimal(s, '.')
	if length == 0 {
		return false
	}
	if want, err := strconv.ParseFloat(s[:length], 64); err != nil || math.Float64bits(got) != math.Float64bits(want) {
		t.Fatalf("%q: got %v from %d bytes, want %v (%v)", s, got, length, want, err)
	}
	return length == len(s)
}

func TestLeadingDecimalGivesStrconvsBits(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	const trials = 100000
	taken := 0
	for range trials {
		v := rng.NormFloat64() * math.Pow10(rng.IntN(6)-2)
		if agreesWithStrconv(t, strconv.FormatFloat(v, 'g', -1, 64)) {
			taken++
		}
		agreesWithStrconv(t, strconv.FormatFloat(v, 'e', rng.IntN(22), 64))
		agreesWithStrconv(t, strconv.FormatFloat(v, 'f', rng.IntN(25), 64))
		// On and beside the halfway points between neighbouring floats.
		agreesWithStrconv(t, strconv.FormatUint(1<<52+rng.Uint64N(1<<52), 10)+[]string{".5", ".499", ".501"}[rng.IntN(3)])
		agreesWithStrconv(t, strconv.FormatUint(rng.Uint64()>>rng.IntN(11), 10))
	}
	if taken < trials*0.99 {
		t.Errorf("only %d of %d everyday numbers took the short way", taken, trials)
	}
}

func FuzzLeadingDecimal(f *testing.F) {
	for _, s := range []string{"-0", ".5", "5.", "-", "1e-22", "1.5E+01", "9007199254740993", "0.00018446744073709551616", "1e+"} {
		f.Add(s)
	}
	f.Fuzz(func(t *testing.T, s string) { agreesWithStrconv(t, s) })
}
