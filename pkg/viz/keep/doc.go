// Package keep shares results between the cells of a notebook.
//
// Every GoNB cell is a new process, so variables do not outlive it. Functions
// do. Put a slow step in a function, through [Fit] or [Value], and call that
// function from any cell:
//
//	func model() *mogica.ML {
//		return keep.Fit(mogica.FitML, recording(), mogica.Options{Sources: 3})
//	}
//
// The first call computes the result and writes it to disk. Later calls, in any
// cell or after a restart, read it back.
//
// # Never stale
//
// A result is filed under a hash of all that it depends on: the content of its
// inputs, the source of the notebook's functions, types and constants that it
// uses, and the library's code and bundled data. Change any of these and it is
// computed again. What cannot be hashed is refused: a variable that is read but
// not listed as an input, a closure passed as an input, and the usual ways of
// reading a file (package os, data.Read, the Load functions). Always read files
// outside the function, and pass what you read as an input.
//
// Printing, and changes to inputs, happen only when the function runs, so return
// all that you need. The clock and unseeded random numbers are not tracked.
//
// # What can be kept
//
// Numbers (NaN too), strings, models, gonum matrices, gota dataframes, and
// structs, slices, maps and pointers of these, with exported fields or not.
// Interfaces, functions and channels cannot be, unless they are nil.
//
// # Where
//
// Results live in the directory that the environment variable MOGICA_KEEP
// names, or else in mogica/keep under [os.UserCacheDir]. Beyond 512 MiB, those
// used least recently are deleted. It is always safe to delete them all.
//
// The package is for notebooks and "go run": it reads the source of the caller
// and of the library, and it reports errors by panicking, which stops the cell.
package keep
