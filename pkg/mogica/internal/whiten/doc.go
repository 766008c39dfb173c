// Package whiten finds the coordinates in which models are fitted and scored:
// centred, with unit covariance, in the subspace that the data fill.
package whiten
