package kernel

import "math"

// InvertSPD replaces each of the len(logDet) symmetric m×m matrices in a by its
// inverse, and stores the log-determinant of the original. It reports whether
// all were positive definite; those that were not get NaN in logDet.
// Only upper triangles are read, and both triangles are written.
func InvertSPD(a []float64, m int, logDet []float64) bool {
	ok := true
	for k := range logDet {
		logDet[k] = invertOne(a[k*m*m:][:m*m], m)
		ok = ok && !math.IsNaN(logDet[k])
	}
	return ok
}

// invertOne eliminates without pivoting, which is stable for these matrices.
func invertOne(a []float64, m int) (logDet float64) {
	Mirror(a, m)
	for p := range m {
		pivotRow := a[p*m:][:m]
		pivot := pivotRow[p]
		if !(pivot > 0 && pivot <= math.MaxFloat64) {
			return math.NaN()
		}
		logDet += math.Log(pivot)
		pivotRow[p] = 1
		for j := range pivotRow {
			pivotRow[j] /= pivot
		}
		for i := range m {
			if row := a[i*m:][:m]; i != p {
				factor := row[p]
				row[p] = 0
				for j, v := range pivotRow {
					row[j] -= factor * v
				}
			}
		}
	}
	Mirror(a, m)
	return logDet
}
