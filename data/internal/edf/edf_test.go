package edf

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/mogica/mogica/data/dataset"
)

type testSignal struct {
	label   string
	samples int
}

// build makes a file of half-second records, in which a digital d stands for 2d + 10 µV.
func build(version, kind string, promised int, signals []testSignal, body string) string {
	text := fmt.Sprintf("%s%176s%-8d%-44s%-8d%-8g%-4d", version, "", 256*(1+len(signals)), kind, promised, 0.5, len(signals))
	for _, s := range signals {
		text += fmt.Sprintf("%-16s", s.label)
	}
	for _, field := range []string{strings.Repeat(" ", 80), "\xb5V      ", "-190    ", "210     ", "-100    ", "100     ", strings.Repeat(" ", 80)} {
		text += strings.Repeat(field, len(signals))
	}
	for _, s := range signals {
		text += fmt.Sprintf("%-8d", s.samples)
	}
	return text + strings.Repeat(" ", 32*len(signals)) + body
}

const edfVersion, bdfVersion = "0       ", "\xffBIOSEMI"

var (
	pair  = []testSignal{{"A", 2}, {"A", 2}}
	body  = "\x01\x00\x02\x00\xff\xff\xfe\xff" + "\x03\x00\x04\x00\xfd\xff\xfc\xff"
	plain = build(edfVersion, "", 2, pair, body)
	mixed = build(edfVersion, "", 2, []testSignal{{"fast", 3}, {"slow", 1}}, body)
	wide  = build(bdfVersion, "24BIT", 1, []testSignal{{"A", 2}}, "\x00\x00\x01\xff\xff\xff")
)

// annotated has two records, the second of which starts at the given time.
func annotated(kind, second string) string {
	record := func(lists string) string { return "\x01\x00" + lists + strings.Repeat("\x00", 40-len(lists)) }
	return build(edfVersion, kind, 2, []testSignal{{"A", 1}, {"EDF Annotations", 20}},
		record("+0.25\x14\x14\x00+0.5\x152\x14blink\x14眨眼\x14")+record(second+"\x14\x14"))
}

func read(file string, channels ...string) (*dataset.Set, error) {
	return Read(strings.NewReader(file), int64(len(file)), channels)
}

func TestRead(t *testing.T) {
	for _, c := range []struct {
		name, file string
		channels   []string
		want       string
	}{
		{"EDF", plain, nil, "[A A (2)] [µV µV] 4 [12 8 14 6 16 4 18 2] []"},
		{"unknown length", build(edfVersion, "", -1, pair, body+"\x00"), nil, "[A A (2)] [µV µV] 4 [12 8 14 6 16 4 18 2] []"},
		{"BDF", wide, nil, "[A] [µV] 4 [131082 8] []"},
		{"one of two rates", mixed, []string{"slow"}, "[slow] [µV] 2 [6 2] []"},
		{"no gap", annotated("EDF+D", "+0.75"), nil, "[A] [µV] 2 [12 12] []"},
		{"a gap", annotated("EDF+D", "+9.25"), nil, "[A] [µV] 0 [12 12] [0 9]"},
	} {
		s, err := read(c.file, c.channels...)
		if err != nil {
			t.Errorf("%s: %v", c.name, err)
		} else if got := fmt.Sprint(s.Names, s.Units, s.Rate, s.X.RawMatrix().Data, s.Time); got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}

func TestEventsCountFromTheFirstSample(t *testing.T) {
	s, err := read(annotated("EDF+C", "+0.75"))
	want := []dataset.Event{{Onset: 0.25, Duration: 2, Text: "blink"}, {Onset: 0.25, Duration: 2, Text: "眨眼"}}
	if err != nil || !slices.Equal(s.Events, want) {
		t.Errorf("got %v, %v", s, err)
	}
}

func TestRefusals(t *testing.T) {
	for want, file := range map[string]string{
		`6 Hz: ["fast"]; 2 Hz: ["slow"]`: mixed,
		"promises 99999999 records":      build(edfVersion, "", 99999999, pair, body),
		"promises 2 records":             plain[:len(plain)-1],
		"promises 1 records":             build(edfVersion, "", 1, pair, body),
		"promises 2 signals":             plain[:600],
		"only annotations":               build(edfVersion, "EDF+C", 1, []testSignal{{"EDF Annotations", 2}}, "+0\x14\x14"),
		"as its time":                    annotated("EDF+C", "soon"),
		"has no scale":                   strings.ReplaceAll(plain, "-100    ", "100     "),
		"not an EDF":                     "1" + plain[1:],
	} {
		if _, err := read(file); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, file := range []string{plain, mixed, wide, annotated("EDF+D", "+9")} {
		f.Add(file)
	}
	f.Fuzz(func(t *testing.T, file string) {
		if s, err := read(file); err == nil && (s.Check() != nil || len(s.X.RawMatrix().Data) > len(file)) {
			t.Fatalf("%d bytes gave %v", len(file), s)
		}
	})
}
