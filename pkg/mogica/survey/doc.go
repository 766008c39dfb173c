// Package survey holds the six approaches to overcomplete ICA that the
// introduction of Petersen's paper describes.
//
// Four are generative. They model a sample as x = As + ε, with independent
// sources s and Gaussian noise ε, and differ in how they get round the integral
// over s in the likelihood:
//
//   - [FitAttias] makes the priors mixtures of Gaussians, so the integral is a sum.
//   - [FitLewicki] expands it round the most probable sources.
//   - [FitGirolami] bounds it from below.
//   - [FitMeanField] approximates the moments of the posterior.
//
// Two learn filters, whose outputs Wx are features. They are the sources only
// when there are no more of them than channels:
//
//   - [FitShriki] maximises the information in the outputs of a network.
//   - [FitTeh] trains an energy-based model by contrastive divergence.
//
// [Methods] lists all six behind one signature, for comparisons.
//
// Data have one row per sample and are never modified. Every fitter centres and
// whitens them, and reports its parameters in the data's own units. The same
// data and seed give the same bits on any number of cores. A fit that stops early
// returns its model so far, and an error that wraps ErrNotConverged or
// the context's error.
//
// Each model's Score is its method's own objective. Few of these are exact
// log-likelihoods, so do not compare them between methods.
package survey
