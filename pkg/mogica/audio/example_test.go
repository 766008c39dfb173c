package audio_test

import (
	"context"
	"fmt"
	"log"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/data/bundled"
	"github.com/mogica/mogica/pkg/mogica"
	"github.com/mogica/mogica/pkg/mogica/audio"
)

// stereo returns five seconds of three voices, and their mix: left, centre and right.
func stereo() (voices mat.Matrix, x *mat.Dense) {
	voices, x = bundled.Voices().X.Slice(0, 80000, 0, 3), &mat.Dense{}
	x.Mul(voices, mat.NewDense(3, 2, []float64{0.96, 0.28, 0.71, 0.71, 0.28, 0.96}))
	return voices, x
}

func ExampleSeparate() {
	voices, x := stereo()
	sources, err := audio.Separate(context.Background(), x, audio.Options{Sources: 3, Rate: 16000})
	if err != nil {
		log.Fatal(err)
	}
	ratios, err := mogica.SDR(voices, sources)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(sources.Dims())
	fmt.Println("every voice above 10 dB:", floats.Min(ratios) > 10)
	// Output:
	// 80000 3
	// every voice above 10 dB: true
}

// A long recording is read twice: once to find the voices, and once to separate them.
func ExampleSeparator_Stream() {
	_, x := stereo()
	seconds := func(yield func(mat.Matrix, error) bool) {
		for t := 0; t < 80000; t += 16000 {
			if !yield(x.Slice(t, t+16000, 0, 2), nil) {
				return
			}
		}
	}
	ctx := context.Background()
	separator, err := audio.FitStream(ctx, seconds, audio.Options{Rate: 16000})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.1f\n", mat.Formatted(separator.Mixing()))

	written := 0
	err = separator.Stream(ctx, seconds, func(sources *mat.Dense) error {
		written += sources.RawMatrix().Rows
		return nil
	})
	fmt.Println(written, err)
	// Output:
	// ⎡1.0  0.7  0.3⎤
	// ⎣0.3  0.7  1.0⎦
	// 80000 <nil>
}

// With a known mixing matrix, there is nothing to fit.
func ExampleNewSeparator() {
	separator, err := audio.NewSeparator(mat.NewDense(2, 3, []float64{1, 3, 0, 0, 4, 1}), 44100)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(separator)
	// Output:
	// 3 sources in 2 channels, with the mixing matrix
	// ⎡1.000  0.600  0.000⎤
	// ⎣0.000  0.800  1.000⎦
}
