package assign

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// Cheapest returns a different column for each row, such that the chosen
// entries have the least sum. The costs must be finite, with at least as many
// columns as rows.
//
// Rows join one at a time along a shortest augmenting path. Prices on rows and
// columns keep every reduced cost non-negative, so Dijkstra's method finds it.
func Cheapest(costs *mat.Dense) []int {
	rows, cols := costs.Dims()
	rowPrice, colPrice := make([]float64, rows), make([]float64, cols)
	chosen, owner := slices.Repeat([]int{-1}, rows), slices.Repeat([]int{-1}, cols)
	for newcomer := range rows {
		distance := slices.Repeat([]float64{math.Inf(1)}, cols)
		from, settled := make([]int, cols), make([]bool, cols)
		nearest, reach := -1, 0.0
		for row := newcomer; row >= 0; row = owner[nearest] {
			nearest = -1
			for j, cost := range costs.RawRowView(row) {
				if settled[j] {
					continue
				}
				if through := reach + cost - rowPrice[row] - colPrice[j]; through < distance[j] {
					distance[j], from[j] = through, row
				}
				if nearest < 0 || distance[j] < distance[nearest] {
					nearest = j
				}
			}
			settled[nearest], reach = true, distance[nearest]
		}
		rowPrice[newcomer] += reach
		for j, row := range owner {
			if settled[j] && row >= 0 {
				rowPrice[row] += reach - distance[j]
				colPrice[j] -= reach - distance[j]
			}
		}
		for j := nearest; j >= 0; {
			row := from[j]
			owner[j] = row
			chosen[row], j = j, chosen[row]
		}
	}
	return chosen
}
