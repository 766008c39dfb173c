package mogica_test

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/pkg/mogica"
	"github.com/mogica/mogica/pkg/mogica/internal/fit"
	"github.com/mogica/mogica/pkg/mogica/internal/synth"
)

func TestScoreMatching(t *testing.T) {
	ok := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	prior, err := mogica.NewIMoG(slices.Repeat([][]float64{{0.2, 0.8}}, 3), slices.Repeat([][]float64{{0.3, 9}}, 3))
	ok(err)
	truth, err := mogica.NewEBM(mat.NewDense(3, 2, []float64{1, 0, 0.5, 0.9, -0.6, 0.8}), prior)
	ok(err)
	x, test := truth.Sample(10000, 1), truth.Sample(10000, 2)
	best, err := truth.Score(test)
	ok(err)

	for name, o := range map[string]mogica.Options{
		"given prior": {Prior: prior}, "learned prior": {Sources: 3},
		"held filter": {Start: truth, Hold: mogica.Hold{Sources: []int{1}}},
	} {
		o.Objective = mogica.ScoreMatching
		m, err := mogica.FitEBM(t.Context(), x, o)
		ok(err)
		angles, err := mogica.ColumnAngles(truth.Directions(), m.Directions())
		ok(err)
		heldOut, err := m.Score(test)
		ok(err)
		if slices.Max(angles) > 3 || heldOut < best-0.01 {
			t.Errorf("%s: the filters are %.1f° off, and the held-out score is %.4f against the truth's %.4f", name, angles, heldOut, best)
		}
		if score, _ := m.Score(x); math.Abs(score-m.Status().Score) > 1e-9 {
			t.Errorf("%s: Status gives the score %v, but it is %v", name, m.Status().Score, score)
		}
		if o.Start != nil && !mat.Equal(m.Filters().RowView(1), truth.Filters().RowView(1)) {
			t.Errorf("%s: it moved", name)
		}
		saved, err := json.Marshal(m)
		ok(err)
		var opened mogica.EBM
		ok(json.Unmarshal(saved, &opened))
		if _, err := opened.DirectionErrors(t.Context(), x, nil); err == nil || !strings.Contains(err.Error(), "score matching") {
			t.Errorf("%s: standard errors gave %v", name, err)
		}
	}

	t.Run("units do not matter", func(t *testing.T) {
		var scaled mat.Dense
		units, o := mat.NewDiagDense(2, []float64{1000, 0.01}), mogica.Options{Prior: prior, Objective: mogica.ScoreMatching}
		scaled.Mul(x, units)
		plain, errPlain := mogica.FitEBM(t.Context(), x, o)
		m, err := mogica.FitEBM(t.Context(), &scaled, o)
		ok(errors.Join(errPlain, err))
		if gap := plain.Status().Score - m.Status().Score - math.Log(10); math.Abs(gap) > 1e-4 {
			t.Errorf("the scores differ by %v beyond the Jacobian", gap)
		}
	})

	t.Run("square, with a flat source", func(t *testing.T) {
		mixing, s := mat.NewDense(2, 2, []float64{1, 0.6, -0.4, 1}), prior.Sample(4000, 3).Slice(0, 4000, 0, 2).(*mat.Dense)
		for i := range 4000 {
			s.Set(i, 0, 4*math.Sin(float64(i)))
		}
		var mixed mat.Dense
		mixed.Mul(s, mixing.T())
		m, err := mogica.FitEBM(t.Context(), &mixed, mogica.Options{Objective: mogica.ScoreMatching})
		ok(err)
		var estimate mat.Dense
		ok(estimate.Inverse(m.Filters()))
		if angles, err := mogica.ColumnAngles(mixing, &estimate); err != nil || slices.Max(angles) > 3 {
			t.Errorf("the columns are %.1f° off, with the error %v", angles, err)
		}
	})

	t.Run("stops early", func(t *testing.T) {
		o := mogica.Options{Sources: 3, Objective: mogica.ScoreMatching, MaxIter: 2}
		if m, err := mogica.FitEBM(t.Context(), x, o); m == nil || !errors.Is(err, mogica.ErrNotConverged) {
			t.Errorf("MaxIter gave %v", err)
		}
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		o.MaxIter, o.Progress = 0, func(mogica.Progress) { cancel() }
		if m, err := mogica.FitEBM(ctx, x, o); m == nil || !errors.Is(err, context.Canceled) {
			t.Errorf("cancelling gave %v", err)
		}
	})

	t.Run("refusals", func(t *testing.T) {
		spherical, err := mogica.NewSMoG(3, []float64{0.5, 0.5}, []float64{0.1, 1})
		ok(err)
		for want, o := range map[string]mogica.Options{
			"IMoG":       {Objective: mogica.ScoreMatching, Prior: spherical},
			"TimeAlways": {Objective: mogica.ScoreMatching, Time: mogica.TimeAlways},
			"Objective":  {Objective: "contrastive"},
		} {
			if _, err := mogica.FitEBM(t.Context(), x, o); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want an error that names %s", err, want)
			}
		}
		if _, err := mogica.FitML(t.Context(), x, mogica.Options{Objective: mogica.ScoreMatching}); err == nil || !strings.Contains(err.Error(), "FitEBM") {
			t.Errorf("FitML gave %v", err)
		}
	})
}

// From random filters, L-BFGS alone leaves the median one over 40° off.
func TestScoreMatchingFindsManyFiltersOfUnequalLength(t *testing.T) {
	const d = 40
	w := synth.Mixing(fit.Rand(0, 0), 20, d, 25)
	w.Apply(func(_, j int, v float64) float64 { return v * math.Exp2(2*float64(j)/d-1) }, w)
	prior := must(mogica.NewIMoG(slices.Repeat([][]float64{{0.1, 0.9}}, d), slices.Repeat([][]float64{{0.03, 2}}, d)))
	x := must(mogica.NewEBM(w.T(), prior)).Sample(8000, 1)
	m := must(mogica.FitEBM(t.Context(), x, mogica.Options{Sources: d, Objective: mogica.ScoreMatching, Tol: 0.01}))
	angles := slices.Sorted(slices.Values(must(mogica.ColumnAngles(w, m.Directions()))))
	if angles[d*9/10] > 10 {
		t.Errorf("the filters are %.0f° off", angles)
	}
}
