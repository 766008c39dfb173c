package table

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// role is what a column is for.
type role int

const (
	channel role = iota
	label
	clock
	unused
)

// The names that can take a column out of X. The manual lists them all.
const timeWords = `times?|(time[ _]?)?stamps?|datetime|elapsed|clock|zeit|temps|tiempo|tempo|tijd|x_value`

var (
	// timeName matches a name that is the time's if what follows it (the last group) is empty or a unit of time.
	timeName = pattern(`^(?i)(?:(elapsed[ _.])?(` + timeWords + `)|date|ts?|s|sec(ond)?s?|ms|millis(econds)?|time[mu]s)([ _./(\[].*)?$`)
	// timeWord matches longer names, such as "Device time (ms)", that a measured duration may have too.
	timeWord = pattern(`(?i:(^|[^a-z])(` + timeWords + `)([^a-z]|$))|[a-z]Time`)
	// indexName matches the names of identifiers.
	indexName = pattern(`^(?i:#|(.+[ _.])?id|idx|index|unnamed: 0|\.\.\.1|(row|sample|frame|record)[ _.]?(names?|no\.?|nr\.?|number|#|index))$|[a-z](ID|Id)$`)
	// counterName matches names that mean a row number only if the column rises.
	counterName = pattern(`^(?i:n|no\.?|nr\.?|row|samples?|frame|record|counter)$`)
	// codeName matches names under which whole numbers stand for classes or dates, and measure nothing.
	codeName = pattern(`^(?i:(class|label|target|group|cluster|category|species|sex|gender|subject|participant|patient|` +
		`condition|treatment|trial|session|batch|site|year|month|day)([ _.]?(no\.?|nr\.?|number|#|code))?|(.+[ _.])?date)$`)
	// datePart matches names that are parts of a date if two of them stand side by side.
	datePart = pattern(`^(?i:yy|yyyy|mm|dd|hh|ss|year|month|day|hour|minute|second)$`)
)

// roleOf decides what column j is for, and says why for a note. It checks that a numeric column can be trusted.
func (t *table) roleOf(j int, all *mat.Dense, c tally) (r role, why string, err error) {
	name, words := t.names[j], c.count[word]
	switch {
	case slices.Contains(t.Channels, name):
		return channel, "", t.checkNumeric(j, all, c)
	case slices.Contains(t.Labels, name), t.written != nil && t.written[j] == label:
		return label, "", nil
	case t.written != nil:
		return t.written[j], "", t.checkNumeric(j, all, c)
	case words+c.numbers() == 0 && t.unnamed[j] && (j == t.width-1 || t.lineWord == "row"): // a trailing separator, or a sheet's margin
		return unused, "", nil
	case words+c.numbers() == 0:
		return unused, "has no values, so it is left out", nil
	case words > 0 && (len(t.Channels) > 0 || indexName().MatchString(name)),
		words > c.numbers() && !quantity().MatchString(tidy(c.first[word].cell)) && !isMeasured(all, j, c):
		if c.numbers() > 0 {
			return label, fmt.Sprintf("is a label: %d of its cells are text and %d are numbers", words, c.numbers()), nil
		}
		return label, "holds text, so it is a label", nil
	}
	if err := t.checkNumeric(j, all, c); err != nil && len(t.Channels) > 0 {
		return label, "does not hold plain numbers, so it is a label", nil
	} else if err != nil {
		return channel, "", err
	}
	r, why = t.numericRole(j, all)
	return r, why, nil
}

// isMeasured reports whether a column that is mostly words has too many fractions to be text.
func isMeasured(all *mat.Dense, j int, c tally) bool {
	return 10*c.numbers() >= c.count[word] && floats.Count(hasFraction, mat.Col(nil, j, all)) >= 3
}

// trend is how a column's values go from row to row, past any missing ones.
type trend struct {
	known, rises, falls int
	ones, steady        int // the steps of +1, and the rises that equal the step before
	first, low          float64
	whole               bool
}

