// Package factor fits factor analysis ([Analyse]) and probabilistic PCA ([FitPPCA]),
// which share one [Model].
//
// Factor analysis works on the correlation matrix. It maximises the likelihood (likelihood.go)
// by L-BFGS (ascent.go), from the starts in search.go. Near a Heywood case, or from a given start, it
// alternates between the best loadings (correlation.go) and the best noise variances (sweep.go),
// which is the conditional maximisation of Zhao, Yu and Jiang (2008).
// Probabilistic PCA has a closed form, and uses EM (em.go) if cells are missing.
// Fit indices are in indices.go, and the criteria for the number of factors in count.go.
package factor
