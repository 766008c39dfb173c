package outlier

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mogica/mogica/pkg/mogica/internal/latent/table"
	"github.com/mogica/mogica/pkg/mogica/internal/simd"
	"github.com/mogica/mogica/pkg/mogica/internal/vec"
)

// Outliers are found by a mixture with a noise component (Banfield and Raftery,
// 1993). Its groups are Student t densities (Peel and McLachlan, 2000), so that
// they keep their tails, and its background is a broad Cauchy density. It is
// fitted apart from the Gaussian mixture, so every size and family gets the same rows.
const (
	groupFreedom    = 4    // the degrees of freedom of a group
	backgroundWidth = 5    // in spreads of the data
	leastBackground = 1e-3 // the least weight of the background
	bulkWidth       = 4    // a row within this many spreads in every column is always kept
)

// LargeShare is the share of the rows from which equal rows are a group.
const LargeShare = 0.05

// Student is a weighted t density with a diagonal scale. It ignores missing
// cells, and the columns whose scale is 0.
type Student struct {
	Centre, Scale   []float64
	freedom, weight float64
}

// Describe returns a group with the listed rows' medians, and their spreads
// between the first and last deciles. A column that is nearly all one value
// has its range for a spread.
func Describe(t *table.Table, list []int) Student {
	s := Student{make([]float64, t.M), make([]float64, t.M), groupFreedom, 0}
	for j := range t.M {
		values := table.SortedColumn(t.Rows, list, j)
		last := len(values) - 1
		if last < 0 {
			continue
		}
		s.Centre[j], s.Scale[j] = (values[last/2]+values[(last+1)/2])/2, (values[last-(last+1)/10]-values[(last+1)/10])/2.56
		if values[last/8] == values[last-last/8] {
			s.Scale[j] = values[last] - values[0]
		}
	}
	return s
}

// within returns the group with the columns of bulk, and at least a share of its scale.
func (s Student) within(bulk Student, share, weight float64) Student {
	for j, spread := range bulk.Scale {
		if s.Scale[j] = max(s.Scale[j], share*spread); spread == 0 {
			s.Scale[j] = 0
		}
	}
	s.weight = weight
	return s
}

// distances returns a row's squared distance from the centre, the greatest of
// its columns' distances, and the number of columns.
func (s Student) distances(row []float64) (squared, greatest, columns float64) {
	for j, v := range row {
		if z := math.Abs(v-s.Centre[j]) / s.Scale[j]; vec.Finite(z) {
			squared, greatest, columns = squared+z*z, max(greatest, z), columns+1
		}
	}
	return squared, greatest, columns
}

func (s Student) logProb(row []float64) float64 {
	squared, _, m := s.distances(row)
	top, _ := math.Lgamma((s.freedom + m) / 2)
	bottom, _ := math.Lgamma(s.freedom / 2)
	logProb := math.Log(s.weight) + top - bottom - m/2*math.Log(s.freedom*math.Pi) - (s.freedom+m)/2*math.Log1p(squared/s.freedom)
	for j, v := range row {
		if s.Scale[j] > 0 && !math.IsNaN(v) {
			logProb -= math.Log(s.Scale[j])
		}
	}
	return logProb
}

// outside reports whether a row lies outside the bulk of the data.
func (s Student) outside(row []float64) bool {
	_, greatest, _ := s.distances(row)
	return greatest > bulkWidth
}

// coverBulk covers the listed rows with up to eight groups, by two rounds of k-medians.
func coverBulk(t *table.Table, list []int, bulk Student) (cells []Student) {
	const fewest = 8
	for seeds := range slices.Chunk(list, max(3*fewest, len(list)/8+1)) {
		cells = append(cells, Student{Centre: Describe(t, seeds[:1]).Centre})
	}
	for range 2 {
		members, distances := make([][]int, len(cells)), make([]float64, len(cells))
		for _, i := range list {
			for c, cell := range cells {
				distances[c], _, _ = Student{Centre: cell.Centre, Scale: bulk.Scale}.distances(t.Row(i))
			}
			c := floats.MinIdx(distances)
			members[c] = append(members[c], i)
		}
		cells = nil
		for _, rows := range members {
			if len(rows) >= min(fewest, len(list)) {
				cell := Describe(t, rows).within(bulk, 0.1, float64(len(rows))/float64(len(list)))
				for j, step := range t.Resolutions() {
					if step > 0 { // ties hide a cell's true width
						cell.Scale[j] = max(cell.Scale[j], min(2*step, bulk.Scale[j]))
					}
				}
				cells = append(cells, cell)
			}
		}
	}
	return cells
}

// remoteRow is a row outside the bulk, with its log-density under the groups
// and under the background, their weights included.
type remoteRow struct {
	index              int
	groups, background float64
}

func (r remoteRow) outlier() bool { return r.background > r.groups }

