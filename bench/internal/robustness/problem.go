package robustness

import (
	"fmt"
	"hash/fnv"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

// Source is a kind of source.
type Source struct {
	Name string
	// Fill writes source i of a problem into s, which starts as zero, at any scale.
	Fill func(rng *rand.Rand, i int, s []float64)
	// Unidentifiable says that no method can separate these, so only the stated errors are judged.
	Unidentifiable bool
	// NeedsOrder says that single rows do not separate these well, since they are dependent or nearly Gaussian.
	NeedsOrder bool
}

// Fault is something that a recorder does.
type Fault struct {
	Name string
	// Apply changes r.X, whose channels have about unit variance.
	Apply func(rng *rand.Rand, r *Recording)
	// Glitch says that it spoils some rows and leaves the others as they were.
	Glitch bool
	// Biases says that it changes every row so that the noiseless model no longer holds.
	Biases bool
	// SpoilsOrder says that it loses what each row says about the next.
	SpoilsOrder bool
}

// Set is kinds that are reported together.
type Set struct {
	Name   string
	Groups []Group
}

// Group is kinds that are crossed with each other.
type Group struct {
	Sources []Source
	Faults  []Fault
}

// Sets returns the sets of the study.
func Sets() []Set { return []Set{tuned, final} }

// Large is the number of rows from which each problem has a target of its own.
const Large = 1000

// Problems crosses each group's sources with its faults. Each pair gets every size
// if all is set. Otherwise it gets one small size and two large ones in
// rotation, and one pair in eight gets 100,000 rows too.
func (s Set) Problems(all bool) (problems []Problem) {
	for _, g := range s.Groups {
		problems = append(problems, g.problems(all)...)
	}
	return problems
}

func (g Group) problems(all bool) []Problem {
	sizes := []int{50, 150, 400, 1000, 3000, 10_000, 100_000}
	channels := []int{2, 3, 4, 4, 6, 8, 3}
	var problems []Problem
	for i, source := range g.Sources {
		for j, fault := range g.Faults {
			for k, rows := range sizes {
				turn := (i + j) % 3
				if all || k == turn || k/3 == 1 && k%3 != turn || k == 6 && (i+3*j)%8 == 0 {
					problems = append(problems, Problem{source, fault, rows, channels[(i+2*j+k)%len(channels)]})
				}
			}
		}
	}
	return problems
}

// Problem names one recording.
type Problem struct {
	Source         Source
	Fault          Fault
	Rows, Channels int
}

// String returns the problem's name, such as sparse/rounding/4x1000.
func (p Problem) String() string {
	return fmt.Sprintf("%s/%s/%dx%d", p.Source.Name, p.Fault.Name, p.Channels, p.Rows)
}

// Recording is a problem's data, with the truth.
type Recording struct {
	X       *mat.Dense // what was recorded
	Intact  *mat.Dense // the same before the fault
	Sources *mat.Dense // of zero mean and unit variance
	Mixing  *mat.Dense
}

// Record makes the problem's data.
func (p Problem) Record() Recording {
	name := fnv.New64a()
	_, _ = name.Write([]byte(p.String())) // a hash does not fail
	rng, d := rand.New(rand.NewPCG(name.Sum64(), 0)), p.Channels
	r := Recording{Intact: new(mat.Dense), Sources: mat.NewDense(p.Rows, d, nil), Mixing: mat.NewDense(d, d, nil)}
	for i := range d {
		s := make([]float64, p.Rows)
		for stat.StdDev(s, nil) == 0 {
			p.Source.Fill(rng, i, s)
		}
		r.Sources.SetCol(i, standardise(s))
	}
	for drawn := false; !drawn; drawn = mat.Cond(r.Mixing, 2) < 3*float64(d) {
		r.Mixing.Apply(func(_, _ int, _ float64) float64 { return rng.NormFloat64() }, r.Mixing)
		for j := range d {
			row := r.Mixing.RowView(j).(*mat.VecDense)
			row.ScaleVec(1/row.Norm(2), row)
		}
	}
	r.Intact.Mul(r.Sources, r.Mixing.T())
	r.X = mat.DenseCopyOf(r.Intact)
	p.Fault.Apply(rng, &r)
	return r
}

func standardise(s []float64) []float64 {
	mean, deviation := stat.MeanStdDev(s, nil)
	for t := range s {
		s[t] = (s[t] - mean) / deviation
	}
	return s
}
