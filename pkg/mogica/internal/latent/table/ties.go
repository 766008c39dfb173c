package table

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mogica/mogica/pkg/mogica/internal/block"
	"github.com/mogica/mogica/pkg/mogica/internal/fit"
	"github.com/mogica/mogica/pkg/mogica/internal/vec"
)

// Equal values have no probability under a density, and a mixture can gain any
// likelihood from them. This file measures them: in a column, and in whole rows.

// Subsample returns a stratified sample of up to 256 rows, drawn by weight.
func (t *Table) Subsample() []int {
	n, rng := min(t.N, 256), fit.Rand(0, 0)
	list := make([]int, n)
	if t.Weights == nil {
		for i := range list {
			from, to := i*t.N/n, (i+1)*t.N/n
			list[i] = from + rng.IntN(to-from)
		}
		return list
	}
	sums := floats.CumSum(make([]float64, t.N), t.Weights)
	for i := range list {
		list[i], _ = slices.BinarySearch(sums[:t.N-1], (float64(i)+rng.Float64())/float64(n)*t.Total)
	}
	return list
}

// SortedColumn returns the values that the listed rows have in column j, in order.
func SortedColumn(rows block.Rows, list []int, j int) []float64 {
	values := make([]float64, 0, len(list))
	for _, i := range list {
		if v := rows.Row(i)[j]; !math.IsNaN(v) {
			values = append(values, v)
		}
	}
	slices.Sort(values)
	return values
}

// spacings returns the differences between successive distinct values, in order of size.
func spacings(sorted []float64) (steps []float64) {
	for i := 1; i < len(sorted); i++ {
		if step := sorted[i] - sorted[i-1]; step > 0 {
			steps = append(steps, step)
		}
	}
	slices.Sort(steps)
	return steps
}

// Repeats reports whether two of the listed rows agree in the columns from lo up to hi.
func (t *Table) Repeats(list []int, lo, hi int) bool {
	var seen [1024]uint64 // open addressing; a subsample fills a quarter of it
	for _, i := range list {
		key := vec.Hash(t.Row(i)[lo:hi]) | 1
		slot := key >> 54
		for ; seen[slot] != 0; slot = (slot + 1) % 1024 {
			if seen[slot] == key {
				return true
			}
		}
		seen[slot] = key
	}
	return false
}

// findResolutions returns, for each column, the width of the interval that a tied
// value stands for, or 0 if ties are rare.
func (t *Table) findResolutions() []float64 {
	steps, list := make([]float64, t.M), t.Subsample()
	for j := range steps {
		if t.Variance[j] == 0 || !t.Repeats(list, j, j+1) {
			continue
		}
		values := SortedColumn(t.Rows, list, j)
		for i := 0; i < t.N && (len(values) == 0 || values[0] == values[len(values)-1]); i++ {
			if v := t.Row(i)[j]; !math.IsNaN(v) { // look for the rare value of a flag
				values = append(values[:min(len(values), len(list))], v)
			}
		}
		slices.Sort(values)
		steps[j] = resolution(values)
	}
	return steps
}

// resolution is the lower quartile of the steps between distinct values, which suits rounding.
// If one value is tied among continuous ones, as by censoring, it is four times
// the shortest interval that holds half as many of the others, or a twelfth of them.
// That is about twice a group's deviation, so the tie is no sharper than the groups.
func resolution(sorted []float64) float64 {
	steps := spacings(sorted)
	if len(steps) == 0 || len(sorted) < 8 || 20*len(steps) > 19*len(sorted) {
		return 0
	}
	var tied []float64
	from, longest := 0, 0
	for i, v := range sorted {
		if i > 0 && v == sorted[i-1] {
			tied = append(tied, v)
		}
		for i+longest < len(sorted) && sorted[i+longest] == sorted[i] {
			from, longest = i, longest+1
		}
	}
	if between := spacings(tied); len(between) >= 6 {
		steps = between // only some of the values may be rounded
	}
	others, shortest := slices.Delete(sorted, from, from+longest), math.Inf(1)
	span := min(longest/2, len(others)/12)
	for i, v := range others[span:] {
		shortest = min(shortest, v-others[i])
	}
	step := steps[(len(steps)-1)/4]
	if len(steps) > 1 {
		step *= 1.3 // half of that brings a density's sum over a grid within 0.05% of 1
	}
	return max(step, 4*shortest)
}

// DistinctRow is a set of equal rows.
type DistinctRow struct {
	Rows   []int
	Weight float64
}

// Distinct returns the sets of equal rows, heaviest first.
func (t *Table) Distinct() (sets []DistinctRow) {
	index := make(map[uint64]int)
	for i := range t.N {
		key := vec.Hash(t.Row(i))
		at, known := index[key]
		if !known {
			at, index[key], sets = len(sets), len(sets), append(sets, DistinctRow{})
		}
		sets[at] = DistinctRow{append(sets[at].Rows, i), sets[at].Weight + t.Weight(i)}
	}
	slices.SortStableFunc(sets, func(a, b DistinctRow) int { return cmp.Compare(b.Weight, a.Weight) })
	return sets
}

// merge returns the rows with each set of equal ones as one weighted row, if
// they are many and that halves their number. Sums over them are the same.
func (t *Table) merge() block.Rows {
	const many = 4096
	if t.N < many || !t.Repeats(t.Subsample(), 0, t.M) {
		return t.Rows
	}
	sets := t.Distinct()
	if 2*len(sets) > t.N {
		return t.Rows
	}
	firsts, weights := make([]int, len(sets)), make([]float64, len(sets))
	for i, set := range sets {
		firsts[i], weights[i] = set.Rows[0], set.Weight
	}
	merged := Gather(t.Rows, firsts)
	merged.Weights = weights
	return merged
}

// independentRows returns the number of observations for BIC. Equal rows count
// once if they are copies, that is, far more common than the columns' own ties
// would make them by chance.
func (t *Table) independentRows() float64 {
	const farMore, irregular = 30, 16
	if t.Weights == nil && t.N > 1<<17 && !t.Repeats(t.Subsample(), 0, t.M) {
		return t.Count() // there are not enough copies to matter beside so many rows
	}
	sets, observed, chance := t.Distinct(), 0.0, 1.0
	if float64(len(sets)) >= 0.9*t.Count() {
		return t.Count()
	}
	firsts := make([]int, len(sets))
	for i, set := range sets {
		firsts[i], observed = set.Rows[0], observed+set.Weight*set.Weight
	}
	for j := 0; j < t.M && farMore*chance*t.Total*t.Total >= observed; j++ {
		weights, ties := make(map[float64]float64), 0.0
		for _, set := range sets {
			v := t.Row(set.Rows[0])[j]
			ties += set.Weight * (2*weights[v] + set.Weight)
			weights[v] += set.Weight
		}
		chance *= ties / t.Total / t.Total
		if steps := spacings(SortedColumn(t.Rows, firsts, j)); len(steps) > irregular && irregular*steps[len(steps)/50] < steps[len(steps)/2] {
			chance = 0 // the values lie on no grid
		}
	}
	if farMore*chance*t.Total*t.Total < observed {
		return float64(len(sets))
	}
	return t.Count()
}
