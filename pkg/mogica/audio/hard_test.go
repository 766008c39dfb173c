package audio

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/pkg/mogica/internal/fit"
	"github.com/mogica/mogica/pkg/mogica/internal/synth"
)

// edited returns an N×m matrix of f(t, j).
func edited(x *mat.Dense, m int, f func(t, j int) float64) *mat.Dense {
	out := mat.NewDense(x.RawMatrix().Rows, m, nil)
	out.Apply(func(t, j int, _ float64) float64 { return f(t, j) }, out)
	return out
}

func TestAwkwardRecordingsSeparateAsWell(t *testing.T) {
	s, _, x := trio(50000)
	clean := meanSDR(s, must(Separate(t.Context(), x, Options{Sources: 3})))
	for name, awkward := range map[string]mat.Matrix{
		"tiny units":       edited(x, 2, func(t, j int) float64 { return 1e-200 * x.At(t, j) }),
		"huge units":       edited(x, 2, func(t, j int) float64 { return 1e200 * x.At(t, j) }),
		"16-bit integers":  rounded(x),
		"offset":           edited(x, 2, func(t, j int) float64 { return x.At(t, j) + 0.5*float64(j) }),
		"copied channel":   edited(x, 3, func(t, j int) float64 { return x.At(t, j%2) }),
		"constant channel": edited(x, 3, func(t, j int) float64 { return []float64{x.At(t, 0), x.At(t, 1), 5}[j] }),
		"transposed store": mat.DenseCopyOf(x.T()).T(),
	} {
		got := must(Separate(t.Context(), awkward, Options{Sources: 3}))
		got.Scale(1/mat.Max(got), got)
		if sdr := meanSDR(s, got); !(sdr > clean-0.5) {
			t.Errorf("%s: %.1f dB, and %.1f dB without", name, sdr, clean)
		}
	}
}

func TestSilenceAndClicksDoNotCaptureTheFit(t *testing.T) {
	s, a := speakers(0, 150000, 1, 2, 3, 4), panned(10, 35, 55, 80)
	x := synth.Mix(s, a)
	const from = 90000
	before := func(filler func(t, j int) float64) *mat.Dense {
		return edited(x, 2, func(t, j int) float64 {
			if t < from {
				return filler(t, j)
			}
			return x.At(t, j)
		})
	}
	silent, click := before(func(_, _ int) float64 { return 0 }), mat.DenseCopyOf(x)
	click.Set(5000, 1, 1000)
	for name, awkward := range map[string]*mat.Dense{
		"silence": silent, "click": click,
		"constant stretch": before(func(_, j int) float64 { return 0.1 * float64(1-2*j) }),
		"late voices":      before(func(t, j int) float64 { return a.At(j, 0) * s.At(t, 0) }),
	} {
		t.Run(name, func(t *testing.T) { wantDirections(t, a, must(Fit(t.Context(), awkward, Options{Sources: 4}))) })
	}
	got := must(must(NewSeparator(a, 0)).Separate(t.Context(), silent))
	if loudest := mat.Norm(got.Slice(0, from-1024, 0, 4), math.Inf(1)); loudest != 0 {
		t.Errorf("silence separates into sources as loud as %g", loudest)
	}
}

// rounded returns x as a 16-bit file would hold voices of unit variance.
func rounded(x *mat.Dense) *mat.Dense {
	return edited(x, x.RawMatrix().Cols, func(t, j int) float64 { return math.Round(1000 * x.At(t, j)) })
}

func TestRoundingInSpareChannelsIsNotAVoice(t *testing.T) {
	for _, a := range []*mat.Dense{
		panned(30),
		mat.NewDense(3, 2, []float64{1, 0.5, 0.4, 1, 0.7, -0.7}),
		mat.NewDense(4, 2, []float64{1, 0.5, 0.4, 1, 0.7, -0.7, 0.3, 0.2}),
		mat.NewDense(3, 2, []float64{1, 0.005, 0.4, 0.01, 0.7, -0.007}), // one voice 40 dB down
	} {
		m, d := a.Dims()
		s := speakers(16000, 50000, []int{0, 1}[:d]...)
		got := must(Separate(t.Context(), rounded(synth.Mix(s, a)), Options{}))
		if _, found := got.Dims(); found != d {
			t.Errorf("%d voices in %d channels are counted as %d", d, m, found)
		} else if sdr := meanSDR(s, got); !(sdr > 30) {
			t.Errorf("%d voices in %d channels: %.1f dB", d, m, sdr)
		}
	}
}

