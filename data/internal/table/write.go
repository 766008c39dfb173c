package table

import (
	"bytes"
	"encoding/csv"
	"io"
	"math"
	"slices"
	"strconv"

	"github.com/mogica/mogica/data/dataset"
	"github.com/mogica/mogica/data/internal/parallel"
)

// Write writes the set as text: its times, its labels, then its channels.
// Numbers take the fewest digits that read back exactly.
func Write(w io.Writer, s *dataset.Set, separator rune) error {
	const piecesAtOnce, cellsInPiece = 16, 1 << 13
	times := s.Times()
	if err := writeNames(w, s, times != nil, separator); err != nil {
		return err
	}
	rows, cols := s.X.Dims()
	step := max(1, cellsInPiece/cols)
	pieces := make([]bytes.Buffer, piecesAtOnce)
	for start := 0; start < rows; start += piecesAtOnce * step {
		used := pieces[:min(piecesAtOnce, (rows-start+step-1)/step)]
		err := parallel.Spans(len(used), 1, func(from, to int) (err error) {
			for k := from; k < to && err == nil; k++ {
				err = writeRows(&used[k], s, times, start+k*step, min(start+(k+1)*step, rows), separator)
			}
			return err
		})
		for k := 0; k < len(used) && err == nil; k++ {
			_, err = used[k].WriteTo(w)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func writeNames(w io.Writer, s *dataset.Set, timed bool, separator rune) error {
	var names []string
	if timed && s.Rate > 0 {
		names = append(names, "time_s")
	} else if timed {
		names = append(names, "time")
	}
	for _, l := range s.Labels {
		names = append(names, l.Name)
	}
	names = slices.Concat(names, s.ChannelNames())
	for j, name := range names {
		names[j] = guardName(name)
	}
	out := csv.NewWriter(w)
	out.Comma = separator
	return out.WriteAll([][]string{names})
}

// guardName also marks as text a name, such as 400 or NA, that could pass for data.
func guardName(name string) string {
	if passesForData(name) {
		return "'" + name
	}
	return dataset.GuardText(name)
}

func passesForData(name string) bool {
	_, k := new(numbers).read(name)
	return k != word && name != ""
}

// writeRows leaves the quoting of labels to package csv. Numbers need none.
func writeRows(buf *bytes.Buffer, s *dataset.Set, times []float64, from, to int, separator rune) error {
	text := csv.NewWriter(buf)
	text.Comma = separator
	labels := make([]string, len(s.Labels)+1) // the last, empty cell leaves a separator
	for i := from; i < to; i++ {
		if times != nil {
			buf.Write(append(appendNumber(buf.AvailableBuffer(), times[i]), byte(separator)))
		}
		if len(s.Labels) > 0 {
			for k, l := range s.Labels {
				labels[k] = dataset.GuardText(l.Values[i])
			}
			if err := text.WriteAll([][]string{labels}); err != nil {
				return err
			}
			buf.Truncate(buf.Len() - 1) // the line goes on
		}
		line := buf.AvailableBuffer()
		for _, v := range s.X.RawRowView(i) {
			line = append(appendNumber(line, v), byte(separator))
		}
		line[len(line)-1] = '\n'
		buf.Write(line)
	}
	return nil
}

func appendNumber(b []byte, v float64) []byte {
	if size := math.Abs(v); size >= 1e-5 && size < 1e16 {
		return strconv.AppendFloat(b, v, 'f', -1, 64)
	}
	return strconv.AppendFloat(b, v, 'g', -1, 64)
}
