package survey
import ("testing";"math";"fmt";"gonum.org/v1/gonum/floats";"github.com/mogica/mogica/pkg/mogica";"github.com/mogica/mogica/pkg/mogica/internal/fit";"github.com/mogica/mogica/pkg/mogica/internal/synth")
func TestZZ(t *testing.T){ for seed:=range 1 {
	rng := fit.Rand(uint64(seed+6), 0)
	s := synth.Sources(rng, 3000, 3, synth.Gaussian)
	s.Apply(func(_, _ int, v float64) float64 { return v * math.Exp(8*math.Pow(rng.Float64(), 3)-8*math.Pow(rng.Float64(), 0.3)) }, s)
	x := synth.Mix(s, threeLines)
	q := func(m Model) float64 { return floats.Min(must(mogica.SDR(s, must(m.Sources(x))))) }
	fmt.Printf("%d L1 %.1f", seed, q(must(NewLewicki(threeLines, nil, 0))))
	for _,st:=range []int{1,2,4} { m,_:=FitAttias(t.Context(), x, AttiasOptions{Options: Options{Sources: 3,Starts:st}})
	fmt.Printf(" | %.1f dB score %.3f it %d",q(m),m.Status().Score,m.Status().Iterations); if q(m)<0 {fmt.Printf("%.3g",m.Priors())} }; fmt.Println()}}
