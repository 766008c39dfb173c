package edf

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/data/dataset"
	"github.com/mogica/mogica/data/internal/names"
	"github.com/mogica/mogica/data/internal/parallel"
	"github.com/mogica/mogica/data/internal/sample"
)

// Read decodes the named channels, or with none all of them, in their physical units.
func Read(r io.ReaderAt, size int64, channels []string) (*dataset.Set, error) {
	h, err := readHeader(r, size)
	if err != nil {
		return nil, err
	}
	chosen, err := h.choose(channels)
	if err != nil {
		return nil, err
	}
	perRecord := chosen[0].samples
	set := &dataset.Set{X: mat.NewDense(h.records*perRecord, len(chosen), nil), Rate: float64(perRecord) / h.duration}
	for _, s := range chosen {
		set.Names, set.Units = append(set.Names, s.label), append(set.Units, s.unit)
	}
	notes := make([]annotations, h.records)
	batch := int(max(1, sample.ChunkBytes/h.recordBytes))
	err = parallel.Spans(h.records, batch, func(from, to int) error {
		buf := make([]byte, int64(min(batch, to-from))*h.recordBytes)
		runs := make([]float64, perRecord*len(chosen))
		for k := from; k < to; k++ {
			at := int64((k - from) % batch)
			if at == 0 {
				if err := sample.ReadFull(r, buf[:int64(min(batch, to-k))*h.recordBytes], h.offset+int64(k)*h.recordBytes); err != nil {
					return err
				}
			}
			record := buf[at*h.recordBytes:][:h.recordBytes]
			h.decode(set.X.RawMatrix().Data[k*len(runs):][:len(runs)], runs, record, chosen)
			if err := notes[k].parse(h, record); err != nil {
				return fmt.Errorf("record %d: %w", k+1, err)
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	h.addTiming(set, notes)
	return set, nil
}

// choose returns the named signals, and checks that they can form one matrix.
func (h *header) choose(channels []string) ([]signal, error) {
	all := slices.DeleteFunc(slices.Clone(h.signals), signal.isAnnotations)
	if len(all) == 0 {
		return nil, errors.New("the EDF file holds only annotations and no signal; open the recording that it belongs to")
	}
	if h.duration < 1e-9 {
		return nil, fmt.Errorf("the EDF header gives %g s as the duration of a record", h.duration)
	}
	labels := make([]string, len(all))
	for j, s := range all {
		labels[j] = s.label
	}
	names.Distinct(labels)
	if len(channels) == 0 {
		channels = labels
	}
	found, err := names.Find(labels, channels)
	if err != nil {
		return nil, err
	}
	chosen := make([]signal, len(found))
	for k, j := range found {
		s := all[j]
		if s.digMin == s.digMax {
			return nil, fmt.Errorf("channel %q has no scale: its digital minimum and maximum are equal; leave it out with Options.Channels", labels[j])
		}
		s.label = labels[j]
		chosen[k] = s
	}
	return chosen, h.checkRates(chosen)
}

// checkRates lists the signals by sample rate if they have more than one.
func (h *header) checkRates(signals []signal) error {
	var order []int
	labels := map[int][]string{}
	for _, s := range signals {
		if labels[s.samples] == nil {
			order = append(order, s.samples)
		}
		labels[s.samples] = append(labels[s.samples], s.label)
	}
	if len(order) == 1 {
		return nil
	}
	groups := make([]string, len(order))
	for k, samples := range order {
		groups[k] = fmt.Sprintf("%.6g Hz: %q", float64(samples)/h.duration, labels[samples])
	}
	return fmt.Errorf("the channels have different sample rates (%s); choose channels of one rate with Options.Channels", strings.Join(groups, "; "))
}

// decode turns a record's runs of integers into rows of physical values in dst.
// It uses runs, of the same length, as scratch space.
func (h *header) decode(dst, runs []float64, record []byte, chosen []signal) {
	n, width := chosen[0].samples, len(chosen)
	for j, s := range chosen {
		h.format.Decode(runs[j*n:][:n], record[s.offset:], 1)
	}
	const tile = 32 // rows at a time, so that they stay in the first-level cache
	for i := 0; i < n; i += tile {
		for j := range chosen {
			s := &chosen[j]
			gain := (s.physMax - s.physMin) / (s.digMax - s.digMin)
			zero := s.physMin - gain*s.digMin
			at := i*width + j
			for _, v := range runs[j*n+i : j*n+min(i+tile, n)] {
				dst[at] = gain*v + zero
				at += width
			}
		}
	}
}
