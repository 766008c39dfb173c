// Package gmm fits mixtures of Gaussians by EM (Dempster, Laird and Rubin, 1977).
//
// [Fit] and [Select] take these steps:
//
//  1. division.go separates outliers and repeated rows from the others.
//  2. starts.go makes starts by k-means, search.go picks the best by successive
//     halving, and moves.go lists the changes that may lead to a better optimum,
//     such as a restart with the columns that show groups stretched (stretch.go).
//  3. fit.go runs EM to the end on all the rows.
//
// selection.go chooses which families and sizes to fit. Where the families are many,
// exchange.go takes the place of step 2 and lets them start from each other's groups.
//
// em.go has the M step, and pack.go the vector of parameters that acceleration
// works on. Where components share only part of a covariance, gaussian.Constraint completes the step.
package gmm
