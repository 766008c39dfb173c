package main

import (
	"math"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func init() {
	register("scores", "findCells", "(cells, y []float64, centre, inverse float64, density, below, last int)", findCells)
	register("scores", "tallyCells", "(psi, y, weights, lines, sums []float64)", tallyCells)
	register("scores", "scalarMixture", "(dst, y, components []float64)", scalarMixture)
	register("scores", "prefetch", "(row []float64, ahead int)", func(g *Gen) {
		row := g.Ptr("row").Idx(g.Stride("ahead"), 1)
		for at := 0; at < rowBytes; at += 64 {
			g.PREFETCHT1(row.Offset(at))
		}
	})
}

// findCells works on the low half of each lane, once the exponent and the first
// 20 bits of the fraction are shifted there.
func findCells(g *Gen) {
	integer := func(name string) Vec {
		x := g.XMM()
		g.VMOVQ(g.Int(name), x)
		return g.Broadcast(x)
	}
	cells, y := g.Ptr("cells"), g.Ptr("y")
	centre, inverse, one, magnitude := g.Float("centre"), g.Float("inverse"), g.Const(1), g.Bits(1<<63-1)
	density, below, last, zero := integer("density"), integer("below"), integer("last"), g.Zero()
	g.Repeat(width/g.Lanes, func() {
		d := g.Sub(g.Get(y), centre)
		t := g.Binary(g.VANDPD, d, magnitude)
		g.VFMADD213PD(one, inverse, t)
		steps := g.Binary(g.VPSRLQ, g.Binary(g.VPSUBQ, t, one), operand.U8(32))
		steps = g.Binary(g.VPSRLQ, g.Binary(g.VPMULUDQ, steps, density), operand.U8(20))
		sign := g.Binary(g.VPSRAD, g.Binary(g.VPSRLQ, d, operand.U8(32)), operand.U8(31))
		cell := g.Binary(g.VPADDD, g.Binary(g.VXORPD, steps, sign), below)
		cell = g.Binary(g.VPMINSD, g.Binary(g.VPMAXSD, cell, zero), last)
		g.Put(cells, g.Binary(g.VPSLLQ, cell, operand.U8(4)))
		g.Advance(g.Bytes, cells, y)
	})
}

// tallyCells takes four lanes at a time on either instruction set: each needs
// its own loads and store, which wider vectors would not save.
func tallyCells(g *Gen) {
	g.ISA = avx2
	psi, y, weights, lines, sums := g.Ptr("psi"), g.Ptr("y"), g.Ptr("weights"), g.Ptr("lines"), g.Ptr("sums")
	zero := g.Zero()
	g.Repeat(width/4, func() {
		var offsets [4]reg.Register
		for t := range offsets {
			offsets[t] = g.GP64()
			g.MOVQ(psi.Offset(8*t), offsets[t])
		}
		w := g.Get(weights)
		first := g.Mul(w, y)
		second := g.Mul(first, y)
		pairs := times(2, func(t int) Vec {
			v := g.Vec()
			g.VMOVUPD(lines.Idx(offsets[t], 1), v.AsX())
			g.VINSERTF128(operand.U8(1), lines.Idx(offsets[t+2], 1), v, v)
			return v
		})
		score := g.Mul(g.Binary(g.VUNPCKLPD, pairs[0], pairs[1]), w)
		g.AddProduct(score, g.Binary(g.VUNPCKHPD, pairs[0], pairs[1]), first)
		g.Put(psi, score)

		low := []Vec{g.Binary(g.VUNPCKLPD, w, first), g.Binary(g.VUNPCKHPD, w, first)}
		high := []Vec{g.Binary(g.VUNPCKLPD, second, zero), g.Binary(g.VUNPCKHPD, second, zero)}
		for t, offset := range offsets {
			moments := g.shufflePairs(low[t%2], high[t%2], []operand.U8{0x20, 0x31}[t/2])
			g.Put(sums.Idx(offset, 2), g.Add(moments, sums.Idx(offset, 2)))
		}
		g.Advance(32, psi, y, weights)
	})
}

// scalarMixture goes through the components twice: for the largest term, then for the sums.
func scalarMixture(g *Gen) {
	vectors := g.Registers / 16
	dst, y := g.Ptr("dst"), g.Ptr("y")
	// eachComponent gives body every term's logarithm and score, and the precision.
	eachComponent := func(body func(logs, scores []Vec, precision Vec)) {
		c := g.Ptr("components")
		g.Loop(g.Len("components"), 3, func() {
			mean, precision, half := g.Broadcast(c), g.Broadcast(c.Offset(8)), g.Const(0.5)
			scores := make([]Vec, vectors)
			logs := times(vectors, func(i int) Vec {
				d, log := g.Sub(g.Get(y.Offset(i*g.Bytes)), mean), g.Broadcast(c.Offset(16))
				scores[i] = g.Mul(d, precision)
				g.SubProduct(log, scores[i], g.Mul(d, half))
				return log
			})
			body(logs, scores, precision)
			g.Advance(24, c)
		})
	}
	g.Repeat(width/(vectors*g.Lanes), func() {
		tops := times(vectors, func(int) Vec { return g.Const(-math.MaxFloat64) })
		eachComponent(func(logs, _ []Vec, _ Vec) {
			for i, top := range tops {
				g.VMAXPD(logs[i], top, top)
			}
		})
		zeros := func() []Vec { return times(vectors, func(int) Vec { return g.Zero() }) }
		sums, pulls, bends := zeros(), zeros(), zeros()
		eachComponent(func(logs, scores []Vec, precision Vec) {
			for i, term := range g.Exp(times(vectors, func(i int) Vec { return g.Sub(logs[i], tops[i]) })...) {
				bend := g.Get(precision)
				g.SubProduct(bend, scores[i], scores[i])
				g.VADDPD(term, sums[i], sums[i])
				g.AddProduct(pulls[i], term, scores[i])
				g.AddProduct(bends[i], term, bend)
			}
		})
		for i, sum := range sums {
			inverse := g.Div(g.Const(1), sum)
			score, slope, logProb := g.Mul(pulls[i], inverse), g.Mul(bends[i], inverse), g.Add(g.Log(sum), tops[i])
			g.AddProduct(slope, score, score)
			// A sum of 0 is outside Log's domain; this makes its result NaN.
			g.AddProduct(logProb, inverse, g.Zero())
			for row, v := range []Vec{logProb, score, slope} {
				g.Put(dst.Offset(row*rowBytes+i*g.Bytes), v)
			}
		}
		g.Advance(vectors*g.Bytes, dst, y)
	})
}
