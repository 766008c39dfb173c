package screen

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mogica/mogica/pkg/mogica/internal/kernel"
)

// quiet returns the samples of whitened data that form a small, isolated ball
// near the centre, as dithered silence does, or nil.
func quiet(data *kernel.Data) []int {
	// The shell out to twice the ball's radius holds at most this part of what
	// the ball does, and of what lies beyond; the core of heavy tails has no such gap.
	const shell, fewestProbes = 0.1, 6
	reach := 0.3 * math.Sqrt(float64(data.Dim()))
	count := data.Count()
	var near [][]float64
	z := make([]float64, data.Dim())
	picks := data.Pick(int(min(probes/2, count)))
	for _, t := range picks {
		if data.At(z, t); floats.Dot(z, z) < reach*reach {
			near = append(near, slices.Clone(z))
		}
	}
	if len(near) < fewestProbes {
		return nil
	}
	centre, values := z, make([]float64, len(near))
	for j := range centre {
		for i, row := range near {
			values[i] = row[j]
		}
		centre[j] = median(values)
	}
	for i, row := range near {
		values[i] = floats.Distance(row, centre, 2)
	}
	// Exact copies that were kept are a level of discrete data.
	if slices.Sort(values); values[0] == values[fewestProbes/2] {
		return nil
	}
	for radius := reach / 2; radius > reach/1000; radius /= 2 {
		inside, _ := slices.BinarySearch(values, radius)
		around, _ := slices.BinarySearch(values, 2*radius)
		if inside < max(fewestProbes, len(near)/2) {
			break
		}
		if float64(around-inside) > 1+shell*float64(min(inside, len(picks)-around)) {
			continue
		}
		rows, weight := within(data, centre, radius)
		_, wider := within(data, centre, 2*radius)
		if wider-weight < shell*min(weight, data.TotalWeight()-wider) && weight/data.TotalWeight()*count >= fewestCopies {
			return rows
		}
	}
	return nil
}

// within returns the samples within a radius of a point, and their total weight.
func within(data *kernel.Data, centre []float64, radius float64) ([]int, float64) {
	found := make([][]int, (data.N()+kernel.Width-1)/kernel.Width)
	eachSquare(data, centre, func(b kernel.Block, squares []float64) {
		for t, square := range squares {
			if square < radius*radius && b.Weights[t] > 0 {
				found[b.Start/kernel.Width] = append(found[b.Start/kernel.Width], b.Start+t)
			}
		}
	})
	rows := slices.Concat(found...)
	var weight float64
	for _, t := range rows {
		weight += data.Weight(t)
	}
	return rows, weight
}

// eachSquare visits the blocks in parallel, with their samples' squared
// distances from a centre. A nil centre is the origin.
func eachSquare(data *kernel.Data, centre []float64, visit func(b kernel.Block, squares []float64)) {
	ones := slices.Repeat([]float64{1}, data.Dim())
	job := kernel.Job{Cost: 2*data.Dim() + 10, Scratch: (data.Dim() + 1) * kernel.Width}
	_ = data.Each(context.Background(), job, func(w *kernel.Worker, b kernel.Block) { // cannot be cancelled
		sum, each, z := w.Scratch[:kernel.Width], w.Scratch[kernel.Width:], b.X
		for i, c := range centre {
			kernel.Affine(kernel.Row(each, i), kernel.Row(b.X, i), 1, -c)
			z = each
		}
		kernel.Times(each, z, z)
		kernel.Mul(sum, ones, each)
		visit(b, sum)
	})
}
