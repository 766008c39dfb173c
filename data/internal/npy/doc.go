// Package npy reads and writes NumPy's array files. The npyio library parses
// the header. The numbers move in bulk here, where npyio moves one at a time;
// and since it cannot write a header without its numbers, that line is written here too.
package npy