// Find returns the rows that more probably come from the background than
// from a group, and the groups that it found far from the bulk of the data.
func Find(ctx context.Context, t *table.Table) (outliers []int, groups [][]int) {
	list := t.Subsample()
	bulk := Describe(t, list)
	outside := func(i int) bool { return bulk.outside(t.Row(i)) }
	farthest := floats.MaxIdx(t.StandardDistances())
	if !outside(farthest) && !slices.ContainsFunc(list, outside) || t.N < 10 {
		return nil, nil
	}
	cells, background := coverBulk(t, slices.DeleteFunc(slices.Clone(list), outside), bulk), Student{bulk.Centre, make([]float64, t.M), 1, 1}
	floats.ScaleTo(background.Scale, backgroundWidth, bulk.Scale)
	if len(cells) == 0 {
		return nil, nil
	}
	remote := remoteRows(t, slices.DeleteFunc(list, func(i int) bool { return i == farthest }), farthest, bulk, cells, background)
	if !slices.ContainsFunc(remote, remoteRow.outlier) {
		return nil, nil
	}
	remote = remoteRows(t, vec.Indices(t.N-1), t.N-1, bulk, cells, background)
	const mostSeeds = 64
	seeds := slices.DeleteFunc(vec.Indices(len(remote)), func(r int) bool { return !remote[r].outlier() })
	// Outliers that scatter widely make no groups by chance beside a background as wide as they are.
	lengths := make([]float64, len(seeds))
	for s, r := range seeds {
		_, lengths[s], _ = bulk.distances(t.Row(remote[r].index))
	}
	if slices.Sort(lengths); len(seeds) > 0 {
		floats.ScaleTo(background.Scale, lengths[len(seeds)/2], bulk.Scale)
		background.weight = float64(len(seeds)) / float64(t.N)
	}
	stride := len(seeds)/mostSeeds + 1
	for s := 0; s < len(seeds) && ctx.Err() == nil; s += stride {
		if seed := remote[seeds[s]]; seed.outlier() {
			if members := growGroup(t, seed.index, stride, remote, bulk, background); members != nil {
				groups = append(groups, members)
			}
		}
	}
	for _, r := range remote {
		if r.outlier() {
			outliers = append(outliers, r.index)
		}
	}
	return outliers, groups
}

// remoteRows evaluates those of the listed rows, and of one more, that lie outside
// the bulk. It finds the background's weight by EM.
func remoteRows(t *table.Table, list []int, extra int, bulk Student, cells []Student, background Student) (remote []remoteRow) {
	terms, total := make([]float64, len(cells)), 0.0
	for _, i := range append(list, extra) {
		if total += t.Weight(i); bulk.outside(t.Row(i)) {
			for c, cell := range cells {
				terms[c] = cell.logProb(t.Row(i))
			}
			remote = append(remote, remoteRow{i, simd.LogSumExp(terms), background.logProb(t.Row(i))})
		}
	}
	weight := leastBackground
	for range 10 {
		sum := 0.0
		for _, r := range remote {
			sum += t.Weight(r.index) / (1 + math.Exp(r.groups-r.background)/weight)
		}
		weight = max(sum/total, leastBackground)
	}
	for r := range remote {
		remote[r].background += math.Log(weight)
	}
	return remote
}

// growGroup fits one more group from a seed row, which stands for stride rows, by
// classification EM (Celeux and Govaert, 1992). If BIC favours it, it adds the group
// to remote, and returns its rows if it is apart. A small group must also stand out from the scatter of all the outliers.
func growGroup(t *table.Table, seed, stride int, remote []remoteRow, bulk, scatter Student) []int {
	members, logProbs, weight, gain := []int{seed}, make([]float64, len(remote)), 3*float64(stride)*t.Weight(seed), 0.0
	for round := 0; round < 5 && len(members) > 0; round++ {
		group := Describe(t, members).within(bulk, 1/float64(1+round), weight/t.Total)
		members, weight, gain = nil, 0, 0
		for r, row := range remote {
			logProbs[r] = group.logProb(t.Row(row.index))
			if lead := logProbs[r] - max(row.groups, row.background); lead > 0 {
				members, weight, gain = append(members, row.index), weight+t.Weight(row.index), gain+lead
			}
		}
	}
	if weight < LargeShare*t.Total {
		for r, row := range remote {
			if rest := max(row.groups, row.background); logProbs[r] > rest && row.outlier() {
				gain -= max(min(scatter.logProb(t.Row(row.index)), logProbs[r])-rest, 0)
			}
		}
	}
	if len(members) < 3 || gain < (float64(t.M)+0.5)*math.Log(float64(t.N)) {
		return nil
	}
	apart, tail := Describe(t, members).distinct(bulk, weight/t.Total)
	if !apart && !tail {
		return nil
	}
	for r := range remote {
		remote[r].groups = max(remote[r].groups, logProbs[r])
	}
	if !apart {
		return nil // a tail adjoins the bulk, and is left to the search
	}
	return members
}

// distinct reports whether remote rows with the given share of the data can be a
// group. They are apart if they are narrow for their distance, and a tail if they are many and
// lie to one side of the bulk, which scatter does not. If they are few, they must also be
// narrower than the background, which scatter and slips of the decimal point are not,
// and have some width where they lie far out, which a code or a sensor's limit has not.
func (s Student) distinct(bulk Student, share float64) (apart, tail bool) {
	const oneSided = 2 // in their own spreads, over all the columns
	offset := 0.0
	for j, spread := range bulk.Scale {
		if spread == 0 {
			continue
		}
		z := math.Abs(s.Centre[j]-bulk.Centre[j]) / max(s.Scale[j], spread/2)
		far := z > bulkWidth
		if s.Scale[j] > backgroundWidth*spread && share < LargeShare || far && s.Scale[j] == 0 && share < 2*LargeShare {
			return false, false
		}
		apart, offset = apart || far, math.Hypot(offset, z)
	}
	return apart, share >= LargeShare && offset > oneSided
}
