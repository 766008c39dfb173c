// Package screen finds the rows that would capture a fit although they say
// nothing about the rest: a few gross outliers, and a row repeated many times,
// such as digital silence or padding. For plain ICA it also finds rows that hold
// only faint noise. A row of weight 3 is judged as three copies of it would be.
package screen