func TestRoundingThatFollowsTheSignalIsNotAVoice(t *testing.T) {
	voice := voices().Slice(16000, 66000, 0, 1).(*mat.Dense)
	x := edited(voice, 2, func(t, j int) float64 { return math.Round(32768 * voice.At(t, 0) / float64(1+j)) })
	if _, found := must(Fit(t.Context(), x, Options{})).Mixing().Dims(); found != 1 {
		t.Errorf("one voice is counted as %d", found)
	}
}

func TestBadInputIsNamed(t *testing.T) {
	_, a, x := trio(20000)
	spoilt := mat.DenseCopyOf(x)
	spoilt.Set(123, 1, math.NaN())
	separate := func(x mat.Matrix, o Options) error { _, err := Separate(t.Context(), x, o); return err }
	build := func(a mat.Matrix) error { _, err := NewSeparator(a, 0); return err }
	apply := func(x mat.Matrix) error { _, err := must(NewSeparator(a, 0)).Separate(t.Context(), x); return err }
	three := Options{Sources: 3}
	for _, c := range []struct {
		want string
		err  error
	}{
		{"row 123, column 1", separate(spoilt, three)},
		{"row 123, column 1", apply(spoilt)},
		{"transpose", separate(x.T(), three)},
		{"transpose", apply(x.T())},
		{"3 columns", apply(mat.NewDense(9, 3, nil))},
		{"the data", separate(nil, three)},
		{"the data", separate(&mat.Dense{}, three)},
		{"the data", apply(nil)},
		{"at least 4096", separate(x.Slice(0, 100, 0, 2), three)},
		{"silent", separate(mat.NewDense(9000, 2, nil), three)},
		{"silent", separate(edited(x, 2, func(_, j int) float64 { return float64(j) + 0.3 }), three)},
		{"mono", separate(x.ColView(0), three)},
		{"mono", separate(edited(x, 2, func(t, j int) float64 { return x.At(t, 0) * float64(1+j) }), three)},
		{"mono", separate(rounded(synth.Mix(speakers(16000, 20000, 0), panned(30))), three)},
		{"not sparse", separate(synth.Sources(fit.Rand(5, 0), 50000, 2, synth.Uniform), three)},
		{"so large", separate(edited(x, 2, func(t, j int) float64 { return 1e307 * x.At(t, j) }), three)},
		{"number of sources", separate(x, Options{Sources: -1})},
		{"number of sources", separate(x, Options{Sources: 33})},
		{"sample rate", separate(x, Options{Rate: math.NaN()})},
		{"sample rate", separate(x, Options{Rate: 44.1})},
		{"column 1", build(mat.NewDense(2, 2, []float64{1, 0, 1, 0}))},
		{"one direction", build(panned(30, 30))},
	} {
		if c.err == nil || !strings.Contains(c.err.Error(), c.want) {
			t.Errorf("error %q does not mention %q", c.err, c.want)
		}
	}
}

func TestCancelled(t *testing.T) {
	_, a, x := trio(20000)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, fitting := Fit(ctx, x, Options{})
	_, separating := must(NewSeparator(a, 0)).Separate(ctx, x)
	_, inverting := must(NewSeparator(panned(0, 40), 0)).Separate(ctx, x)
	for _, err := range []error{fitting, separating, inverting} {
		if !errors.Is(err, context.Canceled) {
			t.Errorf("error %v", err)
		}
	}
}

func TestAnEmptySeparatorGivesErrors(t *testing.T) {
	s, x := new(Separator), mat.NewDense(10, 2, nil)
	_, separate := s.Separate(t.Context(), x)
	_, baseline := s.MinimumL1(t.Context(), x)
	stream := s.Stream(t.Context(), func(yield func(mat.Matrix, error) bool) { yield(x, nil) }, func(*mat.Dense) error { return nil })
	for _, text := range []string{fmt.Sprint(separate), fmt.Sprint(baseline), fmt.Sprint(stream), s.String()} {
		if !strings.Contains(text, "empty") {
			t.Errorf("an empty separator says %q", text)
		}
	}
}
