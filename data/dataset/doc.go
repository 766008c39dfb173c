// Package dataset holds a recording or a table in memory, and prepares it for a fit.
//
// A [Set] comes from data.Read or from a loader in package bundled. Its methods
// choose channels and a time span, and filter. Each returns a new Set and leaves
// the old one as it was. A filter treats all channels alike, so it keeps the
// mixing matrix: a model fitted on filtered data applies to the raw data.
//
// The package is apart from the readers so that a program, and above all a
// notebook cell, links only the file formats that it uses.
package dataset
