package viz

import (
	"fmt"
	"slices"

	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"
)

// locate returns the index of each named column. Asking gota for the columns one
// by one would take time that grows as the square of their number.
func locate(df dataframe.DataFrame, names []string) ([]int, error) {
	if df.Err != nil {
		return nil, df.Err
	}
	index, places := indexOf(df.Names()), make([]int, len(names))
	for k, name := range names {
		var ok bool
		if places[k], ok = index[name]; !ok {
			return nil, fmt.Errorf("no column %q: the frame has %q", name, df.Names())
		}
	}
	return places, nil
}

func indexOf(names []string) map[string]int {
	index := make(map[string]int, len(names))
	for j, name := range names {
		index[name] = j
	}
	return index
}

// numberColumns returns copies of the named columns.
func numberColumns(df dataframe.DataFrame, names []string) ([][]float64, error) {
	places, err := locate(df, names)
	if err != nil {
		return nil, err
	}
	cols, types := make([][]float64, len(names)), df.Types()
	for k, j := range places {
		if types[j] == series.String {
			return nil, fmt.Errorf("column %q holds text, not numbers", names[k])
		}
		cols[k] = make([]float64, df.Nrow())
		for i := range cols[k] {
			cols[k][i] = df.Elem(i, j).Float()
		}
	}
	return cols, nil
}

func numbers(df dataframe.DataFrame, name string) ([]float64, error) {
	cols, err := numberColumns(df, []string{name})
	if err != nil {
		return nil, err
	}
	return cols[0], nil
}

// numericNames lists the columns of numbers, apart from those in except.
func numericNames(df dataframe.DataFrame, except ...string) []string {
	var names []string
	types := df.Types()
	for j, name := range df.Names() {
		if (types[j] == series.Float || types[j] == series.Int) && !slices.Contains(except, name) {
			names = append(names, name)
		}
	}
	return names
}

// texts returns a column as a reader would see it.
func texts(s series.Series) []string {
	out := make([]string, s.Len())
	for i := range out {
		out[i] = cellText(s.Elem(i))
	}
	return out
}

func cellText(e series.Element) string {
	if e.Type() == series.Float {
		return number(e.Float())
	}
	return e.String()
}

// number formats v with six significant digits, so that only zero reads as 0.
func number(v float64) string { return fmt.Sprintf("%.6g", v) }

func finite(v float64) bool { return v-v == 0 }
