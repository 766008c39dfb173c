package table

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/floats/scalar"

	"github.com/mogica/mogica/data/dataset"
)

// timeName matches the name of a time column, with or without a unit after it.
var timeName = pattern(`^(?i:((elapsed|unix|epoch|rel(ative)?|abs(olute)?|sample)[ _.]?)?` +
	`(t|times?|time[ _]?stamps?|date(time)?|elapsed|zeit|temps|tiempo|tempo|tijd|s|secs?|seconds?|ms|millis(econds)?)` +
	`([ _./]*(in )?[(\[]?(s|secs?|seconds?|[muµμn]s|msec|m(ill|icr)[io]seconds|min|minutes|h|hours)[)\]]?)?)$`)

// timeWord matches longer names, such as "Device time (ms)" or LabVIEW's X_Value, that a measured duration may have too.
var timeWord = pattern(`(?i:(^|[^a-z])(time|timestamp|clock|zeit)([^a-z]|$))|[a-z]Time|^X_Value$`)

// bareTime matches a name that leaves no room for a unit. Date is not one: spreadsheets count dates in days.
var bareTime = pattern(`(?i:(^|[ _.])(t|times?|(time)?stamps?|elapsed|clock|zeit|temps|tiempo|tempo|tijd)$)|[a-z]Time$|^X_Value$`)

// secondsPer returns the length of the unit of time that text ends with, or 0.
func secondsPer(text string) float64 {
	words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return strings.ContainsRune(" _./()[]", r) })
	if len(words) == 0 {
		return 0
	}
	switch last := words[len(words)-1]; strings.TrimPrefix(last, "time") {
	case "s", "sec", "secs", "second", "seconds":
		if last != "times" {
			return 1
		}
	case "ms", "msec", "msecs", "millis", "milliseconds":
		return 1e-3
	case "us", "µs", "μs", "usec", "micros", "microseconds":
		return 1e-6
	case "ns", "nanoseconds":
		return 1e-9
	case "min", "mins", "minute", "minutes":
		return 60
	case "h", "hr", "hrs", "hour", "hours":
		return 3600
	case "d", "day", "days":
		return 24 * 3600
	}
	return 0
}

// takeTime makes column j the set's time, and finds the rate if its unit is known.
func (t *table) takeTime(set *dataset.Set, j int, values []float64) {
	name := t.names[j]
	unit := secondsPer(name)
	bare := t.unnamed[j] || bareTime().MatchString(name)
	if t.units != nil && !isMissing(t.units[j]) {
		unit, bare = cmp.Or(secondsPer(t.units[j]), unit), false
	}
	set.Time = values
	if step, _ := evenStep(values); unit == 0 && !(bare && step < 1) {
		t.notef("column %q is the time, in an unknown unit, so Rate is 0", name)
		return
	}
	if unit == 0 {
		t.notef("column %q gives no unit; it is taken to be in seconds", name)
	} else {
		floats.Scale(unit, values)
	}
	t.takeRate(set, name, values)
}

// takeStamps finds the rate from a label that holds times of day, with or without ISO dates.
func (t *table) takeStamps(set *dataset.Set, name string, stamps []string) {
	layouts := []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02 15:04:05Z07:00", time.DateTime, time.TimeOnly}
	k := slices.IndexFunc(layouts, func(layout string) bool {
		_, err := time.Parse(layout, stamps[0])
		return err == nil
	})
	if k < 0 {
		return
	}
	seconds := make([]float64, len(stamps))
	var start time.Time
	for i, stamp := range stamps {
		at, err := time.Parse(layouts[k], stamp)
		if err != nil {
			return
		}
		if i == 0 {
			start = at
		}
		seconds[i] = at.Sub(start).Seconds()
	}
	if step, _ := evenStep(seconds); step < (24 * time.Hour).Seconds() { // mere dates do not make a recording
		t.takeRate(set, name, seconds)
	}
}

func (t *table) takeRate(set *dataset.Set, name string, seconds []float64) {
	step, even := evenStep(seconds)
	if !even {
		t.notef("column %q is the time; its steps are uneven, so Rate is 0", name)
		return
	}
	// Times are rounded when they are saved, so take the roundest rate that their scatter allows.
	span := step * float64(len(seconds)-1)
	rounding := 0x1p-52 * math.Abs(seconds[0])
	slack := max(2*(scatter(seconds, step)+rounding)/span, 1e-12) / step
	for digits := 0; digits < 20 && !(math.Abs(set.Rate-1/step) <= slack); digits++ {
		set.Rate = scalar.Round(1/step, digits)
	}
	t.notef("column %q is the time, and gives a rate of %g Hz", name, set.Rate)
}

// evenStep returns the mean step of values, and whether they rise by it so
// evenly that no sample can be missing.
func evenStep(values []float64) (step float64, even bool) {
	step = (values[len(values)-1] - values[0]) / float64(len(values)-1)
	if !(step > 0) || math.IsInf(1/step, 0) || !(scatter(values, step) <= 0.4*step) {
		return step, false
	}
	for i := 1; i < len(values); i++ {
		if math.Abs(values[i]-values[i-1]-step) > 0.49*step {
			return step, false
		}
	}
	return step, true
}

// scatter returns how far values stray from even steps.
func scatter(values []float64, step float64) float64 {
	worst := 0.0
	for i, v := range values {
		worst = max(worst, math.Abs(v-values[0]-float64(i)*step))
	}
	return worst
}

// runsBackwards reports whether values are those of a clock, listed newest first.
func runsBackwards(values []float64) bool {
	values = slices.Clone(values)
	slices.Reverse(values)
	return mostlyRises(values)
}

// mostlyRises reports whether values run like a clock, which may stand still or
// start again now and then, and not like a measured duration.
func mostlyRises(values []float64) bool {
	rises, falls := 0, 0
	for i := 1; i < len(values); i++ {
		if values[i] > values[i-1] {
			rises++
		} else if values[i] < values[i-1] {
			falls++
		}
	}
	return rises > 8*falls || len(values) == 1
}
