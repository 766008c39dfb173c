// Package screen finds the rows that would capture a fit although they say
// nothing about the rest: a few gross outliers, and one row repeated many
// times, such as digital silence or padding.
package screen

import (
	"cmp"
	"context"
	"encoding/binary"
	"math"
	"slices"

	"github.com/mogica/mogica/pkg/mogica/internal/kernel"
	"github.com/mogica/mogica/pkg/mogica/internal/whiten"
)

const (
	// An outlier lies at least gap times as far out as every row that is kept.
	gap = 3.0
	// Outliers hold at most this share of the weight, or are a single row.
	outlierShare = 0.002
	// A repeated row holds at least this share of a sample of the rows, and is
	// dominance times as common as the next. Data with few levels have no such row.
	repeatShare = 0.02
	dominance   = 4.0
	sampleSize  = 2048
	// Below this many rows, nothing is far enough out or common enough to judge.
	fewestRows = 100
)

// Whiten is whiten.Data after screening. It returns the rows with those set
// aside at weight 0, their frame, and the indices of those set aside, in order.
func Whiten(rows kernel.Rows, limit int) (kernel.Rows, *whiten.Frame, []int, error) {
	frame, err := whiten.Data(rows, limit)
	if err != nil {
		return rows, nil, nil, err
	}
	rows, frame, setAside := Rows(rows, frame, limit)
	return rows, frame, setAside, nil
}

// Rows is Whiten for a caller that already has the frame of all the rows.
func Rows(rows kernel.Rows, frame *whiten.Frame, limit int) (kernel.Rows, *whiten.Frame, []int) {
	if rows.N < fewestRows {
		return rows, frame, nil
	}
	var all []int
	// A huge outlier hides a lesser one in its direction, so look again after each find.
	for found := repeated(rows); ; found = nil {
		if found == nil {
			found = outliers(frame.View(rows))
		}
		if found == nil {
			break
		}
		fewer := without(rows, found)
		next, err := whiten.Data(fewer, limit)
		if err != nil || next.Rank < frame.Rank {
			break // those rows were all that the data had in some direction
		}
		rows, frame, all = fewer, next, append(all, found...)
	}
	slices.Sort(all)
	return rows, frame, all
}

func without(rows kernel.Rows, indices []int) kernel.Rows {
	weights := make([]float64, rows.N)
	for t := range weights {
		weights[t] = rows.Weight(t)
	}
	for _, t := range indices {
		weights[t] = 0
	}
	rows.Weights = weights
	return rows
}

// repeated returns the copies of the one row that is far more common than any other.
func repeated(rows kernel.Rows) []int {
	counts := make(map[string]int)
	var key []byte
	var commonest []float64
	most, sampled := 0, min(rows.N, sampleSize)
	for i := range sampled {
		t := i * rows.N / sampled
		if rows.Weight(t) == 0 {
			continue
		}
		key = key[:0]
		for _, v := range rows.Row(t) {
			key = binary.LittleEndian.AppendUint64(key, math.Float64bits(v+0)) // adding 0 turns −0 into 0
		}
		if counts[string(key)]++; counts[string(key)] > most {
			most, commonest = counts[string(key)], rows.Row(t)
		}
	}
	rivals := 0
	for _, count := range counts {
		if float64(count)*dominance > float64(most) {
			rivals++
		}
	}
	if rivals > 1 || float64(most) < repeatShare*float64(sampled) || len(counts) < fewestRows {
		return nil
	}
	var copies []int
	for t := range rows.N {
		if rows.Weight(t) > 0 && slices.Equal(rows.Row(t), commonest) {
			copies = append(copies, t)
		}
	}
	return copies
}

// outliers returns the few samples of whitened data that lie beyond a wide gap.
func outliers(data *kernel.Data) []int {
	squares := make([]float64, data.N())
	ones := slices.Repeat([]float64{1}, data.Dim())
	job := kernel.Job{Cost: 2*data.Dim() + 10, Scratch: (data.Dim() + 1) * kernel.Width}
	_ = data.Each(context.Background(), job, func(w *kernel.Worker, b kernel.Block) { // cannot be cancelled
		sum, each := w.Scratch[:kernel.Width], w.Scratch[kernel.Width:]
		kernel.Times(each, b.X, b.X)
		kernel.Mul(sum, ones, each)
		for t := range b.N {
			if b.Weights[t] > 0 {
				squares[b.Start+t] = sum[t]
			}
		}
	})
	// The mean square is Dim. Rows below four times that are never outliers, and need no sorting.
	ordinary := 4 * float64(data.Dim())
	var far []int
	for t, square := range squares {
		if square > ordinary {
			far = append(far, t)
		}
	}
	slices.SortStableFunc(far, func(s, t int) int { return cmp.Compare(squares[t], squares[s]) })
	count, weight := 0, 0.0
	for i, t := range far {
		if weight += data.Weight(t); i > 0 && weight > outlierShare*data.TotalWeight() {
			break
		}
		next := ordinary
		if i+1 < len(far) {
			next = squares[far[i+1]]
		}
		if squares[t] > gap*gap*next {
			count = i + 1
		}
	}
	if count == 0 {
		return nil
	}
	return far[:count]
}
