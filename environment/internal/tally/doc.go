// Package tally counts the passes and failures of test programs while it shows
// what a reader needs of their output.
package tally
