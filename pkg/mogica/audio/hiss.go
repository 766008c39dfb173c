package audio

import (
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// removeHiss takes from the patches the directions that hold only faint, even noise,
// such as that of rounding to 16 bits. There are such directions when the channels
// outnumber the voices, and whitening would raise them to the level of a voice.
func removeHiss(patches []patch) {
	m := len(patches[0].values) / patchRows
	loudest, scatter, scaled := 0.0, mat.NewSymDense(m, nil), mat.NewDense(len(patches)*patchRows, m, nil)
	for _, p := range patches {
		loudest = max(loudest, p.level)
	}
	for i, p := range patches {
		floats.ScaleTo(scaled.RawMatrix().Data[i*len(p.values):][:len(p.values)], 1/loudest, p.values)
	}
	scatter.SymOuterK(1, scaled.T())
	var eigen mat.EigenSym
	if !eigen.Factorize(scatter, true) {
		return
	}
	var axes mat.Dense
	eigen.VectorsTo(&axes)
	for j, energy := range eigen.Values(nil) {
		axis := mat.Col(nil, j, &axes)
		if !isHiss(scaled, axis, energy/scatter.Trace()) {
			continue
		}
		for _, p := range patches {
			for row := range slices.Chunk(p.values, m) {
				floats.AddScaled(row, -floats.Dot(row, axis), axis)
			}
		}
	}
}

// isHiss reports whether an axis, with the given share of the energy, is faint and
// has much the same energy in all the patches, which follow one another in rows.
func isHiss(rows *mat.Dense, axis []float64, share float64) bool {
	if share > 1e-3 {
		return false
	}
	n, _ := rows.Dims()
	energies := make([]float64, n/patchRows)
	for t := range n {
		along := floats.Dot(rows.RawRowView(t), axis)
		energies[t/patchRows] += along * along
	}
	slices.Sort(energies)
	overMedian := func(quantile float64) float64 {
		return energies[int(quantile*float64(len(energies)))] / energies[len(energies)/2]
	}
	// These ratios are about 4 and 2 for white noise, and over 500 and 10 for speech.
	// The second allows for rounding errors that follow the signal, but would
	// also take a voice that is seldom heard, so it asks for a far smaller share.
	return overMedian(0.999) < 8 || overMedian(0.9) < 4 && share < 1e-5
}
