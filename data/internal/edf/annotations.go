package edf

import (
	"bytes"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/mogica/mogica/data/dataset"
)

// annotations is what the annotation signals of one record say.
type annotations struct {
	timed  bool
	start  float64 // when the record starts: the onset of its first list
	events []dataset.Event
}

// parse reads a record's lists, each of the form onset[\x15duration]\x14text\x14…\x00.
func (a *annotations) parse(h *header, record []byte) error {
	for j := range h.signals {
		s := &h.signals[j]
		if !s.isAnnotations() {
			continue
		}
		lists := record[s.offset:][:s.samples*h.format.Size]
		for list := range bytes.SplitSeq(bytes.TrimRight(lists, "\x00"), []byte{0}) {
			if len(list) == 0 {
				continue
			}
			if err := a.parseList(string(list)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (a *annotations) parseList(list string) error {
	timing, texts, _ := strings.Cut(list, "\x14")
	onset, duration, lasts := strings.Cut(timing, "\x15")
	var e dataset.Event
	var err error
	if e.Onset, err = strconv.ParseFloat(onset, 64); err == nil && lasts {
		e.Duration, err = strconv.ParseFloat(duration, 64)
	}
	if err != nil {
		return fmt.Errorf("an annotation has %.40q as its time", timing)
	}
	if !a.timed {
		a.timed, a.start = true, e.Onset
	}
	for e.Text = range strings.SplitSeq(texts, "\x14") {
		if e.Text != "" {
			a.events = append(a.events, e)
		}
	}
	return nil
}

// addTiming gives set its events. If the recording was interrupted, it also
// gives each row's time and clears the rate, so that no filter runs across a gap.
func (h *header) addTiming(set *dataset.Set, records []annotations) {
	first, interrupted := records[0].start, false
	for k, a := range records {
		for _, e := range a.events {
			e.Onset -= first
			set.Events = append(set.Events, e)
		}
		late := a.start - first - float64(k)*h.duration
		interrupted = interrupted || h.gaps && a.timed && math.Abs(late) > 0.5/set.Rate
	}
	if !interrupted {
		return
	}
	perRecord := set.X.RawMatrix().Rows / h.records
	for _, a := range records {
		for i := range perRecord {
			set.Time = append(set.Time, a.start-first+float64(i)/set.Rate)
		}
	}
	set.Notes = append(set.Notes, fmt.Sprintf("the recording has gaps, so Rate is 0; between the gaps it runs at %g Hz", set.Rate))
	set.Rate = 0
}
