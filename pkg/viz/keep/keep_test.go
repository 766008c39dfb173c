package keep

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"
	"gonum.org/v1/gonum/mat"
)

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "keep")
	check(err)
	defer func() { check(os.RemoveAll(dir)) }()
	check(os.Setenv("MOGICA_KEEP", dir))
	m.Run()
}

// stamped is a model that tells when it was fitted, and so whether it was refitted.
type stamped struct{ at int64 }

func (s *stamped) MarshalJSON() ([]byte, error) { return json.Marshal(s.at) }
func (s *stamped) UnmarshalJSON(b []byte) error { return json.Unmarshal(b, &s.at) }

type options struct {
	Seed     int
	Start    mat.Matrix
	Progress func()
}

func fitStamp(_ context.Context, _ mat.Matrix, o options) (*stamped, error) {
	if o.Seed < 0 {
		return &stamped{}, errors.New("did not converge")
	}
	time.Sleep(time.Millisecond)
	return &stamped{time.Now().UnixNano()}, nil
}

func TestFitRunsOnceForEachContent(t *testing.T) {
	x := mat.NewDense(2, 2, []float64{1, 2, 4, 5})
	first := *Fit(fitStamp, x, options{})
	view := mat.NewDense(2, 3, []float64{1, 2, 3, 4, 5, 6}).Slice(0, 2, 0, 2)
	if *Fit(fitStamp, view, options{Progress: func() {}}) != first {
		t.Error("equal data was fitted again")
	}
	for name, other := range map[string]*stamped{
		"seed":      Fit(fitStamp, x, options{Seed: 1}),
		"start":     Fit(fitStamp, x, options{Start: x}),
		"transpose": Fit(fitStamp, x.T(), options{}),
		"shape":     Fit(fitStamp, mat.NewDense(1, 4, []float64{1, 2, 4, 5}), options{}),
		"last bit":  Fit(fitStamp, mat.NewDense(2, 2, []float64{1, 2, 4, math.Nextafter(5, 6)}), options{}),
	} {
		if *other == first {
			t.Errorf("stale after a change of %s", name)
		}
	}
}

type everything struct {
	time.Time
	n      int8
	z      complex128
	names  map[string][]uint
	none   []float64
	pair   [2]bool
	dense  *mat.Dense
	sym    *mat.SymDense
	models []*stamped
	err    error
}

func sample() everything {
	return everything{Time: time.Unix(5, 0).UTC(), n: -3, z: 1i, none: nil, err: nil, names: map[string][]uint{"a": {1}, "b": {}, "": nil}, pair: [2]bool{true},
		dense: mat.NewDense(1, 2, []float64{1.5e-9, math.Inf(-1)}), sym: mat.NewSymDense(2, []float64{1, 2, 2, 3}), models: []*stamped{{7}, nil}}
}