func trendOf(all *mat.Dense, j, rows int) trend {
	c, last, lastStep := trend{first: math.NaN(), low: math.Inf(1), whole: true}, math.NaN(), 0.0
	for i := range rows {
		v := all.At(i, j)
		step := v - last
		switch {
		case math.IsNaN(v):
			continue
		case c.known == 0:
			c.first = v
		case step > 0:
			c.rises++
		case step < 0:
			c.falls++
		}
		if step == 1 {
			c.ones++
		}
		if step > 0 && step == lastStep {
			c.steady++
		}
		c.known, c.low, c.whole, last, lastStep = c.known+1, min(c.low, v), c.whole && !hasFraction(v), v, step
	}
	return c
}

// ascends reports whether the values run like a clock, which may stand still or start again now and then.
func (c trend) ascends() bool { return c.rises > 8*c.falls }

// isTimeName reports whether a name can only be the time's.
func isTimeName(name string) bool {
	m := timeName().FindStringSubmatch(name)
	return m != nil && (m[len(m)-1] == "" || secondsPer(m[len(m)-1]) > 0)
}

func (t *table) isDatePart(j int) bool {
	is := func(j int) bool { return j >= 0 && j < len(t.names) && datePart().MatchString(t.names[j]) }
	return is(j) && (is(j-1) || is(j+1))
}

// numericRole tells times, counters and numbered classes from channels.
func (t *table) numericRole(j int, all *mat.Dense) (r role, why string) {
	const enough, glimpse = 10, 64 // rows that make a pattern, and rows that show most channels to have none
	name, rows := t.names[j], all.RawMatrix().Rows
	c := trendOf(all, j, min(rows, glimpse))
	inSeconds := t.units != nil && secondsPer(t.units[j]) > 0 && !strings.Contains(t.units[j], "/")
	if name == "T" && !inSeconds {
		if c.ascends() {
			why = "rises, and is taken for a temperature; if it is the time, list it in Options.Labels and set Options.Rate"
		}
		return channel, why
	}
	coded := indexName().MatchString(name) || codeName().MatchString(name) || t.isDatePart(j) || j == 0 && t.hasHeader && t.unnamed[j]
	counter, timed, mayBeTimed := counterName().MatchString(name), isTimeName(name), timeWord().MatchString(name)
	if j > 0 && !coded && !counter && !timed && !mayBeTimed && epochUnit(c.first) == 0 && 4*c.rises < 3*c.known {
		return channel, ""
	}
	c, values := trendOf(all, j, rows), mat.Col(nil, j, all)
	fillGaps(values)
	step, even := evenStep(values)
	long, first := c.known >= enough, j == 0 && t.width > 1
	rises := c.ascends() || rows == 1
	timed = timed || mayBeTimed && (long || c.first == 0) && (first || even)
	unix := long && epochUnit(c.first) > 0 && step*epochUnit(c.first) <= 60
	counts := 8*c.ones >= 7*(c.known-1) && (first || c.low == 0 || c.low == 1)
	wraps := first && c.falls > 0 && 8*c.steady >= 7*c.known
	switch {
	case rises && (timed || unix), even && first && inSeconds:
		return clock, ""
	case timed && mayBeTimed && long && c.falls > 8*c.rises: // a falling t is a temperature
		return label, "is a time that runs backwards, so it is a label; the rows keep the file's order"
	case c.whole && long && t.width > 1 && (counts || wraps):
		return label, "counts the rows, so it is a label"
	case c.whole && (coded || counter && rises && (long || c.ones == rows-1)):
		return label, "holds whole numbers under the name of an identifier, a class or a date, so it is a label"
	case even && first && t.unnamed[j] && (long || t.hasHeader):
		return clock, ""
	case even && long:
		return channel, "rises in even steps; if it is not a channel, name it in Options.Labels"
	}
	return channel, ""
}
