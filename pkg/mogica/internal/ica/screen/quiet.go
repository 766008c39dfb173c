package screen

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/pkg/mogica/internal/block"
	"github.com/mogica/mogica/pkg/mogica/internal/vec"
)

// A repeated row has at least this many copies, and this share of the weight.
const fewestCopies, repeatShare = 20, 0.005

// quiet returns the rows of the quiet components: the pauses, and then repeated rows,
// starting with the given copies.
func (s *screening) quiet(rows block.Rows, copies []int) (aside []int) {
	others := omit(rows, copies)
	if paused, n := s.pauses(others); paused != nil {
		if filters, _ := s.pilot(others, pilotRows(rows.M)); explainsLess(others, filters, n.mean, n.cov) {
			rows, aside = omit(rows, paused), paused
		}
	}
	for ; copies != nil && enough(omit(rows, copies)); copies = repeated(rows) {
		if filters, _ := s.pilot(rows, 2048); !explainsLess(rows, filters, rows.Row(copies[0]), nil) {
			break
		}
		rows, aside = omit(rows, copies), append(aside, copies...)
	}
	return aside
}

// repeated returns the copies of the commonest row, if it stands out from those
// that repeat by chance, as discrete and coarsely rounded ones do.
func repeated(rows block.Rows) (copies []int) {
	data := block.View(rows, nil, nil)
	picks := data.Pick(int(min(512, data.Count())))
	var hashes [1024]uint64 // open addressing
	var counts [len(hashes)]int
	commonest, most := 0, 1
	for _, t := range picks {
		hash := vec.Hash(rows.Row(t))
		slot := hash >> 54
		for counts[slot] > 0 && hashes[slot] != hash {
			slot = (slot + 1) % uint64(len(hashes))
		}
		if hashes[slot], counts[slot] = hash, counts[slot]+1; counts[slot] > most {
			commonest, most = t, counts[slot]
		}
	}
	if most == 1 {
		return nil
	}
	slices.Sort(counts[:])
	unused, _ := slices.BinarySearch(counts[:], 1)
	// Discrete rows have few values, and rounded ones have several that are about as common.
	if distinct := len(counts) - unused; distinct < 4 || 5*distinct < len(picks)-most || most > 3 && most < 4*counts[len(counts)-4] {
		return nil
	}
	row, weight := rows.Row(commonest), 0.0
	for t := range rows.N {
		if rows.Data[t*rows.Stride] == row[0] && rows.Weight(t) > 0 && floats.Equal(rows.Row(t), row) {
			copies, weight = append(copies, t), weight+rows.Weight(t)
		}
	}
	share := weight / data.TotalWeight()
	if share < repeatShare || share*data.Count() < fewestCopies {
		return nil
	}
	return copies
}

// explainsLess reports whether a pilot explains the rows about a centre less well than
// a quiet component does, which has the given covariance, or nil for a single point.
//
// Independent sources are sometimes all at rest, and in the quiet component they
// always are. That is a zero-inflated model (Lambert 1992), and this is a score test of the inflation.
func explainsLess(rows block.Rows, filters *mat.Dense, centre []float64, cov *mat.SymDense) bool {
	if filters == nil {
		return false
	}
	all, others, each := atRest(rows, centre, cov, filters)
	if all > 4*others && floats.Min(each) > others/5 {
		return false // the sources are rare events, and the rest of them would not be independent
	}
	// This is how often independent sources would all rest, if so many rows at rest were theirs.
	expected := func(theirs float64) (mean, variance float64) {
		together, odds := 1.0, 0.0
		for _, k := range each {
			together, odds = together*(k+theirs)/(others+theirs), odds+(others-k)/(k+theirs)
		}
		mean = (others + theirs) * together
		return mean, mean * (1 - together - together*odds)
	}
	half, _ := expected(all / 2)
	mean, variance := expected(all)
	return half < all/2 && all-mean > math.Sqrt(10*variance)
}

// atRest counts the rows with every source at rest, the others, and those of the
// others with each source at rest. For noise it counts short stretches, in which a source
// at rest has about the noise's power. At a point, it is within a tenth of a deviation.
func atRest(rows block.Rows, centre []float64, cov *mat.SymDense, filters *mat.Dense) (all, others float64, each []float64) {
	d, _ := filters.Dims()
	data, y := block.View(rows, centre, nil), mat.NewDense(rows.N, d, nil)
	_ = data.Project(filters, y) // cannot be cancelled
	length, limits := 1, vec.Filled(d, 0.01)
	for i := 0; i < d && cov != nil; i++ {
		length, limits[i] = 16, 2.5*mat.Inner(filters.RowView(i), cov, filters.RowView(i))
	}
	each, rests := make([]float64, d), make([]float64, d)
	unit := data.Count() / data.TotalWeight() / float64(length)
	for lo := 0; lo+length <= rows.N; lo += length {
		// The filters leak a little of a large event into the other sources.
		weight, leak := 0.0, 0.01*max(0, floats.Dot(y.RawRowView(lo), y.RawRowView(lo))-25)
		for i, limit := range limits {
			var power float64
			weight, rests[i] = 0, 0
			for t := lo; t < lo+length; t++ {
				if w := rows.Weight(t); w > 0 {
					power, weight = power+w*y.At(t, i)*y.At(t, i), weight+w
				}
			}
			if power < (limit+leak)*weight {
				rests[i] = 1
			}
		}
		if floats.Min(rests) == 1 {
			all += unit * weight
		} else {
			others += unit * weight
			floats.AddScaled(each, unit*weight, rests)
		}
	}
	return all, others, each
}
