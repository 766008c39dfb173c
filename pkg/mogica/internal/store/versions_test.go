package store_test

import (
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/pkg/mogica"
	"github.com/mogica/mogica/pkg/mogica/internal/store"
	"github.com/mogica/mogica/pkg/mogica/latent"
	"github.com/mogica/mogica/pkg/mogica/survey"
)

type model interface {
	json.Unmarshaler
	Score(x mat.Matrix) (float64, error)
}

// Each folder of testdata holds files written in one format version, with the
// scores that they gave when they were written. Never write them again.
func TestFilesOfEveryVersionStillOpen(t *testing.T) {
	blanks := map[string]model{
		"ML": new(mogica.ML), "EBM": new(mogica.EBM),
		"GMM": new(latent.GMM), "KMeans": new(latent.KMeans), "FA": new(latent.FA), "PPCA": new(latent.PPCA), "PCA": new(latent.PCA),
		"Attias": new(survey.Attias), "Lewicki": new(survey.Lewicki), "Girolami": new(survey.Girolami),
		"MeanField": new(survey.MeanField), "Shriki": new(survey.Shriki), "Teh": new(survey.Teh),
	}
	probe := mat.NewDense(2, 3, []float64{0.3, -0.2, 0.5, -1, 0.1, 0.4})
	lists, err := filepath.Glob("testdata/v*/scores.json")
	if err != nil || len(lists) != store.Version {
		t.Fatalf("there are files of %d versions, want %d (%v)", len(lists), store.Version, err)
	}
	for _, list := range lists {
		var scores map[string]float64
		data, err := os.ReadFile(list)
		if err == nil {
			err = json.Unmarshal(data, &scores)
		}
		if err != nil || len(scores) == 0 {
			t.Fatalf("%s lists %d scores (%v)", list, len(scores), err)
		}
		for name, want := range scores {
			kind, _, _ := strings.Cut(name, "-")
			if err := store.Load(filepath.Join(filepath.Dir(list), name+".json"), blanks[kind]); err != nil {
				t.Error(err)
			} else if got, err := blanks[kind].Score(probe); err != nil || !(math.Abs(got-want) <= 1e-6) {
				t.Errorf("%s scores %.9g, want %.9g (%v)", name, got, want, err)
			}
		}
	}
}
