package simd

import "math"

// This file holds the loops of a particle, which replaces the sites of
// expectation propagation by components of the priors, one source at a time.

// Downdate subtracts gain·w·wᵀ from a symmetric matrix in every lane, and sets
// the block product to the new matrix times a column that all lanes share. The
// block triangle holds the matrix's lower triangle, by rows.
func Downdate(product, triangle, w, gain, column []float64) {
	m := len(column)
	downdate(product[:m*Width], triangle[:m*(m+1)/2*Width], w[:m*Width], gain[:Width], column)
}

// downdateGo works on tiles of two rows by two columns, which saves a third of the loads and stores.
func downdateGo(product, triangle, w, gain, column []float64) {
	var scaled twoRows
	clear(product)
	entry := func(j, k int) []float64 { return triangle[(j*(j+1)/2+k)*Width:] }
	for j := 0; j < len(column); j += 2 {
		rows := min(2, len(column)-j)
		Times(scaled[:rows*Width], Span(w, j, j+rows), gain)
		done := 0
		for ; rows == 2 && done < j; done += 2 {
			downdateTile(entry(j, done), entry(j+1, done), scaled[:], w[done*Width:], product[j*Width:], product[done*Width:], column[j:], column[done:])
		}
		if rows == 2 {
			downdateCorner(LanesOf(entry(j, j), 0), (*twoRows)(entry(j+1, j)), &scaled, (*twoRows)(w[j*Width:]), (*twoRows)(product[j*Width:]), column[j], column[j+1])
			continue
		}
		for k, other := range column {
			own := column[j]
			if k == j {
				own = 0 // the diagonal counts once
			}
			downdateEntry(LanesOf(entry(j, k), 0), LanesOf(scaled[:], 0), LanesOf(w, k), LanesOf(product, j), LanesOf(product, k), own, other)
		}
	}
}

func downdateEntry(entries, scaled, factors, sum, mirrored *Lanes, own, other float64) {
	_, _, _, _ = scaled[0], factors[0], sum[0], mirrored[0]
	for t, entry := range entries {
		entry -= scaled[t] * factors[t]
		entries[t] = entry
		sum[t] += entry * other
		mirrored[t] += entry * own
	}
}

type twoRows = [2 * Width]float64

// downdateCorner is downdateEntry for the three entries of a tile on the diagonal.
func downdateCorner(upper *Lanes, lower, scaled, factors, sum *twoRows, own0, own1 float64) {
	_, _, _, _, _ = upper[0], lower[0], scaled[0], factors[0], sum[0]
	for t := range Width {
		f, s := factors[t], scaled[Width+t]
		a, b, c := upper[t]-scaled[t]*f, lower[t]-s*f, lower[Width+t]-s*factors[Width+t]
		upper[t], lower[t], lower[Width+t] = a, b, c
		sum[t] += a*own0 + b*own1
		sum[Width+t] += b*own0 + c*own1
	}
}

// downdateTile is downdateEntry for two entries in each of two rows. Every argument has two of its kind.
func downdateTile(upperRow, lowerRow, scaledRows, factorRows, sumRows, mirroredRows, own, other []float64) {
	upper, lower, scaled, factors := (*twoRows)(upperRow), (*twoRows)(lowerRow), (*twoRows)(scaledRows), (*twoRows)(factorRows)
	sum, mirrored := (*twoRows)(sumRows), (*twoRows)(mirroredRows)
	own0, own1, other0, other1 := own[0], own[1], other[0], other[1]
	for t := range Width {
		s, f0, f1 := scaled[t], factors[t], factors[Width+t]
		a, b := upper[t]-s*f0, upper[Width+t]-s*f1
		upper[t], upper[Width+t] = a, b
		sum[t] += a*other0 + b*other1
		s = scaled[Width+t]
		c, d := lower[t]-s*f0, lower[Width+t]-s*f1
		lower[t], lower[Width+t] = c, d
		sum[Width+t] += c*other0 + d*other1
		mirrored[t] += a*own0 + c*own1
		mirrored[Width+t] += b*own0 + d*own1
	}
}

// DrawComponent picks a component in each lane by its term in blurred, the output
// of Blur, given a row of uniform numbers. It stores the component's parameters in
// the rows mean and variance.
func DrawComponent(mean, variance, blurred, uniform, components []float64) {
	drawComponent(mean[:Width], variance[:Width], blurred[:(BlurRows+len(components)/3*2)*Width], uniform[:Width], components)
}

func drawComponentGo(mean, variance, blurred, uniform, components []float64) {
	for t, total := range LanesOf(blurred, BlurTotal) {
		left, pick := total*uniform[t], 0
		for k := range len(components)/3 - 1 {
			left -= blurred[(BlurRows+2*k+1)*Width+t]
			pick += int(^math.Float64bits(left) >> 63) // one more while it is not negative, without a branch
		}
		mean[t], variance[t] = components[3*pick+1], components[3*pick+2]
	}
}
