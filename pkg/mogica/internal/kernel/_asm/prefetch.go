package main

func init() {
	register("transpose", "prefetch", "(x []float64)", func(g *Gen) {
		x := g.Ptr("x")
		g.Loop(g.Len("x"), 32, func() {
			for line := range 4 {
				g.PREFETCHT1(x.Offset(64 * line))
			}
			g.Advance(256, x)
		})
	})
}
