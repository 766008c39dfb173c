// Package npy reads and writes NumPy's array files. The npyio library parses
// the header. The numbers move in bulk here, where npyio moves one at a time.
package npy
