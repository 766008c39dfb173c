package audio

import (
	"errors"
	"runtime"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
)

// inBlocks yields x, the given number of times, in blocks of at most size rows.
func inBlocks(x *mat.Dense, size, times int) Blocks {
	return func(yield func(mat.Matrix, error) bool) {
		n, m := x.Dims()
		for range times {
			for lo := 0; lo < n; lo += size {
				if !yield(x.Slice(lo, min(lo+size, n), 0, m), nil) {
					return
				}
			}
		}
	}
}

// A low rate makes segments short, so that a few seconds span several stretches.
var lowRate = Options{Sources: 3, Rate: 2000}

func TestBlocksAndCoresDoNotChangeTheBits(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	_, _, x := trio(70001)
	want := must(Separate(t.Context(), x, lowRate)).RawMatrix().Data
	for cores, size := range map[int]int{1: 1, 3: 777, 8: 50000} {
		runtime.GOMAXPROCS(cores)
		var got []float64
		err := must(FitStream(t.Context(), inBlocks(x, size, 1), lowRate)).Stream(t.Context(), inBlocks(x, size, 1), func(s *mat.Dense) error {
			got = append(got, s.RawMatrix().Data...)
			return nil
		})
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("blocks of %d on %d cores give other sources (error %v)", size, cores, err)
		}
	}
}

func TestMemoryDoesNotGrowWithLength(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	_, _, x := trio(100000)
	var heaps []int64
	watched := func(yield func(mat.Matrix, error) bool) {
		for block, err := range inBlocks(x, 100000, 12) {
			var stats runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&stats)
			if heaps = append(heaps, int64(stats.HeapAlloc)); !yield(block, err) {
				return
			}
		}
	}
	separator := must(FitStream(t.Context(), watched, lowRate))
	if err := separator.Stream(t.Context(), watched, func(*mat.Dense) error { return nil }); err != nil {
		t.Fatal(err)
	}
	// Keeping the recording between these blocks would take 12.8 MB.
	if fitting, separating := heaps[11]-heaps[3], heaps[23]-heaps[15]; max(fitting, separating) > 3e6 {
		t.Errorf("the heap grew by %d bytes in the fit and %d in the separation", fitting, separating)
	}
}

func TestStreamStopsAtAnError(t *testing.T) {
	_, a, x := trio(70000)
	separator, broken, writes := must(NewSeparator(a, 2000)), errors.New("broken"), 0
	write := func(*mat.Dense) error { writes++; return broken }
	if err := separator.Stream(t.Context(), inBlocks(x, 100, 1), write); !errors.Is(err, broken) || writes != 1 {
		t.Errorf("a failed write gave %v after %d writes", err, writes)
	}
	then := func(block mat.Matrix, err error) Blocks {
		return func(yield func(mat.Matrix, error) bool) { _ = yield(x, nil) && yield(block, err) }
	}
	if _, err := FitStream(t.Context(), then(nil, broken), lowRate); !errors.Is(err, broken) {
		t.Errorf("a failed read gave %v", err)
	}
	if _, err := FitStream(t.Context(), then(mat.NewDense(5, 3, nil), nil), lowRate); err == nil || !strings.Contains(err.Error(), "sample 70000") {
		t.Errorf("a change of channels gave %v", err)
	}
}
