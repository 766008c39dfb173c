package wav

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/data/internal/sample"
)

// Encoding is the way a sample is stored.
type Encoding int

// The encodings. The value of each but Exact is its size in bytes.
const (
	Exact   Encoding = 0 // the smallest of the others that changes no value
	Int16   Encoding = 2 // rounds; values must lie in [-1, 1]. Every player reads it.
	Float32 Encoding = 4 // rounds to 24 significant bits, and never clips
	Float64 Encoding = 8
)

// Write encodes x as a WAV file with rate samples a second. It never clips: a
// value that the encoding cannot hold is an error, and nothing is written.
func Write(w io.Writer, x mat.Matrix, rate float64, e Encoding) error {
	if x == nil {
		return errors.New("there are no samples to write")
	}
	dense, ok := x.(*mat.Dense)
	if !ok {
		dense = mat.DenseCopyOf(x)
	}
	e, err := e.resolve(dense)
	if err != nil {
		return err
	}
	rows, channels := dense.Dims()
	if err := e.writeHeader(w, rows, channels, rate); err != nil {
		return err
	}
	return e.format().Write(w, dense)
}

// Writer encodes a WAV file piece by piece, for one that is too long to hold.
type Writer struct {
	w              io.Writer
	encoding       Encoding
	left, channels int
}

// NewWriter writes the header of a file of the given size. The samples are not
// yet known, so Exact means Float64.
func NewWriter(w io.Writer, samples, channels int, rate float64, e Encoding) (*Writer, error) {
	e = cmp.Or(e, Float64)
	if _, known := limits[e]; !known || samples < 1 || channels < 1 {
		return nil, fmt.Errorf("cannot write %d samples of %d channels in WAV encoding %d", samples, channels, e)
	}
	if err := e.writeHeader(w, samples, channels, rate); err != nil {
		return nil, err
	}
	return &Writer{w, e, samples, channels}, nil
}

// Write appends a block of samples. Like the function Write, it never clips.
// The file is whole once all the samples promised to NewWriter are written.
func (w *Writer) Write(x *mat.Dense) error {
	if _, err := w.encoding.resolve(x); err != nil {
		return err
	}
	rows, channels := x.Dims()
	if rows > w.left || channels != w.channels {
		return fmt.Errorf("the block is %d×%d, but the WAV header leaves room for %d×%d", rows, channels, w.left, w.channels)
	}
	w.left -= rows
	return w.encoding.format().Write(w.w, x)
}

func (e Encoding) format() sample.Format {
	if e == Int16 {
		return sample.Format{Kind: sample.Signed, Size: 2}
	}
	return sample.Format{Kind: sample.Float, Size: int(e)}
}

// limits has the largest magnitude that each encoding holds.
var limits = map[Encoding]float64{Exact: math.MaxFloat64, Int16: 1, Float32: math.MaxFloat32, Float64: math.MaxFloat64}

// resolve checks that e can hold every value of x, and replaces Exact by its choice.
func (e Encoding) resolve(x *mat.Dense) (Encoding, error) {
	limit, ok := limits[e]
	if !ok {
		return e, fmt.Errorf("unknown WAV encoding %d", e)
	}
	if x == nil || x.IsEmpty() {
		return e, errors.New("there are no samples to write")
	}
	smallest := Int16
	for i := range x.RawMatrix().Rows {
		for j, v := range x.RawRowView(i) {
			switch {
			case !(math.Abs(v) <= limit):
				return e, fmt.Errorf("row %d, column %d is %g, which this WAV encoding cannot hold", i, j, v)
			case smallest == Float64:
			case float64(float32(v)) != v:
				smallest = Float64
			case smallest == Int16 && (math.Abs(v) > 1 || float64(sample.Int16(v)) != v*(1<<15)):
				smallest = Float32
			}
		}
	}
	if e == Exact {
		return smallest, nil
	}
	return e, nil
}

func (e Encoding) writeHeader(w io.Writer, rows, channels int, rate float64) error {
	header, err := e.header(rows, channels, rate)
	if err == nil {
		_, err = w.Write(header)
	}
	return err
}

// header returns everything that comes before the samples.
func (e Encoding) header(rows, channels int, rate float64) ([]byte, error) {
	frame := int64(channels) * int64(e)
	size := int64(rows) * frame
	switch {
	case frame > math.MaxUint16:
		return nil, fmt.Errorf("a WAV file cannot hold %d channels; if those are the samples, transpose the matrix", channels)
	case !(rate >= 1) || rate != math.Trunc(rate) || rate*float64(frame) > math.MaxUint32:
		return nil, fmt.Errorf("a WAV file needs a sample rate that is a positive whole number of hertz, not %g; set Rate, or write CSV or NPY", rate)
	case size > math.MaxUint32-64:
		return nil, fmt.Errorf("%d bytes of samples exceed a WAV file's 4 GiB; write NPY", size)
	}
	le := binary.LittleEndian
	tag, extra := uint16(tagPCM), []byte(nil)
	if e != Int16 { // other formats add an empty extension to fmt, and a fact chunk
		tag, extra = tagFloat, le.AppendUint32([]byte("\x00\x00fact\x04\x00\x00\x00"), uint32(rows))
	}
	b := le.AppendUint32([]byte("RIFF"), uint32(36+int64(len(extra))+size))
	b = le.AppendUint32(append(b, "WAVEfmt "...), uint32(16+min(len(extra), 2)))
	b = le.AppendUint16(le.AppendUint16(b, tag), uint16(channels))
	b = le.AppendUint32(le.AppendUint32(b, uint32(rate)), uint32(rate)*uint32(frame))
	b = le.AppendUint16(le.AppendUint16(b, uint16(frame)), uint16(8*e))
	return le.AppendUint32(append(append(b, extra...), "data"...), uint32(size)), nil
}
