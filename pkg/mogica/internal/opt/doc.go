// Package opt drives every search in the library: Climb maximises a smooth
// function with gonum's L-BFGS, and Race picks the best of several starts.
package opt
