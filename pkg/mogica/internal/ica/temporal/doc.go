// Package temporal improves a square fit by using the order of its rows.
//
// Each source is an autoregressive process whose innovations have a learned
// mixture density (Pearlmutter and Parra, 1997; Pham and Garat, 1997). With
// order 0 that is the model of package square. With Gaussian innovations it
// separates by spectra alone, as SOBI does.
//
// [Refine] first undoes any change of gain (see [Levelled]), and then considers four candidates:
//
//   - [Rows] takes the rows singly.
//   - [Shared] gives all the sources one filter, which is ICA of the innovations
//     (Hyvärinen, 1998). It separates slow sources, and ignores drift.
//   - [Lagged] is SOBI, which white noise does not bias.
//   - [Separate] gives each source its own filter. It also separates Gaussian
//     sources and harmonics, but noise or hum in the channels can mislead it.
//
// If a source drifts, it also considers them for the rows less their baseline (see [Detrended]).
// It keeps the one whose sources are least dependent and furthest from Gaussian, by one score (dependence.go).
// Candidates that score almost as well are kept as rivals, and add to the stated errors.
//
// The result is always a model of single rows: only its directions come from here.
package temporal
