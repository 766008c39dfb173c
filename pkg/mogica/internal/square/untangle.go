package square

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/pkg/mogica/internal/kernel"
	"github.com/mogica/mogica/pkg/mogica/internal/scalar"
)

// untangle turns pairs of the orthogonal filters w out of saddles and false
// optima. An even mixture of two sources with several peaks is one: it has more
// peaks, which a learned prior would fit contentedly.
func untangle(ctx context.Context, s *sample, w *mat.Dense) {
	const sweeps = 6
	s = s.draw(3000)
	start, before := mat.DenseCopyOf(w), dependence(ctx, s, w)
	// Sources that have been turned into each other share a group.
	groups := make([]int, s.dim())
	for i := range groups {
		groups[i] = i
	}
	after := before
	for range sweeps {
		pairs := disjoint(after)
		turned := make([]bool, len(pairs))
		each(len(pairs), kernel.Job{Cost: 1 << 20}, func(_ *kernel.Worker, k int) {
			turned[k] = turnPair(ctx, s, w.RawRowView(pairs[k].i), w.RawRowView(pairs[k].j))
		})
		if !slices.Contains(turned, true) {
			break
		}
		for k, p := range pairs {
			if turned[k] {
				merge(groups, groups[p.i], groups[p.j])
			}
		}
		after = dependence(ctx, s, w)
	}
	// Sources that are dependent at every angle, as harmonics are, were never
	// tangled: their sum can have less entropy than they have.
	was, is := withinGroups(before, groups), withinGroups(after, groups)
	for i, g := range groups {
		if is[g] > was[g]/2 {
			w.SetRow(i, start.RawRowView(i))
		}
	}
}

// merge moves the members of one group into another.
func merge(groups []int, from, to int) {
	for i, g := range groups {
		if g == from {
			groups[i] = to
		}
	}
}

// withinGroups sums the dependence of the pairs within each group.
func withinGroups(pairs []pair, groups []int) []float64 {
	sums := make([]float64, len(groups))
	for _, p := range pairs {
		if groups[p.i] == groups[p.j] {
			sums[groups[p.i]] += p.dependence
		}
	}
	return sums
}

type pair struct {
	i, j       int
	dependence float64
}

// dependence returns the pairs of sources whose sizes are correlated with each
// other's sizes or values, most dependent first.
func dependence(ctx context.Context, s *sample, w *mat.Dense) []pair {
	const features, significant = 3, 25
	d, n := s.dim(), features*s.dim()
	job := kernel.Job{Cost: n * n, Scratch: 2 * n * kernel.Width, Sum: make([]float64, n*n+n)}
	_ = s.each(ctx, w, job, func(worker *kernel.Worker, outputs []float64, b kernel.Block) { // a cancelled pass finds nothing
		memory := worker.Scratch
		all, weighted := kernel.Carve(&memory, n), kernel.Carve(&memory, n)
		y, narrow, wide := kernel.Span(all, 0, d), kernel.Span(all, d, 2*d), kernel.Span(all, 2*d, n)
		copy(y, outputs)
		kernel.Times(wide, y, y)
		kernel.Clamp(narrow, wide, 0, 0.5)
		kernel.Clamp(wide, wide, 0.5, 4)
		kernel.Times(weighted, all, b.Weights)
		kernel.SymOuter(worker.Sum[:n*n], weighted, all)
		kernel.Outer(worker.Sum[n*n:], b.Weights, all)
	})
	floats.Scale(1/s.total, job.Sum)
	cov := mat.NewSymDense(n, job.Sum[:n*n])
	cov.SymRankOne(cov, -1, mat.NewVecDense(n, job.Sum[n*n:]))
	var pairs []pair
	for i := range d {
		for j := range i {
			p := pair{i: i, j: j}
			for k := 1; k < features*features; k++ {
				a, b := i+d*(k/features), j+d*(k%features)
				c := cov.At(a, b)
				p.dependence += s.count * c * c / (cov.At(a, a)*cov.At(b, b) + 1e-12)
			}
			if p.dependence > significant {
				pairs = append(pairs, p)
			}
		}
	}
	slices.SortStableFunc(pairs, func(a, b pair) int { return cmp.Compare(b.dependence, a.dependence) })
	return pairs
}

// disjoint returns the pairs that share no source with an earlier one.
func disjoint(pairs []pair) []pair {
	taken := map[int]bool{}
	return slices.DeleteFunc(slices.Clone(pairs), func(p pair) bool {
		if taken[p.i] || taken[p.j] {
			return true
		}
		taken[p.i], taken[p.j] = true, true
		return false
	})
}

// turnPair rotates two filters to the angle at which their sources' histograms
// have the least entropy, and reports whether that was clearly better.
func turnPair(ctx context.Context, s *sample, a, b []float64) bool {
	const angles = 10 // in a quarter turn
	fan := mat.NewDense(2*angles, len(a), nil)
	for k := range 2 * angles {
		sin, cos := math.Sincos(float64(k) * math.Pi / (2 * angles))
		floats.ScaleTo(fan.RawRowView(k), cos, a)
		floats.AddScaled(fan.RawRowView(k), sin, b)
	}
	p, err := s.measure(ctx, fan, slices.Repeat([]density{odd.table}, 2*angles), false)
	if err != nil {
		return false
	}
	entropies := make([]float64, angles)
	for k, sums := range p.sums {
		entropies[k%angles] += entropy(blurred(sums, 1))
	}
	best := floats.MinIdx(entropies)
	if entropies[0]-entropies[best] < 0.02+20/s.count {
		return false
	}
	copy(a, fan.RawRowView(best))
	copy(b, fan.RawRowView(best+angles))
	return true
}

// blurred returns the bins of a histogram as if a little noise had been added.
func blurred(sums []float64, count float64) scalar.Bins {
	const deviation = 0.15
	bins := binsOf(sums, count)
	floats.AddConst(deviation*deviation, bins.Variances)
	return bins
}

// entropy treats blurred bins of unit total and variance as a mixture, and
// integrates −p·ln p by the trapezoid rule.
func entropy(b scalar.Bins) float64 {
	const reach = 8.0
	var rows [(exactRows + 1) * kernel.Width]float64
	logProb, y := kernel.Row(rows[:], logProbRow), kernel.Row(rows[:], exactRows)
	newExact(scalar.Mixture{Weights: b.Counts, Means: b.Means, Variances: b.Variances}).at(rows[:], floats.Span(y, -reach, reach))
	kernel.Exp(y, logProb)
	return -floats.Dot(y, logProb) * 2 * reach / (kernel.Width - 1)
}
