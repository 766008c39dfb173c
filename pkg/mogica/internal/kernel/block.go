package kernel

import "slices"

// Width is the number of samples in a block.
const Width = 128

// Block is Width consecutive samples, held column-wise and read-only.
// Lanes from N on are padding, with value 0 and weight 0.
type Block struct {
	Start   int       // index of the first sample, a multiple of Width
	N       int       // number of real samples
	X       []float64 // Dim×Width
	Weights []float64 // Width
}

// Unweighted reports whether the block is full, and its data have no weights.
func (b Block) Unweighted() bool { return &b.Weights[0] == &ones[0] }

// Row returns row i of a block.
func Row(block []float64, i int) []float64 { return block[i*Width:][:Width:Width] }

// Scatter writes y, which has a lane for each sample of b, into those samples'
// rows of the row-major matrix dst. It does not write the padding.
func (b Block) Scatter(dst []float64, stride int, y []float64) {
	scatter(dst[b.Start*stride:], y, stride, Width, b.N, len(y)/Width)
}

// Gather is the inverse of Scatter: it fills the block y from the samples' rows of src.
func (b Block) Gather(y, src []float64, stride int) {
	for lo, m := 0, len(y)/Width; lo < m; lo += len(zeros) {
		gather(y[lo*Width:], src[b.Start*stride+lo:], zeros, Width, stride, b.N, min(len(zeros), m-lo))
	}
}

// NewBlock returns a zeroed block with the given number of rows. Go aligns
// allocations of these sizes to a cache line.
func NewBlock(rows int) []float64 { return make([]float64, rows*Width) }

// Carve cuts a block with the given number of rows off the front of *memory.
func Carve(memory *[]float64, rows int) []float64 {
	block := (*memory)[: rows*Width : rows*Width]
	*memory = (*memory)[rows*Width:]
	return block
}

// Span returns rows lo to hi−1 of a block.
func Span(block []float64, lo, hi int) []float64 { return block[lo*Width : hi*Width] }

// CopyLane copies one sample from the block src to the block dst.
func CopyLane(dst []float64, to int, src []float64, from int) {
	for at := 0; at < len(dst); at += Width {
		dst[at+to] = src[at+from]
	}
}

// Fill sets every lane of a block to v.
func Fill(block []float64, v float64) {
	// Copying an array uses vector stores on every processor.
	eight := [8]float64{v, v, v, v, v, v, v, v}
	for i := range len(block) / Width {
		row := lanesOf(block, i)
		for t := 0; t <= Width-8; t += 8 {
			*(*[8]float64)(row[t:]) = eight
		}
	}
}

var zeros, ones = NewBlock(1), slices.Repeat([]float64{1}, Width)

// Zeros returns a read-only row of zeros.
func Zeros() []float64 { return zeros }

// Ones returns a read-only row of ones.
func Ones() []float64 { return ones }
