// Package check holds the input checks of every model. Each error names the
// cause and the place. Rows and columns count from 0.
package check
