// Package assign solves the assignment problem, which pairs estimated sources with true ones.
package assign
