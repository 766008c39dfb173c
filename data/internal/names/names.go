package names

import (
	"cmp"
	"fmt"
	"slices"
)

// Distinct rewrites names in place so that none is empty or repeated. An empty
// name becomes x and its position; the second "EEG" becomes "EEG (2)".
func Distinct(names []string) {
	owner := make(map[string]int, len(names)) // the first column with each name
	for j, name := range slices.Backward(names) {
		owner[name] = j
	}
	copies := map[string]int{}
	for j, name := range names {
		base := cmp.Or(name, fmt.Sprintf("x%d", j+1))
		name = base
		for first, taken := owner[name]; taken && first != j; first, taken = owner[name] {
			copies[base]++
			name = fmt.Sprintf("%s (%d)", base, copies[base]+1)
		}
		names[j], owner[name] = name, j
	}
}

// Find returns the position in have of each wanted name.
func Find(have, wanted []string) ([]int, error) {
	found := make([]int, len(wanted))
	for k, name := range wanted {
		if found[k] = slices.Index(have, name); found[k] < 0 {
			return nil, fmt.Errorf("there is no column %q; the columns are %q", name, have[:min(len(have), 300)])
		}
		if slices.Contains(wanted[:k], name) {
			return nil, fmt.Errorf("column %q is named twice", name)
		}
	}
	return found, nil
}
