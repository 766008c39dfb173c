// Package contract is the test that every fitter joins. It feeds a fitter the
// inputs that commonly trip up such code, and checks the promises that all
// models make: odd units and offsets, rank-deficient and constant channels,
// silence and outliers, weights, caps, cancellation, determinism and saving.
//
// What only one family can be asked, such as a Heywood case, is tested beside
// that family.
package contract
