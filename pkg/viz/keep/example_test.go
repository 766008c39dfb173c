package keep_test

import (
	"fmt"

	"github.com/mogica/mogica/pkg/viz/keep"
)

func squares(n int) []int {
	return keep.Value(func() []int {
		fmt.Println("computing", n)
		var all []int
		for i := range n {
			all = append(all, i*i)
		}
		return all
	}, n)
}

func ExampleValue() {
	fmt.Println(squares(3))
	fmt.Println(squares(3)) // as a later cell would
	fmt.Println(squares(4))
	// Output:
	// computing 3
	// [0 1 4]
	// [0 1 4]
	// computing 4
	// [0 1 4 9]
}
