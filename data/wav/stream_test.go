package wav_test

import (
	"bytes"
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/data/wav"
)

func TestCopyingInBlocksGivesTheSameFile(t *testing.T) {
	x := mat.NewDense(150001, 3, nil)
	x.Apply(func(i, j int, _ float64) float64 { return math.Sin(float64(i*(j+1)) / 50) }, x)
	var whole, copied bytes.Buffer
	if err := wav.Write(&whole, x, 8000, wav.Int16); err != nil {
		t.Fatal(err)
	}
	r, err := wav.NewReader(bytes.NewReader(whole.Bytes()), int64(whole.Len()))
	if err != nil {
		t.Fatal(err)
	}
	w, err := wav.NewWriter(&copied, r.Samples, r.Channels, r.Rate, wav.Int16)
	if err != nil {
		t.Fatal(err)
	}
	blocks := 0
	for block, err := range r.Blocks {
		if blocks++; err != nil {
			t.Fatal(err)
		}
		if err := w.Write(mat.DenseCopyOf(block)); err != nil {
			t.Fatal(err)
		}
	}
	if blocks < 2 || !bytes.Equal(copied.Bytes(), whole.Bytes()) {
		t.Errorf("%d blocks gave %d bytes that differ from the original's %d", blocks, copied.Len(), whole.Len())
	}
	if err := w.Write(mat.NewDense(1, 3, nil)); err == nil {
		t.Error("a sample was written past the end")
	}
}
