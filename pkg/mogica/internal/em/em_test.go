package em

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// overlapping returns the update of a two-component mixture on the line, for
// groups so close that plain EM crawls. Its parameters are the first weight,
// the means, the variances and a constant.
func overlapping(seed uint64) (Step, []float64) {
	rng := rand.New(rand.NewPCG(seed, 0))
	x := make([]float64, 1000)
	for i := range x {
		x[i] = rng.NormFloat64()
		if i%5 == 0 {
			x[i] += 2
		}
	}
	step := func(next, p []float64) (float64, error) {
		if p[0] <= 0 || p[0] >= 1 || p[3] <= 0 || p[4] <= 0 {
			return 0, errors.New("not a mixture")
		}
		var score float64
		var n, s, q [2]float64
		for _, v := range x {
			a := p[0] * math.Exp(-(v-p[1])*(v-p[1])/(2*p[3])) / math.Sqrt(p[3])
			b := (1 - p[0]) * math.Exp(-(v-p[2])*(v-p[2])/(2*p[4])) / math.Sqrt(p[4])
			score += math.Log(a + b)
			for k, r := range [2]float64{a / (a + b), b / (a + b)} {
				n[k], s[k], q[k] = n[k]+r, s[k]+r*v, q[k]+r*v*v
			}
		}
		next[0], next[5] = n[0]/float64(len(x)), p[5]
		for k := range 2 {
			next[1+k] = s[k] / n[k]
			next[3+k] = q[k]/n[k] - next[1+k]*next[1+k]
		}
		return score / float64(len(x)), nil
	}
	return step, []float64{0.5, -0.5, 1.5, 0.6, 0.6, 0.1}
}

func TestExtrapolationReachesThePlainOptimumSooner(t *testing.T) {
	var fastCalls, plainCalls int
	for seed := range uint64(5) {
		step, start := overlapping(seed)
		fast, err := Run(t.Context(), step, start, Options{})
		if err != nil || !fast.Converged {
			t.Fatalf("seed %d: converged %v, error %v", seed, fast.Converged, err)
		}
		plain, err := Run(t.Context(), step, start, Options{Plain: true, MaxIter: 1e5})
		if err != nil || !plain.Converged {
			t.Fatalf("seed %d: plain EM converged %v, error %v", seed, plain.Converged, err)
		}
		if math.Abs(fast.Score-plain.Score) > 10*DefaultTol {
			t.Errorf("seed %d: score %v, plain EM gives %v", seed, fast.Score, plain.Score)
		}
		for i := 1; i < len(fast.Trace); i++ {
			if fast.Trace[i] < fast.Trace[i-1]-1e-13 {
				t.Errorf("seed %d: the score falls at iteration %d", seed, i)
			}
		}
		if fast.Params[5] != start[5] {
			t.Errorf("seed %d: a constant parameter moved to %v", seed, fast.Params[5])
		}
		fastCalls, plainCalls = fastCalls+fast.Evaluations, plainCalls+plain.Evaluations
	}
	t.Log(fastCalls, plainCalls)
	if 5*fastCalls > plainCalls {
		t.Errorf("%d evaluations, against %d for plain EM", fastCalls, plainCalls)
	}
}

func TestSlowProgressIsNotConvergence(t *testing.T) {
	// The score −x² has a thousand times the last gain left to give.
	crawl := func(next, p []float64) (float64, error) {
		next[0] = 0.9995 * p[0]
		return -p[0] * p[0], nil
	}
	for _, plain := range []bool{false, true} {
		res, err := Run(t.Context(), crawl, []float64{0.01}, Options{Plain: plain, Tol: 1e-6, MaxIter: 1e5})
		if err != nil || !res.Converged || res.Score < -1e-6 {
			t.Errorf("plain %v: stopped %v short, converged %v, error %v", plain, -res.Score, res.Converged, err)
		}
	}
}

// The second parameter heads for a floor, which extrapolations overshoot. The
// long update that brings it back says nothing of how far the first has to go.
func TestAReturnToABoundIsNotConvergence(t *testing.T) {
	step := func(next, p []float64) (float64, error) {
		y := max(p[1], 0)
		next[0], next[1] = 0.9999*p[0], max(0.9*y-0.01, 0)
		return -p[0]*p[0] - y, nil
	}
	for i := range 20 {
		res, err := Run(t.Context(), step, []float64{0.01, 0.5 + float64(i)/7}, Options{Tol: 1e-7})
		if err != nil || !res.Converged || res.Score < -1e-6 {
			t.Errorf("start %d: stopped %v short, converged %v, error %v", i, -res.Score, res.Converged, err)
		}
	}
}

func TestSwingingOrFallingIsNotConvergence(t *testing.T) {
	for name, score := range map[string]func(i float64) float64{
		"period 2": func(i float64) float64 { return math.Mod(i, 2) },
		"period 5": func(i float64) float64 { return math.Mod(i, 5) - math.Exp(-i) },
		"falling":  func(i float64) float64 { return -i / 1000 },
	} {
		count := func(next, p []float64) (float64, error) {
			next[0] = p[0] + 1
			return score(p[0]), nil
		}
		if res, err := Run(t.Context(), count, []float64{0}, Options{Plain: true, MaxIter: 100}); err != nil || res.Converged {
			t.Errorf("%s: converged %v after %d iterations, error %v", name, res.Converged, res.Iterations, err)
		}
	}
}

func TestEarlyStopsDescribeTheirParameters(t *testing.T) {
	step, start := overlapping(0)
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for ctx, want := range map[context.Context]error{t.Context(): nil, cancelled: context.Canceled} {
		res, err := Run(ctx, step, start, Options{MaxIter: 3})
		if !errors.Is(err, want) || res.Converged || len(res.Trace) != res.Iterations+1 {
			t.Fatalf("result %+v, error %v", res, err)
		}
		score, _ := step(slices.Clone(start), res.Params)
		if score != res.Score || score != res.Trace[res.Iterations] {
			t.Errorf("the parameters score %v, the result says %v", score, res.Score)
		}
	}
}

func TestInvalidStart(t *testing.T) {
	step, start := overlapping(0)
	start[3] = -1
	if res, err := Run(t.Context(), step, start, Options{}); err == nil || res.Params != nil {
		t.Errorf("result %+v, error %v", res, err)
	}
}
