package dataset_test

import (
	"fmt"
	"log"

	"github.com/mogica/mogica/data/bundled"
	"github.com/mogica/mogica/data/dataset"
)

// Filter before cutting, so that the filter's edges fall outside the span.
func ExampleSet() {
	set, err := bundled.EEG1().Select("Fp1", "Cz", "Oz")
	if err != nil {
		log.Fatal(err)
	}
	if set, err = set.BandPass(1, 40); err != nil {
		log.Fatal(err)
	}
	if set, err = set.Span(10, 20); err != nil {
		log.Fatal(err)
	}
	fmt.Println(set.X.Dims())
	fmt.Println(set.Times()[:2], set.Frame().Names())
	// Output:
	// 1600 3
	// [10 10.00625] [time Fp1 Cz Oz]
}

func ExampleGuardText() {
	fmt.Println(dataset.GuardText("=1+1"), dataset.GuardText("-2.5"), dataset.GuardText("Fp1"))
	// Output: '=1+1 -2.5 Fp1
}
