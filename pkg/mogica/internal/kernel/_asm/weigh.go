package main

func init() {
	register("weigh", "weigh", "(dst, x, weights []float64)", weigh)
}

// weigh keeps eight vectors of weights in registers while it runs down the block.
func weigh(g *Gen) {
	const vectors = 8
	dst, x, weights := g.Ptr("dst"), g.Ptr("x"), g.Ptr("weights")
	g.Repeat(width/(vectors*g.Lanes), func() {
		ws, to, from := g.GetN(weights, vectors), g.Cursor(dst), g.Cursor(x)
		g.Loop(g.Rows("x"), 1, func() {
			for i, w := range ws {
				g.Put(to.Offset(i*g.Bytes), g.Mul(w, from.Offset(i*g.Bytes)))
			}
			g.Advance(rowBytes, to, from)
		})
		g.Advance(vectors*g.Bytes, dst, x, weights)
	})
}
