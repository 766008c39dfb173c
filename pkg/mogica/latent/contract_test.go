package latent_test

import (
	"context"
	"encoding/json"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/pkg/mogica/internal/contract"
	"github.com/mogica/mogica/pkg/mogica/latent"
)

// join completes a subject from a model's fitter and its adapter.
func join[M any, P interface {
	*M
	json.Unmarshaler
}](t *testing.T, s contract.Subject, fit func(context.Context, mat.Matrix, contract.Settings) (P, error), adapt func(P) *contract.Fitted) {
	s.Fit = func(ctx context.Context, x mat.Matrix, o contract.Settings) (*contract.Fitted, error) {
		model, err := fit(ctx, x, o)
		if model == nil {
			return nil, err
		}
		return adapt(model), err
	}
	s.Load = func(data []byte) (*contract.Fitted, error) {
		model := P(new(M))
		if err := model.UnmarshalJSON(data); err != nil {
			return nil, err
		}
		return adapt(model), nil
	}
	contract.Run(t, s)
}

func threeGroups(rng *rand.Rand) *mat.Dense {
	return groups(rng, 900, 0.4, []float64{1.2, 0, 0.3}, []float64{-0.6, 1, -0.8}, []float64{-0.6, -1, 0.5})
}

func twoFactors(rng *rand.Rand) *mat.Dense { return factorData(rng, 600, 7, 2) }

func TestGMMContract(t *testing.T) {
	for _, family := range families {
		t.Run(family.String(), func(t *testing.T) {
			subject := contract.Subject{Data: threeGroups, Same: 1e-3, Near: 0.1, Missing: true, UnitsMatter: family >= latent.Spherical}
			join(t, subject, func(ctx context.Context, x mat.Matrix, s contract.Settings) (*latent.GMM, error) {
				return latent.FitGMM(ctx, x, latent.GMMOptions{
					Components: 3, Family: family, Weights: s.Weights, Starts: s.Starts, Seed: s.Seed, MaxIter: s.MaxIter, Tol: s.Tol, Progress: s.Progress,
				})
			}, func(m *latent.GMM) *contract.Fitted {
				f := &contract.Fitted{Model: m, Apply: m.Responsibilities, Score: m.Score, Constant: m.ConstantChannels()}
				if family <= latent.Tied { // the others do not model how columns depend on each other
					f.Rank = m.Rank()
				}
				return f
			})
		})
	}
}

func TestKMeansContract(t *testing.T) {
	subject := contract.Subject{Data: threeGroups, Same: 1e-6, UnitsMatter: true, Wide: true, LeastSquares: true}
	join(t, subject, func(ctx context.Context, x mat.Matrix, s contract.Settings) (*latent.KMeans, error) {
		return latent.FitKMeans(ctx, x, latent.KMeansOptions{
			Components: 3, Weights: s.Weights, Starts: s.Starts, Seed: s.Seed, MaxIter: s.MaxIter, Tol: s.Tol, Progress: s.Progress,
		})
	}, func(m *latent.KMeans) *contract.Fitted {
		memberships := func(x mat.Matrix) (*mat.Dense, error) {
			labels, err := m.Predict(x)
			if err != nil {
				return nil, err
			}
			view := mat.NewDense(len(labels), m.Components(), nil)
			for i, k := range labels {
				view.Set(i, k, 1)
			}
			return view, nil
		}
		return &contract.Fitted{Model: m, Apply: memberships, Score: m.Score, Constant: m.ConstantChannels()}
	})
}

func TestFAContract(t *testing.T) {
	subject := contract.Subject{Data: twoFactors, Same: 1e-3, Missing: true, LeastSquares: true}
	join(t, subject, func(ctx context.Context, x mat.Matrix, s contract.Settings) (*latent.FA, error) {
		return latent.FitFA(ctx, x, latent.FAOptions{
			Components: 2, Weights: s.Weights, Starts: s.Starts, Seed: s.Seed, MaxIter: s.MaxIter, Tol: s.Tol, Progress: s.Progress,
		})
	}, func(m *latent.FA) *contract.Fitted {
		return &contract.Fitted{Model: m, Apply: m.Transform, Score: m.Score, Constant: m.ConstantChannels()}
	})
}

func TestPPCAContract(t *testing.T) {
	subject := contract.Subject{Data: twoFactors, Same: 1e-6, Missing: true, UnitsMatter: true, Wide: true, ClosedForm: true, LeastSquares: true}
	join(t, subject, func(ctx context.Context, x mat.Matrix, s contract.Settings) (*latent.PPCA, error) {
		return latent.FitPPCA(ctx, x, latent.PPCAOptions{Components: 2, Weights: s.Weights})
	}, func(m *latent.PPCA) *contract.Fitted {
		return &contract.Fitted{Model: m, Apply: m.Transform, Score: m.Score, Constant: m.ConstantChannels()}
	})
}

func TestPCAContract(t *testing.T) {
	subject := contract.Subject{Data: twoFactors, Same: 1e-6, UnitsMatter: true, Wide: true, ClosedForm: true, LeastSquares: true}
	join(t, subject, func(ctx context.Context, x mat.Matrix, s contract.Settings) (*latent.PCA, error) {
		return latent.FitPCA(ctx, x, latent.PCAOptions{Weights: s.Weights})
	}, func(m *latent.PCA) *contract.Fitted {
		rebuild := func(x mat.Matrix) (*mat.Dense, error) { return m.Reconstruct(must(m.Transform(x))) }
		return &contract.Fitted{Model: m, Apply: m.Transform, Score: m.Score, Rebuild: rebuild, Rank: m.Components(), Constant: m.ConstantChannels()}
	})
}
