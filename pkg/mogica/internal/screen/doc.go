// Package screen finds the rows that would capture a fit although they say
// nothing about the rest: a few gross outliers, and a row repeated many times,
// such as digital silence or padding. For plain ICA it also finds the pauses, and
// the faint rows, that hold only the sensors' noise. A row of weight 3 is judged as
// three copies of it would be, except that it counts once in the length of a pause.
package screen
