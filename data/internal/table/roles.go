package table

import (
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/data/dataset"
	"github.com/mogica/mogica/data/internal/names"
)

// role is what a column is for.
type role int

const (
	channel role = iota
	label
	clock
	unused
)

// indexName matches the names that programs and people give to row numbers and identifiers.
var indexName = pattern(`^(?i:#|id|.+[ _.]id|idx|index|(row|sample|frame|record|obs)[ _.]?(names?|no\.?|nr\.?|num(ber)?|#|index)|unnamed: 0|\.\.\.1)$|[a-z](ID|Id)$`)

// counterName matches names that mean a row number only if the column rises.
var counterName = pattern(`^(?i:n|no\.?|nr\.?|i|row|line|samples?|frame|record|obs|counter|seq(uence)?)$`)

// codeName matches names under which whole numbers stand for classes or dates, and measure nothing.
var codeName = pattern(`^(?i:class|label|target|group|cluster|category|type|species|cultivar|variety|digit|sex|gender|` +
	`subject|participant|patient|condition|treatment|trial|session|batch|site|zip|postcode|year|yr|jahr|month|day|date|datum|fecha|.+[ _.]date)$`)

// assemble sorts the columns by role and builds the set.
func (t *table) assemble(b *body) (*dataset.Set, error) {
	if len(b.values) == 0 {
		return nil, errors.New("the table has no rows of data")
	}
	all := t.withoutSums(mat.NewDense(len(b.values)/t.width, t.width, b.values))
	channels, err := names.Find(t.names, t.Channels)
	if err != nil {
		return nil, fmt.Errorf("in Options.Channels: %w", err)
	}
	if _, err := names.Find(t.names, t.Labels); err != nil {
		return nil, fmt.Errorf("in Options.Labels: %w", err)
	}
	set := &dataset.Set{}
	var labels []int
	for j := range t.width {
		r, err := t.roleOf(j, all, &b.columns[j], set.Time == nil)
		switch {
		case err != nil:
			return nil, err
		case r == clock:
			t.takeTime(set, j, mat.Col(nil, j, all))
		case r == label:
			labels = append(labels, j)
		case r == channel && len(t.Channels) == 0:
			channels = append(channels, j)
		}
	}
	if len(channels) == 0 {
		return nil, fmt.Errorf("none of the columns %q is a channel: they hold text, times or row numbers; name the channels with Options.Channels", t.names)
	}
	t.takeChannels(set, all, channels)
	if err := t.takeLabels(set, labels); err != nil {
		return nil, err
	}
	set.Notes = t.notes
	return set, nil
}

// roleOf decides what column j is for, and checks that a numeric one can be trusted.
func (t *table) roleOf(j int, all *mat.Dense, c *tally, needsClock bool) (role, error) {
	name, words := t.names[j], c.count[word]
	switch {
	case slices.Contains(t.Channels, name):
		return channel, t.checkNumeric(j, all, c)
	case slices.Contains(t.Labels, name):
		return label, nil
	case t.unnamed[j] && words+c.numbers() == 0:
		return unused, nil
	case words+c.numbers() == 0:
		t.notef("column %q is empty", name)
		return channel, nil
	case words > 0 && (len(t.Channels) > 0 || indexName().MatchString(name)):
		return label, nil
	case words > c.numbers() && !quantity().MatchString(tidy(c.first[word].cell)) && !isMeasured(all, j, c):
		if c.numbers() > 0 {
			t.notef("column %q is a label: %d of its cells are text and only %d are numbers", name, words, c.numbers())
		}
		return label, nil
	}
	if err := t.checkNumeric(j, all, c); err != nil {
		if len(t.Channels) > 0 {
			return label, nil
		}
		return channel, err
	}
	return t.numericRole(j, all.ColView(j), needsClock), nil
}

// isMeasured reports whether a column that is mostly words has too many fractions to be text.
func isMeasured(all *mat.Dense, j int, c *tally) bool {
	return 10*c.numbers() >= c.count[word] && floats.Count(hasFraction, mat.Col(nil, j, all)) >= 3
}

