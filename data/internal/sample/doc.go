// Package sample converts the binary numbers of WAV, EDF and NPY files to float64.
package sample
