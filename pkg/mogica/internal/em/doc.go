// Package em is the one expectation–maximisation loop.
//
// A model supplies its update as a [Step] on a flat vector of parameters. [Run]
// iterates it, extrapolates from the last few updates wherever that raises the
// likelihood, and decides when to stop.
//
// Extrapolated points are affine combinations of the model's own updates. So
// weights still sum to one, symmetric matrices stay symmetric, and a parameter
// that the update never changes keeps its bits. Inequalities can break: a Step
// returns an error for such a point, and Run falls back on the plain update.
//
// Extrapolation works best when the parameters have similar scales, as they do
// on whitened data.
package em
