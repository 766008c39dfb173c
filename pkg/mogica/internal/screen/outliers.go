package screen

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mogica/mogica/pkg/mogica/internal/kernel"
)

const (
	// An outlier lies at least gap times as far out as every ordinary row.
	gap = 2.5
	// Outliers hold at most this share of the weight, or are a single row.
	outlierShare = 0.01
	// Outliers that hold less of the variance than this do no harm.
	leverage = 0.01
	// This many rows on one line may be the spikes of a rare source.
	spikes = 3
)

// farRow is a row with its squared length.
type farRow struct {
	t      int
	square float64
}

// outliers returns the few samples of whitened data that lie beyond a wide gap,
// and those among them that do not lie along a line with others.
func outliers(data *kernel.Data) (all, stray []int) {
	count := data.Count()
	unit := count / data.TotalWeight()
	far, ordinary := farRows(data, max(min(100, count/2), 12*float64(data.Dim())))
	var isolated int
	var copies, variance, next float64
	for i, row := range far {
		copies, variance = copies+unit*data.Weight(row.t), variance+unit*data.Weight(row.t)*row.square
		if i > 0 && copies > outlierShare*count {
			break
		}
		after := ordinary
		if i+1 < len(far) {
			after = far[i+1].square
		}
		if row.square > gap*gap*after && variance > leverage*count {
			isolated, next = i+1, after
		}
	}
	for _, row := range far[:isolated] {
		all = append(all, row.t)
	}
	return all, strays(data, far, isolated, next)
}

// farRows returns the rows whose squared length exceeds a threshold, longest
// first, and the greatest squared length of the others.
func farRows(data *kernel.Data, threshold float64) ([]farRow, float64) {
	blocks := (data.N() + kernel.Width - 1) / kernel.Width
	found, ordinary := make([][]farRow, blocks), make([]float64, blocks)
	data.EachSquare(func(b kernel.Block, squares []float64) {
		block, most := b.Start/kernel.Width, 0.0
		for t, square := range squares {
			switch {
			case square <= most || b.Weights[t] == 0:
			case square > threshold:
				found[block] = append(found[block], farRow{b.Start + t, square})
			default:
				most = square
			}
		}
		ordinary[block] = most
	})
	far := slices.Concat(found...)
	slices.SortStableFunc(far, func(a, b farRow) int { return cmp.Compare(b.square, a.square) })
	return far, floats.Max(ordinary)
}

// strays returns those of the first n far rows that share no line through the
// origin with enough others, to within the squared length of an ordinary row.
func strays(data *kernel.Data, far []farRow, n int, ordinary float64) []int {
	const compared = 200
	if n == 0 {
		return nil
	}
	others := make([][]float64, min(len(far), compared))
	for i := range others {
		others[i] = make([]float64, data.Dim())
		data.At(others[i], far[i].t)
	}
	var rows []int
	z := make([]float64, data.Dim())
	for _, row := range far[:n] {
		data.At(z, row.t)
		aligned := 1
		for i, other := range others {
			dot := floats.Dot(z, other)
			sine2 := 1 - dot*dot/(row.square*far[i].square)
			if !slices.Equal(z, other) && sine2*math.Min(row.square, far[i].square) < ordinary {
				aligned++
			}
		}
		if aligned < spikes {
			rows = append(rows, row.t)
		}
	}
	return rows
}
