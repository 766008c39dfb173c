// Package fit holds what every fitter shares with its callers: the settings
// that steer a fit, the status that it ends with, and the problem that FitML
// and FitEBM hand to their engines.
package fit
