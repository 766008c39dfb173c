package dataset

import (
	"errors"
	"fmt"
	"math"

	"github.com/mogica/mogica/data/internal/iir"
)

// BandPass keeps the frequencies between low and high hertz, and shifts none in
// time. It runs a Butterworth filter of order 4 forwards and backwards, so the
// amplitude is halved at low and at high. A low of 0 makes it a low-pass filter,
// and a high of +Inf or Rate/2 a high-pass one.
//
// The result is that of SciPy's sosfiltfilt. Within a few periods of the lower
// edge from either end of the recording, it is less to be trusted.
func (s *Set) BandPass(low, high float64) (*Set, error) {
	if err := s.checkRate(); err != nil {
		return nil, err
	}
	nyquist := s.Rate / 2
	if math.IsInf(high, 1) {
		high = nyquist
	}
	if !(0 <= low && low < high && high <= nyquist) || low == 0 && high == nyquist {
		return nil, fmt.Errorf("a band from %g to %g Hz is not a part of the 0 to %g Hz that a rate of %g Hz can hold", low, high, nyquist, s.Rate)
	}
	const least = 1e-6 // of the rate; below it, rounding moves the filter's poles
	if low > 0 && low < least*s.Rate || high-low < least*s.Rate {
		return nil, fmt.Errorf("at a rate of %g Hz, a band's width and its lower edge must be at least %g Hz", s.Rate, least*s.Rate)
	}
	return s.filter(iir.Butterworth(low/s.Rate, high/s.Rate))
}

// Notch removes a narrow band around one frequency, such as the hum of the
// mains at 50 or 60 Hz, and shifts none in time. The band is hertz/30 wide.
func (s *Set) Notch(hertz float64) (*Set, error) {
	if err := s.checkRate(); err != nil {
		return nil, err
	}
	if !(hertz >= 1e-6*s.Rate && hertz < s.Rate/2) {
		return nil, fmt.Errorf("a notch at %g Hz is not between 0 and the %g Hz that a rate of %g Hz can hold", hertz, s.Rate/2, s.Rate)
	}
	return s.filter(iir.Notch(hertz/s.Rate, 30))
}

func (s *Set) checkRate() error {
	if err := s.Check(); err != nil {
		return err
	}
	if !(s.Rate > 0) || math.IsInf(s.Rate, 0) {
		return errors.New("a filter needs evenly spaced samples and their rate; if they are even, set Rate")
	}
	return nil
}

func (s *Set) filter(f iir.Filter) (*Set, error) {
	rows, _ := s.X.Dims()
	if rows <= f.Padding() {
		return nil, fmt.Errorf("this filter needs more than %d rows, and the set has %d", f.Padding(), rows)
	}
	x := f.ZeroPhase(s.X)
	// One value that is not finite spreads to its whole column, so the first row shows it.
	for j, first := range x.RawRowView(0) {
		for i := 0; i < rows && !isFinite(first); i++ {
			if v := s.X.At(i, j); !isFinite(v) {
				return nil, fmt.Errorf("row %d of channel %q is %g; a filter needs every sample, so choose a span or channels without gaps", i, s.ChannelNames()[j], v)
			}
		}
	}
	return s.holding(x), nil
}

func isFinite(v float64) bool { return !math.IsNaN(v) && !math.IsInf(v, 0) }
