package wav

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/data/internal/sample"
)

// Format tags of the fmt chunk.
const (
	tagPCM        = 1
	tagFloat      = 3
	tagExtensible = 0xFFFE
)

// unknownSize stands for the size of the samples in RF64 files, and in files written to a pipe.
const unknownSize = math.MaxUint32

// header is what the chunks before the samples say.
type header struct {
	order    binary.ByteOrder
	format   sample.Format
	channels int
	rate     float64
	offset   int64 // where the samples start
	size     int64 // their length in bytes
}

// Reader decodes a WAV file piece by piece, for one that is too long to hold.
type Reader struct {
	Samples, Channels int
	Rate              float64 // in hertz

	r io.ReaderAt
	h header
}

// NewReader checks the header of the WAV file of size bytes in r.
func NewReader(r io.ReaderAt, size int64) (*Reader, error) {
	h, err := readHeader(r, size)
	if err != nil {
		return nil, err
	}
	frame := int64(h.channels * h.format.Size)
	switch {
	case h.size > size-h.offset:
		return nil, fmt.Errorf("the WAV header promises %d bytes of samples but the file holds %d: it is truncated", h.size, size-h.offset)
	case h.size <= 0:
		return nil, errors.New("the WAV file holds no samples")
	case h.size%frame != 0:
		return nil, fmt.Errorf("the WAV file's %d bytes of samples are not a whole number of %d-byte frames: it is truncated or damaged", h.size, frame)
	}
	return &Reader{int(h.size / frame), h.channels, h.rate, r, h}, nil
}

// Read decodes the WAV file of size bytes in r, and returns its samples and
// their rate in hertz. Integers are scaled to [-1, 1); floats are as stored.
func Read(r io.ReaderAt, size int64) (x *mat.Dense, rate float64, err error) {
	reader, err := NewReader(r, size)
	if err != nil {
		return nil, 0, err
	}
	if x, err = reader.rows(0, reader.Samples); err != nil {
		return nil, 0, err
	}
	return x, reader.Rate, nil
}

// blockRows is the length of the blocks that Blocks yields.
const blockRows = 1 << 16

// Blocks yields the samples in consecutive blocks, scaled as by Read. Each loop
// over it starts from the beginning, and an error ends the loop.
func (r *Reader) Blocks(yield func(mat.Matrix, error) bool) {
	for first := 0; first < r.Samples; first += blockRows {
		block, err := r.rows(first, min(blockRows, r.Samples-first))
		if !yield(block, err) || err != nil {
			return
		}
	}
}

func (r *Reader) rows(first, n int) (*mat.Dense, error) {
	format, scale := r.h.format, 1.0
	if format.Kind != sample.Float {
		scale = math.Ldexp(1, 1-8*format.Size)
	}
	x := mat.NewDense(n, r.h.channels, nil)
	values := x.RawMatrix().Data
	err := format.Read(values, r.r, r.h.offset+int64(first)*int64(r.h.channels*format.Size), scale)
	if format.Kind == sample.Unsigned {
		floats.AddConst(-1, values)
	}
	return x, err
}

// readHeader walks the chunks up to the samples.
func readHeader(r io.ReaderAt, size int64) (header, error) {
	h := header{order: binary.LittleEndian}
	var buf [48]byte // a chunk's name and length, and all that is needed of its body
	err := sample.ReadFull(r, buf[:12], 0)
	kind := string(buf[:4]) + string(buf[8:12])
	if err != nil || kind != "RIFFWAVE" && kind != "RIFXWAVE" && kind != "RF64WAVE" {
		return h, errors.New("not a WAV file: it does not start with RIFF and WAVE")
	}
	if kind == "RIFXWAVE" {
		h.order = binary.BigEndian
	}
	longSize := int64(-1)
	for at := int64(12); at+8 <= size; {
		chunk := buf[:min(int64(len(buf)), size-at)]
		if err := sample.ReadFull(r, chunk, at); err != nil {
			return h, err
		}
		length := int64(h.order.Uint32(chunk[4:]))
		body := chunk[8:min(int64(len(chunk)), 8+length)]
		switch name := string(chunk[:4]); {
		case name == "ds64" && len(body) >= 16:
			longSize = int64(min(h.order.Uint64(body[8:]), math.MaxInt64))
		case name == "fmt ":
			if err := h.parseFormat(body); err != nil {
				return h, err
			}
		case name == "data" && h.channels == 0:
			return h, errors.New("the WAV file has no fmt chunk before its samples")
		case name == "data":
			h.offset, h.size = at+8, length
			if length == unknownSize && longSize >= 0 {
				h.size = longSize
			} else if length == unknownSize {
				h.size = size - h.offset
			}
			return h, nil
		}
		at += 8 + length + length%2
	}
	return h, errors.New("the WAV file ends before its samples start: it is truncated")
}

// parseFormat reads the body of the fmt chunk.
func (h *header) parseFormat(b []byte) error {
	if len(b) < 16 {
		return errors.New("the WAV file's fmt chunk is truncated")
	}
	tag := uint32(h.order.Uint16(b))
	if tag == tagExtensible && len(b) >= 28 {
		tag = h.order.Uint32(b[24:])
	}
	if tag != tagPCM && tag != tagFloat {
		return fmt.Errorf("the WAV file is compressed (format tag %#x); export it as PCM or floating point", tag)
	}
	h.channels, h.rate = int(h.order.Uint16(b[2:])), float64(h.order.Uint32(b[4:]))
	frame, bits := int(h.order.Uint16(b[12:])), int(h.order.Uint16(b[14:]))
	if h.channels == 0 || h.rate == 0 {
		return fmt.Errorf("the WAV header gives %d channels at %g Hz", h.channels, h.rate)
	}
	h.format = sample.Format{Kind: sample.Signed, Size: frame / h.channels, BigEndian: h.order == binary.BigEndian}
	if tag == tagFloat {
		h.format.Kind = sample.Float
	} else if h.format.Size == 1 {
		h.format.Kind = sample.Unsigned
	}
	if frame%h.channels != 0 || bits > 8*h.format.Size || !h.format.Valid() {
		return fmt.Errorf("the WAV header gives %d-byte frames for %d channels of %d bits, which is not a known layout", frame, h.channels, bits)
	}
	return nil
}
