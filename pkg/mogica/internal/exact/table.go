package exact

import "gonum.org/v1/gonum/floats"

// table has a row for each term or part: ln ρ, a further constant, b and Q.
// The derivatives with respect to those are kept in the same form.
type table struct {
	r    int
	data []float64
}

// row is one row of a table.
type row struct {
	logWeight, constant *float64
	b, q                []float64
}

func newTable(n, r int) table { return table{r, make([]float64, n*(2+r+r*r))} }

func (t table) width() int { return 2 + t.r + t.r*t.r }

func (t table) len() int { return len(t.data) / t.width() }

func (t table) flat(k int) []float64 { return t.data[k*t.width():][:t.width()] }

func (t table) row(k int) row {
	flat := t.flat(k)
	return row{&flat[0], &flat[1], flat[2 : 2+t.r], flat[2+t.r:]}
}

// expand returns the sum of every choice of one row from each part.
func expand(parts []table) table {
	terms := 1
	for _, part := range parts {
		terms *= part.len()
	}
	all, n := newTable(terms, parts[0].r), 1
	for _, part := range parts {
		// Backwards, so that each row is read before it is overwritten.
		choices := part.len()
		for j := n - 1; j >= 0; j-- {
			for k := choices - 1; k >= 0; k-- {
				floats.AddTo(all.flat(j*choices+k), all.flat(j), part.flat(k))
			}
		}
		n *= choices
	}
	return all
}

// fold is the adjoint of expand: it adds each row of all to the rows of parts
// that it was made from. It overwrites all.
func fold(all table, parts []table) {
	n := all.len()
	for i := len(parts) - 1; i >= 0; i-- {
		choices := parts[i].len()
		n /= choices
		size := len(parts[i].data)
		for j := range n {
			floats.Add(parts[i].data, all.data[j*size:][:size])
			sum := all.flat(j)
			copy(sum, all.flat(j*choices))
			for k := 1; k < choices; k++ {
				floats.Add(sum, all.flat(j*choices+k))
			}
		}
	}
}

// mulVec sets dst = a·x for a small row-major matrix.
func mulVec(dst, a, x []float64) {
	for i := range dst {
		dst[i] = dot(a[i*len(x):][:len(x)], x)
	}
}

// dot is inlined, which floats.Dot cannot be. The vectors here have a few entries.
func dot(a, b []float64) float64 {
	sum := 0.0
	for i, v := range a {
		sum += v * b[i]
	}
	return sum
}

// addOuter adds alpha·x·yᵀ to a small row-major matrix.
func addOuter(a []float64, alpha float64, x, y []float64) {
	for i, xi := range x {
		line, scale := a[i*len(y):][:len(y)], alpha*xi
		for j, yj := range y {
			line[j] += scale * yj
		}
	}
}
