package exactfit

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync"

	"github.com/mogica/mogica/pkg/mogica/internal/block"
	"github.com/mogica/mogica/pkg/mogica/internal/fit"
	"github.com/mogica/mogica/pkg/mogica/internal/opt"
)

// Affordable is the number of terms up to which a fit sums them by default.
const Affordable = 8192

const (
	defaultMaxIter = 3000
	defaultTol     = 1e-9
	// searchSamples, for each source, is the size of the subsample on which starts compete.
	searchSamples = 512
	// selectSamples bounds the subsample on which the priors' sizes are chosen.
	selectSamples = 1 << 15
)

// searchData returns the subsample on which the starts compete.
func (t *task) searchData() *block.Data { return t.Data.Subsample(searchSamples * max(4, t.Sources)) }

// runner is a candidate being fitted. It is an opt.Runner.
type runner struct {
	*opt.Ascent
	task    *task
	from    candidate
	penalty float64
}

func (t *task) runner(ctx context.Context, c candidate, data *block.Data, s opt.Settings) runner {
	x := t.pack(c)
	// Narrow components spread the curvatures over many orders of magnitude, and L-BFGS crawls unless
	// it remembers them all. Beside a pass over the data, the memory costs nothing.
	s.Memory = max(20, 3*len(x))
	return runner{opt.NewAscent(t.objective(ctx, c, data), x, s), t, c, c.penalty(data.Count())}
}

// Value returns the merit, so that candidates of different sizes can be compared.
func (r runner) Value() float64 { return r.Ascent.Value() - r.penalty }

// reached returns where the runner stands.
func (r runner) reached() candidate {
	c, _ := r.task.unpack(r.X(), r.from)
	c.score = r.Ascent.Value()
	return c
}

// runners returns rough ascents, which stop once the gain left is small beside the sampling error.
// Each step is reported with the best score at their outset, which does not depend on the order in which they run.
func (t *task) runners(ctx context.Context, candidates []candidate, data *block.Data) []runner {
	var reporting sync.Mutex
	outset := math.Inf(-1)
	runners, rough := make([]runner, len(candidates)), opt.Settings{Tol: 0.01 / data.Count(), MaxStep: 0.5, Step: func(float64) {
		reporting.Lock()
		defer reporting.Unlock()
		t.steps++
		t.Report(t.stage, t.steps, outset)
	}}
	opt.Each(len(candidates), func(i int) { runners[i] = t.runner(ctx, candidates[i], data, rough) })
	for _, r := range runners {
		outset = max(outset, r.Ascent.Value())
	}
	return runners
}

// ranked returns where the runners stand, best first.
func ranked(runners []runner) []candidate {
	opt.Rank(runners)
	candidates := make([]candidate, len(runners))
	for i, r := range runners {
		candidates[i] = r.reached()
	}
	return candidates
}

// ascend returns the candidates after up to the given number of rough steps, best first.
func (t *task) ascend(ctx context.Context, candidates []candidate, data *block.Data, steps int) []candidate {
	if ctx.Err() != nil {
		return candidates
	}
	runners := t.runners(ctx, candidates, data)
	opt.AdvanceAll(ctx, runners, min(steps, t.MaxIter))
	return ranked(runners)
}

// search returns the few best optima that the starts and the proposals lead to on the small
// subsample, in the order of their merit on the medium one.
func (t *task) search(ctx context.Context, starts []candidate, small, medium *block.Data, proposals ...proposal) ([]candidate, error) {
	if _, err := t.density(t, starts[0]); err != nil || len(starts) == 1 {
		return starts[:1], err
	}
	runners := t.runners(ctx, starts, small)
	winner := opt.SuccessiveHalving(ctx, runners, 15, t.MaxIter)
	winner.Advance(ctx, min(100, t.MaxIter))
	// Some of the others converged before they dropped out.
	optima := ranked(slices.DeleteFunc(runners, func(r runner) bool { return !r.Done() && r.Ascent != winner.Ascent }))
	optima = opt.Improve(ctx, optima, t.columnMove(ctx, small, proposals))
	if optima = contenders(optima, small.Count()); len(optima) > 1 {
		optima = t.ascend(ctx, optima, medium, 100)
	}
	for i, c := range optima {
		optima[i] = c.withoutSlightMeans()
	}
	return optima, nil
}

// contenders returns the few distinct optima, from a list with the best first,
// that a sample of n cannot tell from the best.
func contenders(candidates []candidate, n float64) []candidate {
	kept := candidates[:1:1]
	for _, c := range candidates[1:] {
		distinct := kept[len(kept)-1].merit(n)-c.merit(n) > 0.5/n
		if distinct && candidates[0].merit(n)-c.merit(n) < 1.5/math.Sqrt(n) && len(kept) < 3 {
			kept = append(kept, c)
		}
	}
	return kept
}

// finish converges on all the data.
func (t *task) finish(ctx context.Context, c candidate, small *block.Data) (fit.Result, error) {
	steps := 0
	r := t.runner(ctx, c, t.Data, opt.Settings{Tol: t.Tol, MaxStep: 0.5, Step: func(score float64) {
		steps++
		t.Report("refining", steps, score)
	}})
	r.Advance(ctx, t.MaxIter)
	c = r.reached()
	status := fit.Status{Converged: r.Done(), Iterations: steps, Score: c.score, Trace: r.Trace()}
	if math.IsInf(c.score, 0) {
		if ctx.Err() == nil {
			return fit.Result{}, errors.New("the data have no finite likelihood at the start")
		}
		status = fit.Status{Score: t.score(context.WithoutCancel(ctx), c, small)}
	}
	if len(status.Trace) == 0 {
		status.Trace = []float64{status.Score}
	}
	result := fit.Result{Directions: c.directions, Priors: c.priors, Noise: c.noise, NoiseFactors: c.factors, Status: status}
	if t.given != nil {
		result.Priors = t.Priors
	}
	return result, nil
}
