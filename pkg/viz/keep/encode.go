package keep

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"

	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"
	"gonum.org/v1/gonum/mat"
)

// An encoder writes values as bytes, to keep them or to hash them. Unlike JSON
// and gob it holds NaN and unexported fields, and it refuses what it would lose.
type encoder struct {
	buf   []byte
	key   *key // set when hashing, which allows interfaces and named functions
	depth int
}

const maxDepth = 1000

func marshal(v reflect.Value) ([]byte, error) {
	var e encoder
	if err := e.encode(v); err != nil {
		return nil, fmt.Errorf("cannot keep a %v: %w", v.Type(), err)
	}
	return e.buf, nil
}

func (e *encoder) word(w uint64) {
	if e.key != nil && len(e.buf) > 1<<16 {
		e.key.hash.Write(e.buf)
		e.buf = e.buf[:0]
	}
	e.buf = binary.LittleEndian.AppendUint64(e.buf, w)
}

func (e *encoder) floats(values ...float64) {
	for _, v := range values {
		e.word(math.Float64bits(v))
	}
}

func (e *encoder) text(s string) {
	e.word(uint64(len(s)))
	e.buf = append(e.buf, s...)
}

func (e *encoder) flag(b bool) bool {
	if b {
		e.word(1)
	} else {
		e.word(0)
	}
	return b
}

// exposed lifts the ban on using an addressable, unexported field.
func exposed(field reflect.Value) reflect.Value {
	return reflect.NewAt(field.Type(), field.Addr().UnsafePointer()).Elem()
}

// selfCoding is what every model implements.
type selfCoding interface {
	json.Marshaler
	json.Unmarshaler
}

// codesItself leaves out a struct that merely embeds a model, whose other fields would be lost.
func codesItself(t reflect.Type) bool {
	if !reflect.PointerTo(t).Implements(reflect.TypeFor[selfCoding]()) {
		return false
	}
	if t.Kind() == reflect.Struct {
		for field := range t.Fields() {
			if field.Anonymous && field.IsExported() && (field.Type.Implements(reflect.TypeFor[selfCoding]()) || codesItself(field.Type)) {
				return false
			}
		}
	}
	return true
}

func (e *encoder) encode(v reflect.Value) error {
	if e.depth++; e.depth > maxDepth {
		return errors.New("it refers to itself")
	}
	defer func() { e.depth-- }()
	if !v.CanAddr() {
		own := reflect.New(v.Type()).Elem()
		own.Set(v)
		v = own
	}
	switch p := v.Addr().Interface().(type) {
	case *[]float64:
		if e.flag(*p != nil) {
			e.word(uint64(len(*p)))
			e.floats(*p...)
		}
		return nil
	case *mat.Dense:
		e.matrix(p)
		return nil
	case *dataframe.DataFrame:
		return e.frame(*p)
	case selfCoding:
		if codesItself(v.Type()) {
			text, err := p.MarshalJSON()
			e.text(string(text))
			return err
		}
	}
	return e.encodeKind(v)
}

func (e *encoder) encodeKind(v reflect.Value) error {
	switch kind := v.Kind(); {
	case kind == reflect.Bool:
		e.flag(v.Bool())
	case v.CanInt():
		e.word(uint64(v.Int()))
	case v.CanUint():
		e.word(v.Uint())
	case v.CanFloat():
		e.floats(v.Float())
	case v.CanComplex():
		e.floats(real(v.Complex()), imag(v.Complex()))
	case kind == reflect.String:
		e.text(v.String())
	case kind == reflect.Struct:
		return e.fields(v)
	case kind == reflect.Array:
		return e.elements(v)
	case e.flag(!v.IsNil()):
		return e.referent(v)
	}
	return nil
}

// referent encodes what a value that is not nil refers to.
func (e *encoder) referent(v reflect.Value) error {
	switch kind := v.Kind(); {
	case kind == reflect.Pointer:
		return e.encode(v.Elem())
	case kind == reflect.Slice:
		e.word(uint64(v.Len()))
		return e.elements(v)
	case kind == reflect.Map:
		return e.entries(v)
	case kind == reflect.Func && e.key != nil:
		return e.key.addFunc(v)
	case kind == reflect.Interface && e.key != nil:
		if _, ok := v.Interface().(context.Context); ok {
			return nil
		}
		e.text(v.Elem().Type().String())
		if err := e.key.addType(v.Elem().Type()); err != nil {
			return err
		}
		return e.encode(v.Elem())
	case kind == reflect.Interface:
		return fmt.Errorf("%v is an interface: use the concrete type, here %v, or keep the numbers that you need from it", v.Type(), v.Elem().Type())
	}
	return fmt.Errorf("%v is a %v, which has no content to keep", v.Type(), v.Kind())
}

func (e *encoder) fields(v reflect.Value) error {
	for field, value := range v.Fields() {
		if e.key != nil && field.Name == "Progress" && value.Kind() == reflect.Func {
			continue
		}
		if err := e.encode(exposed(value)); err != nil {
			if e.depth > 8 {
				return err
			}
			return fmt.Errorf("field %s: %w", field.Name, err)
		}
	}
	return nil
}

func (e *encoder) elements(v reflect.Value) error {
	for i := range v.Len() {
		if err := e.encode(v.Index(i)); err != nil {
			return err
		}
	}
	return nil
}

// entries writes a map in the order of its encoded keys, which is repeatable.
func (e *encoder) entries(v reflect.Value) error {
	values := map[string]reflect.Value{}
	for k, value := range v.Seq2() {
		name, err := marshal(k)
		if err != nil {
			return err
		}
		values[string(name)] = value
	}
	if len(values) != v.Len() {
		return fmt.Errorf("%v has keys with equal content", v.Type())
	}
	e.word(uint64(len(values)))
	for _, name := range slices.Sorted(maps.Keys(values)) {
		e.buf = append(e.buf, name...)
		if err := e.encode(values[name]); err != nil {
			return err
		}
	}
	return nil
}

// matrix writes only the entries in view, not the rest of a sliced matrix.
func (e *encoder) matrix(m *mat.Dense) {
	r, c := m.Dims()
	e.word(uint64(r))
	e.word(uint64(c))
	for i := range r {
		e.floats(m.RawRowView(i)...)
	}
}

// A column is one series of a dataframe. Those not of floats are held as text,
// which is exact for them and in which gota marks a missing value.
type column struct {
	name   string
	kind   series.Type
	floats []float64
	texts  []string
}

func (e *encoder) frame(df dataframe.DataFrame) error {
	if df.Err != nil {
		return df.Err
	}
	var cols []column
	for _, name := range df.Names() {
		s := df.Col(name)
		if s.Type() == series.Float {
			cols = append(cols, column{name: name, kind: s.Type(), floats: s.Float()})
		} else {
			cols = append(cols, column{name: name, kind: s.Type(), texts: s.Records()})
		}
	}
	return e.encode(reflect.ValueOf(cols))
}
