package mogica_test

import (
	"context"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/pkg/mogica"
	"github.com/mogica/mogica/pkg/mogica/internal/contract"
	"github.com/mogica/mogica/pkg/mogica/internal/synth"
)

func withSettings(o mogica.Options, s contract.Settings) mogica.Options {
	o.Seed, o.MaxIter, o.Tol, o.Starts, o.Progress, o.Weights = s.Seed, s.MaxIter, s.Tol, s.Starts, s.Progress, s.Weights
	return o
}

func fittedML(m *mogica.ML) *contract.Fitted {
	f := &contract.Fitted{Model: m, Apply: m.Sources, Score: m.Score, Rank: m.Rank(), Constant: m.ConstantChannels()}
	f.Rebuild = func(x mat.Matrix) (*mat.Dense, error) {
		s, err := m.Sources(x)
		if err != nil {
			return nil, err
		}
		again := synth.Mix(s, m.Mixing())
		for t := range again.RawMatrix().Rows {
			floats.Add(again.RawRowView(t), m.Mean())
		}
		return again, nil
	}
	return f
}

func fittedEBM(m *mogica.EBM) *contract.Fitted {
	return &contract.Fitted{Model: m, Apply: m.Sources, Score: m.Score, Rank: m.Rank(), Constant: m.ConstantChannels()}
}

func subjectML(o mogica.Options, data func(*rand.Rand) *mat.Dense) contract.Subject {
	return contract.Subject{
		Data: data, Same: 2e-3, Near: 0.03,
		Fit: func(ctx context.Context, x mat.Matrix, s contract.Settings) (*contract.Fitted, error) {
			m, err := mogica.FitML(ctx, x, withSettings(o, s))
			if m == nil {
				return nil, err
			}
			return fittedML(m), err
		},
		Load: func(data []byte) (*contract.Fitted, error) {
			var m mogica.ML
			if err := m.UnmarshalJSON(data); err != nil {
				return nil, err
			}
			return fittedML(&m), nil
		},
	}
}

func subjectEBM(o mogica.Options, data func(*rand.Rand) *mat.Dense) contract.Subject {
	return contract.Subject{
		Data: data, Same: 2e-3, Near: 0.03,
		Fit: func(ctx context.Context, x mat.Matrix, s contract.Settings) (*contract.Fitted, error) {
			m, err := mogica.FitEBM(ctx, x, withSettings(o, s))
			if m == nil {
				return nil, err
			}
			return fittedEBM(m), err
		},
		Load: func(data []byte) (*contract.Fitted, error) {
			var m mogica.EBM
			if err := m.UnmarshalJSON(data); err != nil {
				return nil, err
			}
			return fittedEBM(&m), nil
		},
	}
}

func TestContract(t *testing.T) {
	square := func(rng *rand.Rand) *mat.Dense {
		return synth.Mix(synth.Sources(rng, 5000, 3, synth.Laplace, synth.Uniform, synth.Gamma), synth.Mixing(rng, 3, 3, 30))
	}
	overcomplete := func(rng *rand.Rand) *mat.Dense {
		return synth.Mix(synth.Sources(rng, 5000, 3, synth.Sparse), synth.Mixing(rng, 2, 3, 40))
	}
	// Only its own samples fix an overcomplete EBM's filters.
	filtered := func(rng *rand.Rand) *mat.Dense {
		w := synth.Mixing(rng, 2, 3, 40)
		return must(mogica.NewEBM(w.T(), imog(3, []float64{0.1, 0.9}, []float64{0.05, 4}))).Sample(5000, rng.Uint64())
	}
	for name, subject := range map[string]contract.Subject{
		"SquareML":        subjectML(mogica.Options{}, square),
		"SquareEBM":       subjectEBM(mogica.Options{}, square),
		"OvercompleteML":  subjectML(mogica.Options{Sources: 3}, overcomplete),
		"GivenPriorML":    subjectML(mogica.Options{Prior: sparsePrior(3)}, overcomplete),
		"OvercompleteEBM": subjectEBM(mogica.Options{Sources: 3}, filtered),
	} {
		t.Run(name, func(t *testing.T) { contract.Run(t, subject) })
	}
}
