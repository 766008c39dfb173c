package latent

import "math"

// The factorisations here run for every component at every step of a fit. Unlike
// gonum's, they allocate nothing and carry on past a pivot of 0.

// cholesky stores the lower factor of the m×m matrix cov in root, whose upper part
// it leaves alone. The function pivot is given the variance that the earlier
// columns leave of column j, and returns the square of the pivot to use.
func cholesky(root, cov []float64, m int, pivot func(j int, left float64) float64) {
	for j := range m {
		row, left := root[j*m:][:j], cov[j*m+j]
		for _, v := range row {
			left -= v * v
		}
		root[j*m+j] = math.Sqrt(pivot(j, left))
		scale := 0.0
		if root[j*m+j] > 0 {
			scale = 1 / root[j*m+j]
		}
		for i := j + 1; i < m; i += 4 {
			// Past the end, the last row is done again.
			a, b, c, d := i*m, min(i+1, m-1)*m, min(i+2, m-1)*m, min(i+3, m-1)*m
			da, db, dc, dd := fourDots(row, root[a:], root[b:], root[c:], root[d:])
			root[a+j], root[b+j] = (cov[a+j]-da)*scale, (cov[b+j]-db)*scale
			root[c+j], root[d+j] = (cov[c+j]-dc)*scale, (cov[d+j]-dd)*scale
		}
	}
}

func fourDots(x, a, b, c, d []float64) (xa, xb, xc, xd float64) {
	a, b, c, d = a[:len(x)], b[:len(x)], c[:len(x)], d[:len(x)]
	for t, v := range x {
		xa, xb, xc, xd = xa+v*a[t], xb+v*b[t], xc+v*c[t], xd+v*d[t]
	}
	return xa, xb, xc, xd
}

// invertLower sets dst to unit times the inverse of the lower triangular m×m
// matrix root, with a row of zeros for each pivot of 0.
func invertLower(dst, root []float64, m int, unit float64) {
	clear(dst)
	for i := range m {
		row, from := dst[i*m:][:i+1], root[i*m:][:i+1]
		if from[i] == 0 {
			continue
		}
		scale := -1 / from[i]
		for j := range i % 4 {
			for t, v := range dst[j*m:][:j+1] {
				row[t] += scale * from[j] * v
			}
		}
		for j := i % 4; j < i; j += 4 {
			addFourRows(row[:j+4], dst[j*m:], m, scale*from[j], scale*from[j+1], scale*from[j+2], scale*from[j+3])
		}
		row[i] = unit / from[i]
	}
}

// addFourRows adds to y multiples of four rows that start stride apart.
func addFourRows(y, rows []float64, stride int, p, q, r, s float64) {
	a, b, c, d := rows[:len(y)], rows[stride:][:len(y)], rows[2*stride:][:len(y)], rows[3*stride:][:len(y)]
	for t := range y {
		y[t] += p*a[t] + q*b[t] + (r*c[t] + s*d[t])
	}
}