func TestResultsComeBackWhole(t *testing.T) {
	if got := Value(sample); !reflect.DeepEqual(got, sample()) {
		t.Errorf("got %#v", got)
	}
	df := Value(func() dataframe.DataFrame {
		return dataframe.New(series.Floats([]float64{1.5e-9, math.NaN()}), series.Ints([]string{"9007199254740993", "NaN"}), series.Strings([]string{"1", ""}))
	})
	got := fmt.Sprint(df.Types(), df.Col("X0").Float(), df.Col("X1").Records(), df.Col("X2").Records())
	if want := "[float int string] [1.5e-09 NaN] [9007199254740993 NaN] [1 ]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

type ring struct{ next *ring }

var global = 1

func readsGlobal() int { return global }

func TestRefusals(t *testing.T) {
	local, name := 2, "a"
	closure := func() int { return local }
	for _, c := range []struct {
		want string
		call func()
	}{
		{"variable local", func() { Value(func() int { return local }) }},
		{"variable global", func() { Value(func() int { return readsGlobal() + local }, local) }},
		{"variable local", func() { Value(func() []map[int]bool { return []map[int]bool{{local: true}} }) }},
		{"variable name", func() { Value(func() int { return len(fstest.MapFS{name: nil}) }) }},
		{"os.Args", func() { Value(func() []string { return os.Args }) }},
		{"filepath.Glob", func() { Value(func() []string { names, _ := filepath.Glob("*"); return names }) }},
		{"variable closure", func() { Value(closure) }},
		{"closure or method", func() { Value(func() int { return closure() }, closure) }},
		{"os.ReadFile", func() { Value(func() []byte { b, _ := os.ReadFile("go.mod"); return b }) }},
		{"field Start: mat.Matrix is an interface", func() { Value(func() options { return options{Start: &mat.Dense{}} }) }},
		{"is a chan", func() { Value(func() chan int { return make(chan int) }) }},
		{"refers to itself", func() { Value(func() *ring { r := &ring{}; r.next = r; return r }) }},
		{"a line of its own", func() { _ = Value(sample).n + Value(sample).n }},
		{"did not converge", func() { Fit(fitStamp, &mat.Dense{}, options{Seed: -1}) }},
	} {
		func() {
			defer func() {
				if got := fmt.Sprint(recover()); !strings.Contains(got, c.want) {
					t.Errorf("got %q, want %q", got, c.want)
				}
			}()
			c.call()
		}()
	}
}

func TestAFieldMayShareAVariablesName(t *testing.T) {
	at := int64(1)
	got := Value(func() map[int][]*stamped { return map[int][]*stamped{0: {{at: 2}}} })
	if got[0][0].at == at {
		t.Errorf("got %v", got)
	}
}

func TestListedVariablesAreKeyedByContent(t *testing.T) {
	defer func() { global = 1 }()
	for global = range 3 {
		if got := Value(readsGlobal, global); got != global {
			t.Errorf("got %d, want %d", got, global)
		}
	}
}

const cell = `package main
import "math/rand"
func result() []row { return keep.Value(func() []row { return sweep() }) }
func sweep() []row { return []row{{n: size, m: int(scale(second).twice()) + rand.Int()}} }
type row struct{ n, m int }
type scale int
func (s scale) twice() scale { return 2 * s }
const size = 10
const (
	first = iota
	second
)
var n = 3
func unrelated() int { return 4 }
func main() { result() }
`

func TestKeyFollowsTheCodeThatRuns(t *testing.T) {
	name := func(source string) string {
		k := newKey()
		k.file, k.line = filepath.Join(t.TempDir(), "main.go"), 3
		check(os.WriteFile(k.file, []byte(source), 0o600))
		check(k.addCall())
		name, err := k.name(reflect.TypeFor[int]())
		check(err)
		return name
	}
	for _, c := range []struct {
		from, to string
		matters  bool
	}{
		{"size = 10", "size = 11", true}, {"2 * s", "3 * s", true}, {"= iota", "= iota + 1", true},
		{"n, m int", "m, n int", true}, {"+ rand", "- rand", true}, {"math/rand", "math/rand/v2", true},
		{"return 4", "return 5", false}, {"{ result() }", "{ print(result()) }", false}, {"n = 3", "n = 4", false},
	} {
		if changed := name(cell) != name(strings.Replace(cell, c.from, c.to, 1)); changed != c.matters {
			t.Errorf("%q to %q: key changed = %v", c.from, c.to, changed)
		}
	}
}

func TestKeyFollowsTheLibrary(t *testing.T) {
	module := fstest.MapFS{"go.mod": {}, "pkg/a/a.go": {}, "pkg/a/a.s": {}, "data/voice.wav": {}, "pkg/a/a_test.go": {}, "README.md": {}}
	for name, file := range module {
		before, err := hashModule(module)
		check(err)
		file.Data = []byte("edited")
		after, err := hashModule(module)
		check(err)
		if want := name != "README.md" && name != "pkg/a/a_test.go"; (before != after) != want {
			t.Errorf("editing %s: hash changed = %v", name, !want)
		}
	}
}

func TestDiskIsBoundedAndChecked(t *testing.T) {
	dir := t.TempDir()
	name := func(i int) string { return fmt.Sprintf("%064d", i) + extension }
	const limit = 4 * blockSize
	check(os.WriteFile(filepath.Join(dir, "mine.keep"), make([]byte, limit), 0o600))
	for i := range 6 {
		check(store(dir, name(i), []byte("result"), limit))
		check(os.Chtimes(filepath.Join(dir, name(i)), time.Time{}, time.Unix(int64(i+1), 0)))
		load(dir, name(0))
	}
	for i, want := range []bool{true, false, false, false, true, true} {
		if _, ok := load(dir, name(i)); ok != want {
			t.Errorf("result %d kept = %v", i, ok)
		}
	}
	if _, err := os.Stat(filepath.Join(dir, "mine.keep")); err != nil {
		t.Error(err)
	}
	if store(dir, name(9), make([]byte, limit), limit) == nil {
		t.Error("kept a result larger than the limit")
	}
	check(os.Truncate(filepath.Join(dir, name(0)), 35))
	if _, ok := load(dir, name(0)); ok {
		t.Error("loaded a damaged file")
	}
}
