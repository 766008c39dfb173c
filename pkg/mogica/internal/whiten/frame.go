package whiten

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/pkg/mogica/internal/block"
	"github.com/mogica/mogica/pkg/mogica/internal/check"
	"github.com/mogica/mogica/pkg/mogica/internal/store"
)

// Frame is a change of coordinates z = Map·(x − Mean) from M channels to an
// R-dimensional subspace. Mean + Back·z is the projection of x onto it.
// A frame is never changed once it is made.
type Frame struct {
	Mean []float64
	Map  *mat.Dense // R×M
	Back *mat.Dense // M×R, with Map·Back = I
	// LogJacobian turns a log-density of z into one of x on the subspace, when added.
	LogJacobian float64
	Rank        int   // of the data, which is at least R
	Constant    []int // the channels that do not vary
	Names       check.Names
	// Noise has each channel's noise variance as a multiple of their mean. It is nil if they are equal.
	Noise []float64
}

// Dims returns the number of channels and the dimension of the subspace.
func (f *Frame) Dims() (m, r int) { return f.Back.Dims() }

// View returns the rows in the frame's coordinates, without copying them.
func (f *Frame) View(rows block.Rows) *block.Data { return block.View(rows, f.Mean, f.Map) }

// At returns the same frame with another mean.
func (f *Frame) At(mean []float64) *Frame {
	moved := *f
	moved.Mean = slices.Clone(mean)
	return &moved
}

// Named returns the same frame with names for its channels.
func (f *Frame) Named(names check.Names) *Frame {
	named := *f
	named.Names = names
	return &named
}

// CentredOn returns the same frame with its mean moved to the point whose coordinates are z.
func (f *Frame) CentredOn(z mat.Vector) *Frame {
	var mean mat.Dense
	mean.Mul(f.Back, z)
	floats.Add(mean.RawMatrix().Data, f.Mean)
	return f.At(mean.RawMatrix().Data)
}

// newFrame completes a frame from its maps.
func newFrame(mean []float64, forward, back *mat.Dense, rank int, constant []int) *Frame {
	return &Frame{mean, forward, back, -logVolume(back), rank, constant, nil, nil}
}

// logVolume returns ½ ln|BᵀB|. Householder QR stays accurate for rows in very
// different units if the longest come first.
func logVolume(b *mat.Dense) float64 {
	m, r := b.Dims()
	lengths, order := make([]float64, m), make([]int, m)
	for i := range lengths {
		lengths[i] = -floats.Norm(b.RawRowView(i), 2)
	}
	floats.ArgsortStable(lengths, order)
	sorted := mat.NewDense(m, r, nil)
	for i, row := range order {
		sorted.SetRow(i, b.RawRowView(row))
	}
	// mat.QR would also estimate the condition number, which takes longer than a small factorisation.
	work := make([]float64, 33*r) // the reflectors' scales, and panels of 32 columns
	lapack64.Geqrf(sorted.RawMatrix(), work[:r], work[r:], 32*r)
	sum := 0.0
	for i := range r {
		sum += math.Log(math.Abs(sorted.At(i, i)))
	}
	return sum
}

type frameRecord struct {
	Mean     []float64    `json:"mean"`
	Map      store.Matrix `json:"map"`
	Back     store.Matrix `json:"back"`
	Rank     int          `json:"rank"`
	Constant []int        `json:"constantChannels"`
	Names    []string     `json:"channelNames,omitempty"`
	Noise    []float64    `json:"noiseRatios,omitempty"`
}

// MarshalJSON implements json.Marshaler.
func (f *Frame) MarshalJSON() ([]byte, error) {
	return json.Marshal(frameRecord{f.Mean, store.MatrixOf(f.Map), store.MatrixOf(f.Back), f.Rank, f.Constant, f.Names, f.Noise})
}

// UnmarshalJSON implements json.Unmarshaler.
func (f *Frame) UnmarshalJSON(data []byte) error {
	var rec frameRecord
	if err := json.Unmarshal(data, &rec); err != nil {
		return err
	}
	forward, errMap := rec.Map.Dense("the frame's map")
	back, errBack := rec.Back.Dense("the frame's inverse map")
	if err := errors.Join(errMap, errBack); err != nil {
		return err
	}
	r, m := forward.Dims()
	if bm, br := back.Dims(); bm != m || br != r || r > m {
		return fmt.Errorf("the frame's maps are %d×%d and %d×%d", r, m, bm, br)
	}
	if err := errors.Join(check.Vector("the mean", rec.Mean, m), check.Indices("constantChannels", rec.Constant, m), check.Names(rec.Names).Check(m)); err != nil {
		return err
	}
	*f = *newFrame(rec.Mean, forward, back, rec.Rank, rec.Constant).Named(rec.Names)
	if f.Noise = rec.Noise; f.Noise != nil && (len(f.Noise) != m || floats.Min(f.Noise) < 0) {
		return fmt.Errorf("noiseRatios must have %d entries, and none negative", m)
	}
	if math.IsInf(f.LogJacobian, 0) {
		return errors.New("the frame's maps are singular")
	}
	return nil
}
