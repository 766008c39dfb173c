package factor

import (
	"cmp"
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/pkg/mogica/internal/em"
	"github.com/mogica/mogica/pkg/mogica/internal/fit"
	"github.com/mogica/mogica/pkg/mogica/internal/latent/table"
	"github.com/mogica/mogica/pkg/mogica/internal/vec"
)

// finish runs the ascent to the end, and returns its P×K loadings and its noise. Conditional maximisation
// takes over if the ascent is slow, or if faint noise leaves its score too few digits, as in a Heywood case.
func (a *ascent) finish(ctx context.Context, control fit.Control) (*mat.Dense, []float64, fit.Status, error) {
	const patience = 300
	tol, most := cmp.Or(control.Tol, em.DefaultTol), cmp.Or(control.MaxIter, em.DefaultMaxIter)
	// Along a flat ridge, the next step promises far less than all the rest.
	a.tol, a.converged, a.stepsLeft = tol*1e-4, false, patience
	var status fit.Status
	record := func(score float64) {
		status.Iterations, status.Score, status.Trace = status.Iterations+1, score, append(status.Trace, score)
		control.Report("refining", status.Iterations, score)
	}
	stopped := func() bool { return status.Iterations == most || ctx.Err() != nil }
	for moved := true; moved && !status.Converged && !stopped(); {
		moved = a.step()
		record(a.score + a.logJacobian)
		status.Converged = a.converged || moved && em.Settled(status.Trace, tol/10)
	}
	status.Score, status.Converged = a.score+a.logJacobian, status.Converged && a.rounding < tol/100
	if status.Converged || stopped() && vec.Finite(a.score) {
		return mat.DenseCopyOf(mat.NewDense(a.k, a.p, a.x[:a.k*a.p]).T()), a.noise[:a.p], status, nil
	}
	fine := a.profile()
	rest := fit.Control{Tol: tol, MaxIter: most - status.Iterations, Progress: func(p fit.Progress) { record(p.Score) }}
	noise, exact, err := table.Refine(ctx, fine.step, a.noise[:a.p], rest, em.Options{}, func(score float64) float64 { return score + a.logJacobian })
	if err != nil {
		return nil, nil, status, err
	}
	status.Score, status.Converged, noise = exact.Score, exact.Converged, bounded(noise)
	loadings, err := fine.loadingsAt(noise)
	if err != nil {
		return nil, nil, status, table.Stopped(err)
	}
	return loadings, noise, status, nil
}
