package mogica_test

import (
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/mogica/mogica/data/bundled"
	"github.com/mogica/mogica/pkg/mogica"
	"github.com/mogica/mogica/pkg/mogica/internal/fit"
	"github.com/mogica/mogica/pkg/mogica/internal/synth"
)

// speechTriples has three successive values of a voice in each row.
func speechTriples(seed uint64) *mat.Dense {
	voices, rng, x := bundled.Voices().X, fit.Rand(seed, 0), mat.NewDense(2000, 3, nil)
	for row := range 2000 {
		at := rng.IntN(160_000 - 2)
		for lag := range 3 {
			x.Set(row, lag, voices.At(at+lag, row%5)+(rng.Float64()-0.5)/32768)
		}
	}
	return x
}

// With this seed a start with free means wins the search. Grown as it stands, it stops at 6.85,
// where the seeds that a centred start wins reach 6.975 to 6.985.
func TestPriorsOfSpeechGrowWhicheverStartWins(t *testing.T) {
	model := must(mogica.FitML(t.Context(), speechTriples(0), mogica.Options{Sources: 5, KeepAll: true, Seed: 2}))
	if score := model.Status().Score; score < 6.95 {
		t.Errorf("the score is %.3f", score)
	}
}

// The pauses in speech give components ten thousand times narrower than their source, a little off its mean.
func TestExactFitsOfSpeechFreeTheirMeansAndConvergeSoon(t *testing.T) {
	for seed := range uint64(2) {
		model := must(mogica.FitML(t.Context(), speechTriples(seed), mogica.Options{Sources: 4, KeepAll: true}))
		if steps, centred := model.Status().Iterations, model.Prior().Marginals()[0].IsCentred(); steps > 600 || centred {
			t.Errorf("seed %d: %d iterations, and centred components: %t", seed, steps, centred)
		}
	}
}

// Without the merge of parallel columns, two of them share a skewed source and a sparse one has none.
func TestFaintSparseSourcesAreFoundBesideSkewedOnes(t *testing.T) {
	succeeds(t, 8, 10, func(seed int) bool {
		a, x := problem(seed, 5000, 2, 4, synth.Sparse, synth.Gamma)
		return worstAngle(a, must(mogica.FitML(t.Context(), x, mogica.Options{Sources: 4})).Mixing()) < 15
	})
}

// Every stage reports its steps, so a slow search is never silent.
func TestExactFitsReportTheStepsOfTheirSearch(t *testing.T) {
	_, x := problem(0, 1000, 2, 3, synth.Laplace)
	var stages []string
	must(mogica.FitML(t.Context(), x, mogica.Options{Sources: 3, Progress: func(p mogica.Progress) { stages = append(stages, p.Stage) }}))
	if searching := slices.Index(stages, "learning the prior"); searching < 50 {
		t.Errorf("the search of 14 starts made %d reports", searching)
	}
}

// These two problems are among the few in which a parallel pair of columns is as likely as the truth.
func TestTheVerdictDoubtsColumnsThatARivalOptimumMoves(t *testing.T) {
	for seed, shape := range map[uint64]synth.Shape{36: synth.Uniform, 169: synth.Gamma} {
		rng := fit.Rand(seed, 7)
		a := synth.Mixing(rng, 2, 4, 25)
		x := synth.Mix(synth.Sources(rng, 5000, 4, synth.Sparse, shape), a)
		model := must(mogica.FitML(t.Context(), x, mogica.Options{Sources: 4, Seed: seed, KeepAll: true}))
		angles := must(mogica.ColumnAngles(model.Mixing(), a))
		for _, i := range model.Verdict().Trusted {
			if angles[i] > 30 {
				t.Errorf("seed %d: column %d is trusted, and %.0f° off", seed, i, angles[i])
			}
		}
	}
}

// Here the search first ends with two columns on one flat source, and they are not nearly parallel.
func TestColumnsThatShareAFlatSourceAreMergedFromFurtherApart(t *testing.T) {
	rng := fit.Rand(147, 7)
	a := synth.Mixing(rng, 2, 4, 25)
	x := synth.Mix(synth.Sources(rng, 5000, 4, synth.Sparse, synth.Uniform), a)
	if angle := worstAngle(a, must(mogica.FitML(t.Context(), x, mogica.Options{Sources: 4, Seed: 147})).Mixing()); angle > 10 {
		t.Errorf("a column is %.0f° off", angle)
	}
}

// The likelihood of four Laplace sources in two channels is so flat that a column is often far off.
func TestTheVerdictDoubtsColumnsThatHalfOfTheRowsMove(t *testing.T) {
	var wrong, trusted int
	for seed := range 15 {
		a, x := problem(seed, 5000, 2, 4, synth.Laplace)
		model := must(mogica.FitML(t.Context(), x, mogica.Options{Sources: 4}))
		for i, angle := range must(mogica.ColumnAngles(model.Mixing(), a)) {
			if angle > 15 {
				if wrong++; slices.Contains(model.Verdict().Trusted, i) {
					trusted++
				}
			}
		}
	}
	if t.Logf("%d of %d wrong columns are trusted", trusted, wrong); 2*trusted >= wrong {
		t.Fail()
	}
}
