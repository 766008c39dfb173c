// Package table turns rows of cells, as people save them, into a data set.
//
// The steps are the same for text files and for spreadsheets:
//
//   - text.go finds the separator and splits the lines into cells;
//   - cell.go and decimal.go read one cell, and find the decimal mark;
//   - layout.go and header.go tell titles, names and units from data;
//   - body.go reads every row, down to the totals that summary.go finds;
//   - roles.go and timing.go tell channels from labels, times and row numbers.
//
// Package csv splits all text that has quotes, and strconv reads all unusual
// numbers. Plain lines and everyday decimals take shorter ways, because with those
// two packages alone, even on two cores, short numbers read more slowly than in pandas.
//
// A step that cannot decide returns an error that names the option to set.
package table
