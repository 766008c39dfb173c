package uncertainty

import (
	"context"

	"github.com/mogica/mogica/pkg/mogica/internal/ica/square"
	"github.com/mogica/mogica/pkg/mogica/internal/serial"
)

// Doubts list the sources that a fit cannot vouch for, by cause. None is listed twice.
type Doubts struct {
	// These directions are not identified.
	Gaussian   []int // they could be Gaussian, and there are two or more
	Drifting   []int // much of their variance is slower than a thirtieth of the recording
	Correlated []int // their rows repeat or follow on from each other, and so count for few
	FewRows    []int // there are too few rows for sources of their shape
	// These are identified, but plainly not independent of the others.
	Dependent []int
}

// The limits on the mean square share of other sources in an estimated one.
const (
	mostFromOne      = 0.07 // from all causes and one other source: 15°, beyond which large-sample errors mean little
	mostInterference = 0.3  // from all causes and all the other sources
	mostBias         = 0.02 // from dependence on one other source
)

// sharp is a negentropy that a source which held drift would not reach.
const sharp = 0.6

// leastRows, for each source, are needed to learn priors. With fewer, a filter can put
// so many rows at a few values that any data look far from Gaussian.
const leastRows = 10

// Doubts examines the fit. It reads a few thousand rows, from all over the
// recording, and reads the rest only if those leave a doubt. The only error is that of ctx.
func (f Fitted) Doubts(ctx context.Context) (Doubts, error) {
	copies, sorted := f.copies(), serial.Sorted(f.Rows)
	examine := func(batches, most int) (Doubts, bool, error) {
		m, err := f.measure(ctx, serial.Cut(f.Rows, batches), most)
		if err != nil {
			return Doubts{}, false, err
		}
		m.copies, m.sorted = copies, sorted
		doubts, found := f.doubts(m)
		return doubts, found, nil
	}
	doubts, found, err := examine(serial.Batches/2, blockRows*(1+len(f.Priors)/16))
	if found {
		doubts, _, err = examine(serial.Batches, f.Rows.N)
	}
	return doubts, err
}

func (f Fitted) doubts(m *moments) (doubts Doubts, found bool) {
	e, d, novelties := f.mixingErrors(m), m.d, make([]float64, m.d)
	for i := range novelties {
		novelties[i] = m.novelty(i)
	}
	for i, prior := range f.Priors {
		var variance, bias, worst, worstBias float64
		novelty := 1.0 // of the slowest pair that it is in
		for j := range d {
			variance, bias = variance+(e.variance[i*d+j]+e.variance[j*d+i])/2, bias+e.bias[i*d+j]
			worst, worstBias = max(worst, e.variance[i*d+j]+e.bias[i*d+j]), max(worstBias, e.bias[i*d+j])
			if j != i && f.Variances == nil {
				novelty = min(novelty, max(novelties[i], novelties[j]))
			}
		}
		shapeless := e.shapeless[i]
		// A direction that rests on one event is that of the event, which may be a fault.
		enough := !shapeless && (!f.Learned || m.count*min(novelty, 1/m.copies) >= leastRows*float64(d)) && (d == 1 || !m.oneEvent(i))
		identified := enough && worst < mostFromOne && variance+bias < mostInterference
		if identified && worstBias < mostBias {
			continue
		}
		found = true
		// Independent rows leave batches/count of a source's variance in its batch means.
		inflation := m.slowness(i)
		slow := !m.sorted && inflation > 4*m.copies && m.batches.Spread(m.index(singles, 0, i)) > 0.15*m.at(covariances, i, i)
		list, independent := &doubts.FewRows, m.count
		if slow {
			independent /= inflation
		}
		switch {
		case shapeless && square.Negentropy(prior) < square.ChanceNegentropy(d, independent) && independent > 20*float64(d):
			list = &doubts.Gaussian
		case slow && (!enough || square.Negentropy(prior) < sharp):
			list = &doubts.Drifting
		case identified || enough && bias > variance:
			list = &doubts.Dependent
		case inflation > 1.9:
			list = &doubts.Correlated
		}
		*list = append(*list, i)
	}
	return doubts, found
}
