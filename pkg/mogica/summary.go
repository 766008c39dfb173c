package mogica

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// summarySources is the number of sources that a summary lists.
const summarySources = 16

// String summarises the model: its size, how it was fitted, each source's
// shape, and anything about the data that limits what it means.
func (m *ML) String() string {
	var noise string
	if m.noise > 0 {
		noise = fmt.Sprintf(", noise variance %.3g", m.noise)
		if ratios := m.shared.Frame.Noise; ratios != nil {
			noise += fmt.Sprintf(" on average, from %.3g to %.3g", m.noise*floats.Min(ratios), m.noise*floats.Max(ratios))
		}
	}
	return m.summary("ML", noise)
}

// String summarises the model: its size, how it was fitted, each source's
// shape, and anything about the data that limits what it means.
func (m *EBM) String() string { return m.summary("EBM", "") }

func (m *model) summary(kind, detail string) string {
	if m.shared.Empty() {
		return "empty model"
	}
	var b strings.Builder
	if m.history.Samples > 0 {
		fmt.Fprintln(&b, m.Verdict())
	}
	channels, d := m.Dims()
	fmt.Fprintf(&b, "%s model: %d channels, %d sources%s", kind, channels, d, detail)
	origin := "given"
	if m.history.LearnedPrior {
		origin = "learned"
	}
	fmt.Fprintf(&b, "\nprior: %s, %s; likelihood: %s\n%v\n", m.prior.record().Kind, origin, m.method, m.shared.Status)
	b.WriteString(m.sourceTable())
	for _, note := range m.notes() {
		fmt.Fprintf(&b, "note: %s\n", note)
	}
	return strings.TrimSuffix(b.String(), "\n")
}

func (m *model) sourceTable() string {
	lines := []string{"source\tcomponents\tskewness\texcess kurtosis\tlength of direction\t"}
	marginals := m.prior.Marginals()
	for i, source := range marginals[:min(len(marginals), summarySources)] {
		_, skewness, kurtosis := source.Moments()
		length := floats.Norm(mat.Col(nil, i, &m.shared.Directions), 2)
		lines = append(lines, fmt.Sprintf("%d\t%d\t%.2f\t%.2f\t%.4g\t", i, source.Len(), skewness, kurtosis, length))
	}
	var b strings.Builder
	table := tabwriter.NewWriter(&b, 0, 0, 2, ' ', tabwriter.AlignRight)
	_, _ = fmt.Fprintln(table, strings.Join(lines, "\n")) // a Builder does not fail
	_ = table.Flush()
	if more := len(marginals) - summarySources; more > 0 {
		fmt.Fprintf(&b, "  … and %d more\n", more)
	}
	return b.String()
}

func (m *model) notes() []string {
	notes := m.shared.Notes()
	if m.history.Objective != Likelihood {
		notes = append(notes, fmt.Sprintf("the fit was by %s; the score is still the mean log-density", m.history.Objective))
	}
	if m.history.Levelled {
		notes = append(notes, "all the sources change in loudness together, so the directions were found with that undone")
	}
	if m.history.Detrended {
		notes = append(notes, "the baseline moves slowly, so the directions were found with it removed")
	}
	if m.history.Model != "" {
		notes = append(notes, fmt.Sprintf("the directions come from the order of the rows (%s); the score is still that of single rows", m.history.Model))
	}
	return notes
}
