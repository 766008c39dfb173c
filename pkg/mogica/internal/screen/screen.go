package screen

import (
	"slices"

	"github.com/mogica/mogica/pkg/mogica/internal/kernel"
	"github.com/mogica/mogica/pkg/mogica/internal/whiten"
)

const (
	// Below this many rows, nothing is far enough out or common enough to judge.
	fewestRows = 100
	// A huge outlier hides a lesser one in its direction, so the search is repeated.
	searches = 4
)

// Result is data after screening.
type Result struct {
	Rows  kernel.Rows   // with those set aside at weight 0
	Frame *whiten.Frame // of the rows that are left
	// Groups has the rows set aside: each group is the copies of one row, a
	// stretch of silence, or the outliers that were found together.
	Groups [][]int
}

// SetAside returns the rows of all the groups, in order.
func (r Result) SetAside() []int {
	rows := slices.Concat(r.Groups...)
	slices.Sort(rows)
	return rows
}

// Whiten is whiten.Data after screening. It returns the rows with those set
// aside at weight 0, their frame, and the indices of those set aside, in order.
func Whiten(rows kernel.Rows, limit int) (kernel.Rows, *whiten.Frame, []int, error) {
	frame, err := whiten.Data(rows, limit)
	if err != nil {
		return rows, nil, nil, err
	}
	r := Rows(rows, frame, limit)
	return r.Rows, r.Frame, r.SetAside(), nil
}

// Rows screens rows whose frame, with the given limit, is known.
func Rows(rows kernel.Rows, frame *whiten.Frame, limit int) Result {
	r := Result{Rows: rows, Frame: frame}
	if frame.View(rows).Count() >= fewestRows {
		r.dropRepeated(limit)
		r.dropOutliers(limit, false)
	}
	return r
}

// Candidates screens rows for ICA with learned priors and no loss of
// dimensions.
//
// Outliers along one line are glitches of a channel, or else the spikes of a
// rare source. Only a fit can tell, so then a second result keeps them.
func Candidates(rows kernel.Rows, frame *whiten.Frame) []Result {
	strict := Result{Rows: rows, Frame: frame}
	if frame.View(rows).Count() < fewestRows {
		return []Result{strict}
	}
	strict.dropRepeated(0)
	lenient := strict
	results := []Result{strict}
	if results[0].dropOutliers(0, false) {
		lenient.dropOutliers(0, true)
		results = append(results, lenient)
	}
	return results
}

func (r *Result) dropRepeated(limit int) {
	for _, copies := range repeated(r.Rows) {
		r.drop(copies, limit)
	}
}

// dropOutliers reports whether it met outliers along a line, which it may keep.
func (r *Result) dropOutliers(limit int, keepAligned bool) (aligned bool) {
	for range searches {
		found, stray := outliers(r.Frame.View(r.Rows))
		aligned = aligned || len(stray) < len(found)
		if keepAligned {
			found = stray
		}
		if found == nil || !r.drop(found, limit) {
			break
		}
	}
	return aligned
}

// drop sets a group aside, unless it is all that the data have in some direction.
func (r *Result) drop(group []int, limit int) bool {
	fewer := r.Rows
	fewer.Weights = make([]float64, fewer.N)
	for t := range fewer.Weights {
		fewer.Weights[t] = r.Rows.Weight(t)
	}
	for _, t := range group {
		fewer.Weights[t] = 0
	}
	frame, err := whiten.Data(fewer, limit)
	if err != nil || frame.Rank < r.Frame.Rank {
		return false
	}
	r.Rows, r.Frame, r.Groups = fewer, frame, append(slices.Clip(r.Groups), group)
	return true
}
