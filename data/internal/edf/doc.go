// Package edf reads EDF, EDF+, BDF and BDF+ recordings.
//
// A file is a text header followed by records of equal duration. A record holds
// a run of integer samples from each signal in turn. In EDF+ and BDF+ some
// signals hold annotations in place of samples.
//
// It is written here because none of the project's dependencies reads these
// formats, and Go has no widely used library that does.
package edf
