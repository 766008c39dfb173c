package screen

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mogica/mogica/pkg/mogica/internal/kernel"
)

const (
	// A repeated row holds at least this share of the weight, and this many copies.
	repeatShare, fewestCopies = 0.005, 20
	// mostRepeated bounds the number of different rows that are set aside.
	mostRepeated = 3
	probes       = 512
)

// repeated returns the copies of each of the few rows that are common among
// rows that are not. If most of the others repeat too, the data are discrete,
// and every row counts.
func repeated(rows kernel.Rows) [][]int {
	data := kernel.View(rows, nil, nil)
	count := data.Count()
	picks := data.Pick(int(min(probes, count)))
	type tally struct{ row, copies int }
	var common []tally
	seen := make(map[uint64]int, len(picks))
	for _, t := range picks {
		seen[hash(rows.Row(t))]++
	}
	if len(seen) == len(picks) {
		return nil
	}
	single := 0
	for _, t := range picks {
		switch key := hash(rows.Row(t)); seen[key] {
		case 0:
		case 1:
			single++
		default:
			common, seen[key] = append(common, tally{t, seen[key]}), 0
		}
	}
	slices.SortStableFunc(common, func(a, b tally) int { return b.copies - a.copies })
	common, others := common[:min(mostRepeated, len(common))], common[min(mostRepeated, len(common)):]
	for _, other := range others {
		single -= other.copies
	}
	if single < 10 {
		return nil
	}
	var groups [][]int
	for _, c := range common {
		// A row must stand out from those that repeat by chance, as coarsely rounded ones do.
		if len(others) > 0 && c.copies < 4*others[0].copies {
			break
		}
		copies, weight := copiesOf(rows, rows.Row(c.row))
		if share := weight / data.TotalWeight(); share >= repeatShare && share*count >= fewestCopies {
			groups = append(groups, copies)
		}
	}
	return groups
}

func hash(row []float64) uint64 {
	var h uint64
	for _, v := range row {
		h = (h ^ math.Float64bits(v+0)) * 0x9e3779b97f4a7c15 // adding 0 turns −0 into 0
		h ^= h >> 32
	}
	return h
}

// copiesOf returns the rows that equal the given one, and their total weight.
func copiesOf(rows kernel.Rows, row []float64) (copies []int, weight float64) {
	for t := range rows.N {
		if rows.Weight(t) > 0 && floats.Equal(rows.Row(t), row) {
			copies, weight = append(copies, t), weight+rows.Weight(t)
		}
	}
	return copies, weight
}