// numericRole tells times, row numbers and numbered classes from channels.
func (t *table) numericRole(j int, column mat.Vector, needsClock bool) role {
	const enough = 10 // rows, before a run of numbers counts as a pattern
	name, long := t.names[j], column.Len() >= enough
	mayCount := long && column.AtVec(enough-1)-column.AtVec(0) == enough-1
	if j > 0 && !mayCount && !isTellingName(name) {
		return channel
	}
	values := mat.Col(nil, 0, column)
	whole := !slices.ContainsFunc(values, hasFraction)
	step, even := evenStep(values)
	counts := even && step == 1
	named := timeName().MatchString(name) || long && (j == 0 || even) && timeWord().MatchString(name)
	isIndex := indexName().MatchString(name) || t.hasHeader && t.unnamed[j] ||
		counts && long && (j == 0 && t.width > 1 || values[0] == 0 || values[0] == 1) ||
		counterName().MatchString(name) && (counts || long && mostlyRises(values))
	switch {
	case named && needsClock && mostlyRises(values):
		return clock
	case named && mostlyRises(values):
		t.notef("column %q is a second time column, so it is a label", name)
		return label
	case named && long && timeWord().MatchString(name) && runsBackwards(values): // a falling T is a temperature
		t.notef("column %q is a time that runs backwards, so it is a label; the rows keep the file's order", name)
		return label
	case whole && codeName().MatchString(name):
		t.notef("column %q holds numbered classes or dates, so it is a label", name)
		return label
	case whole && isIndex:
		t.notef("column %q holds row numbers or identifiers, so it is a label", name)
		return label
	case even && t.unnamed[j] && (long || t.hasHeader) && t.width > 1:
		return clock
	case even && long:
		t.notef("column %q rises in even steps; if it is not a channel, name it in Options.Labels", name)
	}
	return channel
}

// isTellingName reports whether a name may be that of something other than a channel.
func isTellingName(name string) bool {
	return timeName().MatchString(name) || timeWord().MatchString(name) ||
		indexName().MatchString(name) || counterName().MatchString(name) || codeName().MatchString(name)
}

// checkNumeric refuses a column with a cell that is not a number, or that could be two numbers.
func (t *table) checkNumeric(j int, all *mat.Dense, c *tally) error {
	at := func(k kind) string {
		return fmt.Sprintf("%s %d, column %d (%q): %.40q", t.lineWord, c.first[k].line, j+1, t.names[j], tidy(c.first[k].cell))
	}
	if c.count[word] > 0 {
		cell := tidy(c.first[word].cell)
		other := numbers{comma: !t.numbers.comma}
		switch _, k := other.read(cell); {
		case k.isNumber():
			return fmt.Errorf("%s has a different decimal mark from the rest of the table; correct it, or set Options.Decimal", at(word))
		case cell == t.names[j]:
			return fmt.Errorf("%s repeats the names, as where two files were joined; remove that %s", at(word), t.lineWord)
		case quantity().MatchString(cell):
			return fmt.Errorf("%s is not a plain number; take off its unit or symbols, or keep the column as text with Options.Labels", at(word))
		case c.first[word].line == t.firstLine:
			return fmt.Errorf("%s is not a number; correct it, list it in Options.Missing, or if that %s is not data, set Options.Header or Options.Skip", at(word), t.lineWord)
		}
		return fmt.Errorf("%s is not a number; correct it, list it in Options.Missing, or keep the column as text with Options.Labels", at(word))
	}
	if c.count[grouped] == 0 || t.Decimal != 0 {
		return nil
	}
	if !t.numbers.sure || slices.ContainsFunc(mat.Col(nil, j, all), hasFraction) {
		return fmt.Errorf("%s may hold a decimal mark or a mark between thousands; set Options.Decimal to '.' or ','", at(grouped))
	}
	t.notef("%s is read as a whole number, with a mark between thousands", at(grouped))
	return nil
}

func (t *table) takeLabels(set *dataset.Set, columns []int) error {
	rows := set.X.RawMatrix().Rows
	text, err := t.readText(columns, rows)
	if err != nil {
		return err
	}
	for k, j := range columns {
		set.Labels = append(set.Labels, dataset.Label{Name: t.names[j], Values: text[k][:rows]})
		if set.Time == nil && set.Rate == 0 {
			t.takeStamps(set, t.names[j], text[k][:rows])
		}
	}
	return nil
}

// takeChannels packs the chosen columns of all into the front of its own array.
func (t *table) takeChannels(set *dataset.Set, all *mat.Dense, columns []int) {
	for _, j := range columns {
		set.Names = append(set.Names, t.names[j])
		if t.units != nil {
			set.Units = append(set.Units, t.units[j])
		}
	}
	if set.X = all; len(columns) == t.width && slices.IsSorted(columns) {
		return
	}
	raw := all.RawMatrix()
	set.X = mat.NewDense(raw.Rows, len(columns), raw.Data[:raw.Rows*len(columns)])
	picked := make([]float64, len(columns))
	for i := range raw.Rows {
		for k, j := range columns {
			picked[k] = raw.Data[i*raw.Stride+j]
		}
		set.X.SetRow(i, picked)
	}
}
