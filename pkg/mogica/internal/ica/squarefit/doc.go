// Package squarefit maximises the factorised likelihood of package square.
//
// [Fit] finds a start on a subsample with package fastica,
// and rotates pairs of sources that are still dependent. It then alternates two
// steps on growing samples. It fits each source's mixture to a histogram, and it
// maximises over W by L-BFGS, preconditioned with the block-diagonal Hessian that
// independent sources would have (as in Picard; Ablin, Cardoso and Gramfort, 2018).
// The steps in W use tabulated scores, so a pass over the data costs two matrix
// products and one look-up for each value. With many sources the products are in
// single precision, unless the tolerance is too fine for that. The last, small step of a round
// gets no pass to check it. The result is within a fraction of a standard error of the exact maximum.
//
// The result is then tested on all the rows, and sources that are dependent there are
// searched for again. A fit with learned priors allows for rounded data, and for the bias
// that sensor noise causes. [Series] offers the same steps for filtered sources, to package temporal.
//
// Given priors are matched to the sources that a fit with learned priors finds,
// and the last steps then use their exact densities.
package squarefit
