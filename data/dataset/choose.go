package dataset

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/data/internal/names"
)

// Select returns the named channels, in the order given.
func (s *Set) Select(channels ...string) (*Set, error) {
	columns, err := s.find(channels)
	if err != nil {
		return nil, err
	}
	return s.takeColumns(columns)
}

// Drop returns all channels but those named.
func (s *Set) Drop(channels ...string) (*Set, error) {
	dropped, err := s.find(channels)
	if err != nil {
		return nil, err
	}
	return s.takeColumns(where(s.X.RawMatrix().Cols, func(j int) bool { return !slices.Contains(dropped, j) }))
}

// Span returns the rows whose time, as [Set.Times] gives it, is at least from
// and less than to. The rows keep their times.
func (s *Set) Span(from, to float64) (*Set, error) {
	if err := s.Check(); err != nil {
		return nil, err
	}
	t := s.Times()
	if t == nil {
		return nil, errors.New("a time span needs a sample rate or a time column; set Rate")
	}
	rows := where(len(t), func(i int) bool { return from <= t[i] && t[i] < to })
	if len(rows) == 0 {
		return nil, fmt.Errorf("no row lies between %g and %g s; the set runs from %g to %g s", from, to, t[0], t[len(t)-1])
	}
	return s.takeRows(rows), nil
}

// Complete returns the rows that have no missing cell. If that leaves a gap in
// a recording, the rows keep their times and Rate becomes 0.
func (s *Set) Complete() (*Set, error) {
	if err := s.Check(); err != nil {
		return nil, err
	}
	rows := where(s.X.RawMatrix().Rows, func(i int) bool { return !floats.HasNaN(s.X.RawRowView(i)) })
	if len(rows) == 0 {
		return nil, errors.New("every row has a missing cell; drop the emptiest channels first")
	}
	return s.takeRows(rows), nil
}

// With returns a set that holds x, which has the same rows as s and other
// channels, such as the sources found in it. The rows keep their times and
// labels, and the channels are named prefix1, prefix2 and so on.
func (s *Set) With(x *mat.Dense, prefix string) (*Set, error) {
	out := &Set{X: x}
	if err := errors.Join(s.Check(), out.Check()); err != nil {
		return nil, err
	}
	rows, cols := x.Dims()
	if want := s.X.RawMatrix().Rows; rows != want {
		return nil, fmt.Errorf("the matrix has %d rows and the set has %d", rows, want)
	}
	out = s.holding(x)
	out.Names, out.Units, out.Notes = numbered(prefix, cols), nil, nil
	return out, nil
}

func (s *Set) find(channels []string) ([]int, error) {
	if err := s.Check(); err != nil {
		return nil, err
	}
	return names.Find(s.ChannelNames(), channels)
}

// holding returns a copy of s with x in place of its matrix.
func (s *Set) holding(x *mat.Dense) *Set {
	out := &Set{
		X: x, Names: slices.Clone(s.Names), Units: slices.Clone(s.Units), Rate: s.Rate, Time: slices.Clone(s.Time),
		Events: slices.Clone(s.Events), Notes: slices.Clone(s.Notes), Credit: s.Credit,
	}
	for _, l := range s.Labels {
		out.Labels = append(out.Labels, Label{l.Name, slices.Clone(l.Values)})
	}
	return out
}

func (s *Set) takeColumns(columns []int) (*Set, error) {
	if len(columns) == 0 {
		return nil, errors.New("no channel would be left")
	}
	rows := s.X.RawMatrix().Rows
	out := s.holding(mat.NewDense(rows, len(columns), nil))
	for i := range rows {
		dst, src := out.X.RawRowView(i), s.X.RawRowView(i)
		for k, j := range columns {
			dst[k] = src[j]
		}
	}
	out.Names, out.Units = take(s.ChannelNames(), columns), take(s.Units, columns)
	return out, nil
}

// takeRows keeps the given rows, which are in rising order.
func (s *Set) takeRows(rows []int) *Set {
	out := s.holding(mat.NewDense(len(rows), s.X.RawMatrix().Cols, nil))
	for k, i := range rows {
		out.X.SetRow(k, s.X.RawRowView(i))
	}
	for k, l := range s.Labels {
		out.Labels[k].Values = take(l.Values, rows)
	}
	if rows[len(rows)-1]-rows[0] >= len(rows) {
		out.Rate = 0
	}
	t := s.Times()
	if out.Time = take(t, rows); t == nil {
		return out
	}
	// Events that overlap the rows stay, and count from the new first row.
	start, end := t[rows[0]]-t[0], math.Inf(1)
	if next := rows[len(rows)-1] + 1; next < len(t) {
		end = t[next] - t[0]
	}
	out.Events = slices.DeleteFunc(out.Events, func(e Event) bool { return e.Onset >= end || e.Onset+e.Duration < start })
	for k := range out.Events {
		out.Events[k].Onset -= start
	}
	return out
}

// where returns the indices below n that keep accepts.
func where(n int, keep func(int) bool) []int {
	var indices []int
	for i := range n {
		if keep(i) {
			indices = append(indices, i)
		}
	}
	return indices
}

// take returns the values at the given indices, or nil if there are no values.
func take[T string | float64](values []T, indices []int) []T {
	if values == nil {
		return nil
	}
	out := make([]T, len(indices))
	for k, i := range indices {
		out[k] = values[i]
	}
	return out
}
