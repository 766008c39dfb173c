// Package kernel holds the loops whose cost grows with the number of samples.
//
// Samples are processed [Width] at a time. A block is a flat slice of rows of
// Width lanes: row i holds coordinate i, and lane t belongs to sample t, so
// element (i, t) is at i*Width+t. Functions on blocks take their row counts
// from the lengths of their arguments. Small matrices are flat and row-major.
//
// [RowsOf] and [View] turn a matrix into [Data], [Data.Each] visits its blocks
// in parallel, and [Mul], [Outer], [Exp] and [Log] work on one block.
// [Mixture] is the fused loop of any Gaussian mixture, [Tree] and [Factorial] are
// cheaper ones for independent sources, and [Pointwise] serves a single sample.
// Results do not depend on GOMAXPROCS. Mismatched lengths are programming errors, and panic.
//
// The innermost loops exist for AVX-512, AVX2 and in Go. The assembly comes from
// the generator in _asm, whose package comment says how to add a loop.
package kernel

//go:generate go run -C _asm .
