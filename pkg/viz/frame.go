package viz

import (
	"cmp"
	"fmt"
	"math"
	"reflect"
	"slices"

	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// Col makes a named column, for [Frame] or a dataframe's Mutate method.
func Col[T float64 | int | string | bool](name string, values []T) series.Series {
	return series.New(values, columnTypes[reflect.TypeFor[T]().Kind()], name)
}

var columnTypes = map[reflect.Kind]series.Type{
	reflect.Float64: series.Float, reflect.Int: series.Int, reflect.String: series.String, reflect.Bool: series.Bool,
}

// Frame joins columns of one length into a dataframe.
func Frame(cols ...series.Series) dataframe.DataFrame {
	for _, c := range cols {
		if c.Len() != cols[0].Len() {
			return badFrame("column %q has %d rows, but %q has %d", c.Name, c.Len(), cols[0].Name, cols[0].Len())
		}
	}
	return dataframe.New(cols...)
}

func badFrame(format string, args ...any) dataframe.DataFrame {
	return dataframe.DataFrame{Err: fmt.Errorf(format, args...)}
}

// FromMatrix makes one column from each column of m. Give a name for every
// column, or one prefix: "s" gives s1, s2, …. The default prefix is "x".
func FromMatrix(m mat.Matrix, names ...string) dataframe.DataFrame {
	_, n := m.Dims()
	if len(names) > 1 && len(names) != n {
		return badFrame("%d names for a matrix with %d columns", len(names), n)
	}
	prefix := "x"
	if len(names) == 1 {
		prefix = names[0]
	}
	cols := make([]series.Series, n)
	for j := range cols {
		name := fmt.Sprint(prefix, j+1)
		if len(names) == n {
			name = names[j]
		}
		cols[j] = Col(name, mat.Col(nil, j, m))
	}
	return Frame(cols...)
}

// FromCells lists the entries of m as columns "row", "column" (both counted
// from 1) and "value", ready for [Heat].
func FromCells(m mat.Matrix) dataframe.DataFrame {
	r, c := m.Dims()
	rows, cols, values := make([]int, r*c), make([]int, r*c), make([]float64, r*c)
	for k := range values {
		rows[k], cols[k], values[k] = k/c+1, k%c+1, m.At(k/c, k%c)
	}
	return Frame(Col("row", rows), Col("column", cols), Col("value", values))
}

// FromFunc tabulates f at xs, as columns named x and y.
func FromFunc(x string, xs []float64, y string, f func(float64) float64) dataframe.DataFrame {
	ys := make([]float64, len(xs))
	for i, v := range xs {
		ys[i] = f(v)
	}
	return Frame(Col(x, xs), Col(y, ys))
}

// FromGrid tabulates f at every pair from xs and ys, as columns named x, y
// and z, ready for [Contour] or [Heat].
func FromGrid(x string, xs []float64, y string, ys []float64, z string, f func(x, y float64) float64) dataframe.DataFrame {
	n := len(xs) * len(ys)
	us, vs, zs := make([]float64, n), make([]float64, n), make([]float64, n)
	for k := range n {
		us[k], vs[k] = xs[k%len(xs)], ys[k/len(xs)]
		zs[k] = f(us[k], vs[k])
	}
	return Frame(Col(x, us), Col(y, vs), Col(z, zs))
}

// FromStructs makes one row from each struct and one column from each field,
// exported or not. Fields are numbers, strings or booleans. The tag
// `viz:"σ²"` renames a column and `viz:"-"` leaves it out.
func FromStructs[T any](rows []T) dataframe.DataFrame {
	t := reflect.TypeFor[T]()
	if t.Kind() != reflect.Struct {
		return badFrame("FromStructs needs a slice of structs, not of %v", t)
	}
	all := reflect.ValueOf(rows)
	var cols []series.Series
	for j := range t.NumField() {
		name := cmp.Or(t.Field(j).Tag.Get("viz"), t.Field(j).Name)
		switch zero := reflect.Zero(t.Field(j).Type); {
		case name == "-":
		case zero.CanFloat():
			cols = append(cols, fieldCol(name, all, j, reflect.Value.Float))
		case zero.CanInt():
			cols = append(cols, fieldCol(name, all, j, func(v reflect.Value) int { return int(v.Int()) }))
		case zero.CanUint():
			cols = append(cols, fieldCol(name, all, j, func(v reflect.Value) int { return int(v.Uint()) }))
		case zero.Kind() == reflect.String:
			cols = append(cols, fieldCol(name, all, j, reflect.Value.String))
		case zero.Kind() == reflect.Bool:
			cols = append(cols, fieldCol(name, all, j, reflect.Value.Bool))
		default:
			return badFrame("field %s is a %v, which fits no column: tag it `viz:\"-\"`", t.Field(j).Name, zero.Type())
		}
	}
	return Frame(cols...)
}

func fieldCol[T float64 | int | string | bool](name string, rows reflect.Value, field int, get func(reflect.Value) T) series.Series {
	values := make([]T, rows.Len())
	for i := range values {
		values[i] = get(rows.Index(i).Field(field))
	}
	return Col(name, values)
}

// Stack puts frames with the same columns one below another, and adds a column
// called name that holds each frame's label, ready for [Figure.By].
func Stack(name string, labels []string, frames ...dataframe.DataFrame) dataframe.DataFrame {
	if len(labels) != len(frames) || len(frames) == 0 {
		return badFrame("%d labels for %d frames", len(labels), len(frames))
	}
	parts := make([]dataframe.DataFrame, len(frames))
	for i, df := range frames {
		parts[i] = df.Mutate(Col(name, slices.Repeat(labels[i:i+1], df.Nrow())))
		switch df, first := parts[i], parts[0]; {
		case df.Err != nil:
			return df
		case !slices.Equal(df.Names(), first.Names()) || !slices.Equal(df.Types(), first.Types()):
			return badFrame("frame %q has columns %q %v, but %q has %q %v",
				labels[i], df.Names(), df.Types(), labels[0], first.Names(), first.Types())
		}
	}
	return bind(parts)
}

// bind joins frames by halves, since each join copies both sides.
func bind(frames []dataframe.DataFrame) dataframe.DataFrame {
	if len(frames) == 1 {
		return frames[0]
	}
	return bind(frames[:len(frames)/2]).RBind(bind(frames[len(frames)/2:]))
}

// Values returns a numeric column. It panics if there is none of that name.
func Values(df dataframe.DataFrame, name string) []float64 {
	return Must(numbers(df, name))
}

// Linspace returns n ≥ 2 evenly spaced values from first to last.
func Linspace(first, last float64, n int) []float64 {
	return floats.Span(make([]float64, n), first, last)
}

// Logspace returns n ≥ 2 values from first to last with a constant ratio.
// Unlike NumPy's, it takes the values themselves and not their exponents.
func Logspace(first, last float64, n int) []float64 {
	values := Linspace(math.Log10(first), math.Log10(last), n)
	for i, e := range values {
		values[i] = math.Pow(10, e)
	}
	values[0], values[n-1] = first, last
	return values
}

// Times returns the times in seconds of n samples taken at rate per second.
func Times(n int, rate float64) []float64 {
	t := make([]float64, n)
	for i := range t {
		t[i] = float64(i) / rate
	}
	return t
}
