// Package robustness makes the problems of the ICA robustness study, and scores
// a default fit of each. A problem crosses a kind of source with a fault of the
// recorder and a size, and depends only on their names.
//
// To add a set of kinds, write a file like tuned.go and list its Set in Sets.
package robustness
