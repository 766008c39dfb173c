package keep

import (
	"encoding/binary"
	"errors"
	"math"
	"reflect"

	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"
	"gonum.org/v1/gonum/mat"
)

// A decoder reads what an encoder wrote for the same type. The file's name and
// checksum guarantee that, so it checks no lengths.
type decoder struct{ rest []byte }

func (d *decoder) word() uint64 {
	w := binary.LittleEndian.Uint64(d.rest)
	d.rest = d.rest[8:]
	return w
}

func (d *decoder) float() float64 { return math.Float64frombits(d.word()) }

func (d *decoder) floats(n int) []float64 {
	values := make([]float64, n)
	for i := range values {
		values[i] = d.float()
	}
	return values
}

func (d *decoder) text() []byte {
	n := d.word()
	text := d.rest[:n]
	d.rest = d.rest[n:]
	return text
}

// decode fills v, which is addressable and zero.
func (d *decoder) decode(v reflect.Value) error {
	switch p := v.Addr().Interface().(type) {
	case *[]float64:
		if d.word() == 1 {
			*p = d.floats(int(d.word()))
		}
		return nil
	case *mat.Dense:
		if r, c := int(d.word()), int(d.word()); r*c > 0 {
			*p = *mat.NewDense(r, c, d.floats(r*c))
		}
		return nil
	case *dataframe.DataFrame:
		return d.frame(p)
	case selfCoding:
		if codesItself(v.Type()) {
			return p.UnmarshalJSON(d.text())
		}
	}
	return d.decodeKind(v)
}

func (d *decoder) decodeKind(v reflect.Value) (err error) {
	switch kind := v.Kind(); {
	case kind == reflect.Bool:
		v.SetBool(d.word() == 1)
	case v.CanInt():
		v.SetInt(int64(d.word()))
	case v.CanUint():
		v.SetUint(d.word())
	case v.CanFloat():
		v.SetFloat(d.float())
	case v.CanComplex():
		v.SetComplex(complex(d.float(), d.float()))
	case kind == reflect.String:
		v.SetString(string(d.text()))
	case kind == reflect.Struct:
		for i := 0; i < v.NumField() && err == nil; i++ {
			err = d.decode(exposed(v.Field(i)))
		}
	case kind == reflect.Array:
		return d.elements(v)
	case d.word() == 0: // nil
	case kind == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		return d.decode(v.Elem())
	case kind == reflect.Slice:
		n := int(d.word())
		v.Set(reflect.MakeSlice(v.Type(), n, n))
		return d.elements(v)
	case kind == reflect.Map:
		v.Set(reflect.MakeMap(v.Type()))
		for n := d.word(); n > 0 && err == nil; n-- {
			k, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
			err = errors.Join(d.decode(k), d.decode(value))
			v.SetMapIndex(k, value)
		}
	}
	return err
}

func (d *decoder) elements(v reflect.Value) (err error) {
	for i := 0; i < v.Len() && err == nil; i++ {
		err = d.decode(v.Index(i))
	}
	return err
}

func (d *decoder) frame(df *dataframe.DataFrame) error {
	var cols []column
	if err := d.decode(reflect.ValueOf(&cols).Elem()); err != nil || cols == nil {
		return err
	}
	all := make([]series.Series, len(cols))
	for j, c := range cols {
		if c.kind == series.Float {
			all[j] = series.New(c.floats, c.kind, c.name)
		} else {
			all[j] = series.New(c.texts, c.kind, c.name)
		}
	}
	*df = dataframe.New(all...)
	return df.Err
}
