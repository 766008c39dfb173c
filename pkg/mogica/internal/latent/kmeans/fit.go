package kmeans

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mogica/mogica/internal/isa"
	"github.com/mogica/mogica/pkg/mogica/internal/block"
	"github.com/mogica/mogica/pkg/mogica/internal/em"
	"github.com/mogica/mogica/pkg/mogica/internal/fit"
	"github.com/mogica/mogica/pkg/mogica/internal/latent/table"
	"github.com/mogica/mogica/pkg/mogica/internal/vec"
)

// Fit returns k centres and their shares of the rows. It begins from start, whose
// held centres stay where they are, or from a search if start is nil.
func Fit(ctx context.Context, t *table.Table, k int, start []float64, held []int, c fit.Control) (centres, shares []float64, status fit.Status, err error) {
	centres, shares, status, err = fitCentred(ctx, t, k, start, held, c)
	if err == nil && status.Score < 0 && -status.Score < fewDigits*floats.Sum(t.Variance) {
		if start != nil {
			return fitByStep(ctx, t, start, held, c)
		}
		if narrowed, n := narrowGaps(ctx, t, -status.Score*t.Total); narrowed != nil {
			if centres, shares, status, err = Fit(ctx, narrowed, k, nil, nil, c); err == nil {
				centres = n.widen(centres)
				err = rescore(t, centres, &status)
			}
		} else if ctx.Err() != nil {
			return nil, nil, status, table.Stopped(ctx.Err())
		}
	}
	return centres, shares, status, err
}

// fewDigits is the share of |z|² below which a squared distance, found as a difference, cannot be trusted.
const fewDigits = 1e-9

// restoreHeld undoes the rounding of the held centres.
func restoreHeld(centres, start []float64, held []int, m int) []float64 {
	for _, k := range held {
		copy(vec.Part(centres, k, m), vec.Part(start, k, m))
	}
	return centres
}

// fitCentred is Fit with all distances taken about the table's mean.
func fitCentred(ctx context.Context, t *table.Table, k int, start []float64, held []int, c fit.Control) (centres, shares []float64, status fit.Status, err error) {
	data := table.Repeated(t.Rows, t.Mean)
	sweeps := false
	if start != nil {
		centres = shifted(start, -1, t.Mean)
	} else {
		centres, sweeps = searchCentres(ctx, t, data, k, c)
	}
	l := newLloyd(data, k, floats.Sum(t.Variance))
	l.held, l.ctx = held, table.Interruptible(t.Ctx, t.N, k, t.M)
	if k > manyCentres && start == nil {
		c.Tol = cmp.Or(c.Tol, 1e-5)
	}
	c.Tol = cmp.Or(c.Tol, 1e-6)
	step, finalShares := l.step, l.shares
	if sweeps {
		step, finalShares = newHartigan(l, newPoints(t.Rows, t.Mean, data)).stepTo(c.Tol)
	}
	centres, status, err = table.Refine(ctx, step, centres, c, em.Options{Plain: sweeps}, negativeInertia)
	if err != nil {
		return nil, nil, status, err
	}
	centres = restoreHeld(shifted(centres, 1, t.Mean), start, held, t.M)
	if -status.Score <= 1e-5*l.spread || l.spread == 0 {
		// The loop finds the inertia as a difference, which has lost digits by now.
		err = rescore(t, centres, &status)
	}
	return centres, finalShares(), status, err
}

// rescore takes the score from each row's distance to its nearest centre.
func rescore(t *table.Table, centres []float64, status *fit.Status) error {
	ctx := table.Interruptible(t.Ctx, t.N, len(centres)/t.M, t.M)
	if status.Rescore(-Inertia(ctx, t.Rows, centres) / t.Total); ctx.Err() != nil {
		return table.Stopped(ctx.Err())
	}
	return nil
}

// negativeInertia turns the score of an iteration, −ln of the inertia per row, into the one reported.
func negativeInertia(score float64) float64 { return -math.Exp(-score) }

// large reports whether a row's distances from k centres in m columns cost so much that Hartigan's
// method, which needs few of them, beats Lloyd's iteration, which needs all but is vectorised.
func large(k, m int) bool {
	least := 256
	if isa.Active == isa.PureGo {
		least = 32
	}
	return k > manyCentres || k > 2 && k*m >= least
}

// Beyond manyCentres, Lloyd's iteration is slow in any number of columns.
const manyCentres = 16

// searchCentres returns good centres for data, which are the table's centred rows, and
// whether Hartigan's method is the quicker way to refine them.
// It searches a small coreset. If the runs of a small problem disagree there and the clusters
// touch, the coreset is too rough to judge them, and they go on with more rows.
func searchCentres(ctx context.Context, t *table.Table, data *block.Data, k int, c fit.Control) (centres []float64, sweeps bool) {
	on := func(n int) *searcher {
		if coreset := t.Coreset(n, vec.Filled(t.M, 1), fit.Rand(c.Seed, 0)); coreset.N < t.N {
			return newSearcher(ctx, newPoints(coreset, t.Mean, block.View(coreset, t.Mean, nil).Pack()), k)
		}
		return newSearcher(ctx, newPoints(t.Rows, t.Mean, data.Pack()), k)
	}
	n := max(1024, 96*k)
	if large(k, t.M) {
		if k <= manyCentres && t.N > 2*n {
			if centres, settled := on(n).searchByExchanges(ctx, cmp.Or(c.Starts, 2), c.Seed); settled {
				return centres, false
			}
		}
		centres, _ = on(min(600*k, 6144+64*k)).searchByExchanges(ctx, c.Starts, c.Seed)
		return centres, true
	}
	const finalists = 4
	c.Starts = cmp.Or(c.Starts, 6)
	small := on(n)
	runs := small.search(ctx, c.Starts, c.Seed)
	agreed := len(runs) > 1 && runs[0].Value()-runs[1].Value() < 1e-4
	// With few rows to come, a second round pays only if the rows form no groups.
	worthwhile := t.N > 12*n || small.data.N() < t.N && math.Exp(-runs[0].Value()) > small.spread/2
	if worthwhile && ctx.Err() == nil && !agreed && runs[0].touching() {
		runs = on(24*n).resume(ctx, runs[:min(len(runs), finalists)], c.Seed)
	}
	return runs[0].centres(), false
}

// shifted returns a copy of the points with sign·by added to each.
func shifted(points []float64, sign float64, by []float64) []float64 {
	points = slices.Clone(points)
	for point := range slices.Chunk(points, len(by)) {
		floats.AddScaled(point, sign, by)
	}
	return points
}
