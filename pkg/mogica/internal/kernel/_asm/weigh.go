package main

import "github.com/mmcloughlin/avo/operand"

func init() {
	register("weigh", "weigh", "(dst, x, weights []float64)", func(g *Gen) {
		eachWeighted(g, func(dst, x operand.Mem, weight Vec) {
			g.Put(dst, g.Mul(weight, x))
		})
	})
	register("weigh", "subWeighted", "(dst, x, weights []float64)", func(g *Gen) {
		eachWeighted(g, func(dst, x operand.Mem, weight Vec) {
			v := g.Get(dst)
			g.SubProduct(v, weight, x)
			g.Put(dst, v)
		})
	})
}

// eachWeighted visits x, whose rows are as long as weights, 8 values at a time.
func eachWeighted(g *Gen, body func(dst, x operand.Mem, weight Vec)) {
	dst, x, left := g.Ptr("dst"), g.Ptr("x"), g.Len("x")
	g.Loop(left, 1, func() {
		weights, n := g.Ptr("weights"), g.Len("weights")
		g.SUBQ(n, left)
		g.INCQ(left)
		g.Loop(n, 8, func() {
			for at := 0; at < 64; at += g.Bytes {
				body(dst.Offset(at), x.Offset(at), g.Get(weights.Offset(at)))
			}
			g.Advance(64, dst, x, weights)
		})
	})
}
