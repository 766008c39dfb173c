package table

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
)

var (
	// summaryWord matches the label of a row that sums up the others.
	summaryWord = pattern(`^(?i:(grand )?totals?|sum|summe|gesamt|mean|average|avg|mittelwert|median):?$`)
	// statisticWord matches labels that mean so only beside such a row: Max may be a person, and SD a state.
	statisticWord = pattern(`^(?i:s\.?d\.?|st(d|andard)?\.? ?dev(iation|\.)?|std|sem?|var(iance)?|min(imum)?|max(imum)?|n|count):?$`)
)

// findSummary looks for last rows that are labelled as totals or statistics, as no earlier row near them is.
func (t *table) findSummary() {
	var run []place // the labelled rows since the last row of data
	seen, earlier := false, false
	isSummary := func(p place) bool { return summaryWord().MatchString(p.cell) }
	for i := len(t.parts) - 1; i >= 0 && !seen && t.width > 1; i-- {
		_ = t.scanData(t.parts[i], func() {}, func(line int, cells []string) { // readBody reports any fault
			if label := summaryLabel(cells); label != "" {
				run = append(run, place{line, label})
			} else {
				earlier, run = earlier || slices.ContainsFunc(run, isSummary), run[:0]
			}
			seen = true
		})
	}
	first := slices.IndexFunc(run, isSummary)
	if first < 0 || earlier {
		return
	}
	if first == 1 { // one such word just above a total is more likely to be data
		run = run[1:]
	}
	repeats := slices.ContainsFunc(run[1:], func(p place) bool { return p.cell == run[0].cell }) // a group of rows, not a summary
	if run[0].line > t.firstLine && !repeats {
		t.summaryLine = run[0].line
		t.notef("left out the summary from %s %d on, which is labelled %q", t.lineWord, run[0].line, run[0].cell)
	}
}

// summaryLabel returns the word, in one of a row's first two cells, that may mark it as a summary.
func summaryLabel(cells []string) string {
	for _, cell := range cells[:2] {
		if cell == "" || cell[0] <= '9' || len(cell) > 24 {
			continue
		}
		if cell = tidy(cell); summaryWord().MatchString(cell) || statisticWord().MatchString(cell) {
			return cell
		}
	}
	return ""
}

// withoutSums leaves out a last row, however it is labelled, in which every number is the sum of its column.
func (t *table) withoutSums(all *mat.Dense) *mat.Dense {
	const enough = 10 // rows, before that cannot be chance
	last, sums := all.RawMatrix().Rows-1, 0
	if last < enough {
		return all
	}
	for j, v := range all.RawRowView(last) {
		if math.IsNaN(v) {
			continue
		}
		sum := 0.0
		for i := range last {
			if above := all.At(i, j); !math.IsNaN(above) {
				sum += above
			}
		}
		if !(math.Abs(sum-v) <= 1e-9*math.Abs(sum)) || math.IsInf(sum, 0) {
			return all
		}
		if math.Abs(v) > 1 || hasFraction(v) { // a lone 0 or 1 is a sum too easily
			sums++
		}
	}
	if sums < 2 {
		return all
	}
	t.notef("left out the last row, which holds the sums of those above")
	return all.Slice(0, last, 0, t.width).(*mat.Dense)
}
