package squarefit

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/pkg/mogica/internal/ica/square"
	"github.com/mogica/mogica/pkg/mogica/internal/linalg"
	"github.com/mogica/mogica/pkg/mogica/internal/opt"
	"github.com/mogica/mogica/pkg/mogica/internal/parallel"
	"github.com/mogica/mogica/pkg/mogica/internal/source/scalar"
)

// position is a set of filters with the likelihood and its gradient there.
type position struct {
	*pass
	w        *mat.Dense
	value    float64
	gradient *mat.Dense
}

// likelihood returns the value under the mixtures for which the densities stand.
// A table keeps only the score, so its own value can be far from theirs.
func (p *position) likelihood(priors []scalar.Mixture, densities []square.Scorer) float64 {
	changes := make([]float64, len(densities))
	each(len(densities), parallel.Job{Cost: 1 << 16, Scratch: p.binsRoom()}, func(w *parallel.Worker, i int) {
		if _, tabulated := densities[i].(*square.Table); tabulated {
			changes[i] = square.NewMixture(priors[i]).Mean(square.BinsIn(w.Scratch, p.sums[i], 1)) - p.summaries[i].LogProb
		}
	})
	return p.value + floats.Sum(changes)
}

// constraints say which relative changes w_i += E_ij·w_j an ascent may make.
type constraints struct {
	// unit keeps the filters at unit length, as a learned prior brings its own scale.
	unit bool
	held []bool // the sources whose direction is fixed
	form square.Form
}

func (f constraints) allows(i, j int) bool {
	moved, _ := f.form.Entry(i, j)
	return !f.held[moved] && (i != j || !f.unit)
}

// objective is the likelihood as a function of the filters, for fixed densities.
type objective struct {
	*sample
	constraints
	densities []square.Scorer
	step      func(*position) // if not nil, is called after each step of an ascent
}

func (l objective) at(ctx context.Context, w *mat.Dense) (*position, error) {
	p, err := l.measure(ctx, w, l.densities, true)
	if err != nil {
		return nil, err
	}
	gradient, logDet := dual(w)
	gradient.Sub(gradient, p.products)
	if l.unit {
		for i := range l.densities {
			row := gradient.RawRowView(i)
			floats.AddScaled(row, -floats.Dot(row, w.RawRowView(i)), w.RawRowView(i))
		}
	}
	return &position{p, w, p.logProb + logDet, gradient}, nil
}

// climb is the outcome of an ascent.
type climb struct {
	best *position
	done bool // the ascent met its tolerance, or cannot move
	// next, unless it is nil, has the filters that would be tried next, and promise their expected gain.
	next    *mat.Dense
	promise float64
}

// ascend runs L-BFGS from the origin for at most the given number of steps, in
// variables v where w = (I + P·v)·origin.w and P is the preconditioner.
func (l objective) ascend(ctx context.Context, origin *position, steps int, settings opt.Settings) climb {
	d := l.dim()
	scaling := newPreconditioner(origin.summaries, l.constraints, l.fir)
	basis, step := origin.w.T(), mat.NewDense(d, d, nil)
	filters := func(v []float64) (w *mat.Dense, factors []float64) {
		scaling.apply(step.RawMatrix().Data, v)
		w = linalg.Product(step, origin.w)
		if floats.Add(w.RawMatrix().Data, origin.w.RawMatrix().Data); l.unit {
			factors = normalise(w)
		}
		return w, factors
	}
	best, first := origin, true
	objective := func(v, gradient []float64) float64 {
		here, factors := origin, []float64(nil)
		if !first {
			var w *mat.Dense
			var err error
			w, factors = filters(v)
			if here, err = l.at(ctx, w); err != nil {
				return math.NaN()
			}
		}
		first = false
		spent := here
		if here.value > best.value {
			best, spent = here, best
		}
		if spent != origin {
			spent.release()
		}
		relative := linalg.Product(here.gradient, basis)
		for i, factor := range factors {
			floats.Scale(factor, relative.RawRowView(i))
		}
		scaling.apply(gradient, relative.RawMatrix().Data)
		return here.value
	}
	settings.Preconditioned, settings.Memory = true, min(steps, 20)
	if l.step != nil {
		settings.Step = func(float64) { l.step(best) }
	}
	ascent := opt.NewAscent(objective, make([]float64, d*d), settings)
	ascent.Advance(ctx, steps)
	c := climb{best: best, done: ascent.Done()}
	if v, promise := ascent.Propose(); v != nil {
		c.next, _ = filters(v)
		c.promise = promise
	}
	return c
}

// preconditioner is the inverse square root of the Hessian that independent
// sources would have, in which E_ij is coupled to E_ji alone.
type preconditioner struct {
	d          int
	own, other []float64
}

// leastCurvature bounds the steps between sources that are almost Gaussian.
const leastCurvature = 0.02

func newPreconditioner(sources []square.Summary, f constraints, fir *FIR) preconditioner {
	d := len(sources)
	p := preconditioner{d, make([]float64, d*d), make([]float64, d*d)}
	for i, first := range sources {
		if f.allows(i, i) {
			p.own[i*d+i] = 1 / math.Sqrt(1+math.Abs(first.SlopeTimesY2))
		}
		for j, second := range sources[:i] {
			// The block is [a 1; 1 b], once the two sources have the same power.
			ratio := math.Sqrt(second.Power / first.Power)
			a, b := max(first.Slope*first.Power, 0.3), max(second.Slope*second.Power, 0.3)
			a, b = a*ratio*ratio, b/(ratio*ratio)
			if fir != nil {
				a, b = max(first.Slope, 0.3)*fir.Powers.At(i, j), max(second.Slope, 0.3)*fir.Powers.At(j, i)
			}
			ij, ji := i*d+j, j*d+i
			switch {
			case f.allows(i, j) && f.allows(j, i):
				if least := 1 + leastCurvature; a*b < least*least {
					boost := least / math.Sqrt(a*b)
					a, b = a*boost, b*boost
				}
				root := math.Sqrt(a*b - 1)
				scale := 1 / (root * math.Sqrt(a+b+2*root))
				p.own[ij], p.own[ji] = (b+root)*scale, (a+root)*scale
				p.other[ij], p.other[ji] = -scale, -scale
			case f.allows(i, j):
				p.own[ij] = 1 / math.Sqrt(a)
			case f.allows(j, i):
				p.own[ji] = 1 / math.Sqrt(b)
			}
		}
	}
	return p
}

func (p preconditioner) apply(dst, x []float64) {
	for i := range p.d {
		for j := range p.d {
			dst[i*p.d+j] = p.own[i*p.d+j]*x[i*p.d+j] + p.other[i*p.d+j]*x[j*p.d+i]
		}
	}
}
