// Package exactfit maximises the likelihood that package exact sums. [FitML] and [FitEBM]
// each list the steps for their model, which are these:
//
//  1. Several starts compete on a small subsample, by successive halving (starts.go).
//  2. Flips, swaps and splits of columns try to leave the best optimum (moves.go).
//  3. The best few distinct optima are compared on more data.
//  4. Learned priors gain components while the BIC improves (grow.go).
//  5. Two columns of A that share a source are merged, which frees one for another source (merge.go).
//  6. L-BFGS converges on all the data.
//  7. Refits to halves of the data show which columns of A are in doubt (stability.go).
//
// A new kind of change to the columns is a proposal in moves.go, added to those lists.
package exactfit
