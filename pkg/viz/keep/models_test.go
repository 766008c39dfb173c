package keep_test

import (
	"bytes"
	"context"
	"encoding/json"
	"testing"

	"github.com/mogica/mogica/pkg/mogica"
	"github.com/mogica/mogica/pkg/mogica/latent"
	"github.com/mogica/mogica/pkg/viz/keep"
)

func TestLibraryModelsAreKept(t *testing.T) {
	source := mogica.Mixture1D{Weights: []float64{0.7, 0.3}, Variances: []float64{0.05, 2}}
	prior, err := mogica.NewIMoGOf(source, source)
	if err != nil {
		t.Fatal(err)
	}
	x, reports := prior.Sample(500, 1), 0
	o := mogica.Options{Prior: prior, Progress: func(mogica.Progress) { reports++ }}
	first := keep.Fit(mogica.FitML, x, o)
	before := reports
	if keep.Fit(mogica.FitML, x, o); before == 0 || reports != before {
		t.Errorf("%d reports from the first call and %d from the second", before, reports-before)
	}

	same := func(kept, direct json.Marshaler, err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		a, errA := kept.MarshalJSON()
		b, errB := direct.MarshalJSON()
		if errA != nil || errB != nil || !bytes.Equal(a, b) {
			t.Errorf("the kept %T differs from a direct fit (%v, %v)", kept, errA, errB)
		}
	}
	o.Start = first
	ebm, err := mogica.FitEBM(context.Background(), x, o)
	same(keep.Fit(mogica.FitEBM, x, o), ebm, err)
	gmm, err := latent.FitGMM(context.Background(), x, latent.GMMOptions{Components: 2})
	same(keep.Fit(latent.FitGMM, x, latent.GMMOptions{Components: 2}), gmm, err)
}
