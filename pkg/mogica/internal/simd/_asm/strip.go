package main

// stripWidth must equal simd.StripWidth.
const stripWidth = 32

func init() {
	register("strip", "addStrip", "(y, w, x []float64, rows, yStride, wStride int)", func(g *Gen) {
		vectors := g.Registers / 8
		y, w, yStride, wStride := g.Ptr("y"), g.Ptr("w"), g.Stride("yStride"), g.Stride("wStride")
		next := g.Cursor(g.Ptr("x").Idx(g.Len("x"), 8)) // the strip that may follow, which is fetched little by little
		g.Tiles(g.Int("rows"), []int{6, 4, 2, 1}, func(height int) {
			for lo := 0; lo < 8*stripWidth; lo += vectors * g.Bytes {
				tile := times(height*vectors, func(int) Vec { return g.Zero() })
				rows, _ := g.Strided(y, yStride, height)
				for _, row := range rows {
					for at := 0; at < vectors*g.Bytes; at += 64 {
						g.PREFETCHT0(row.Offset(lo + at))
					}
				}
				rows, pointers := g.Strided(w, wStride, height)
				x := g.Ptr("x")
				g.Loop(g.Len("x"), stripWidth, func() {
					xs := g.GetN(x.Offset(lo), vectors)
					for i, row := range rows {
						c := g.Broadcast(row)
						for j, v := range xs {
							g.AddProduct(tile[i*vectors+j], c, v)
						}
					}
					g.PREFETCHT1(next)
					g.Advance(vectors*g.Bytes/16, next)
					g.Advance(8*stripWidth, x)
					g.Advance(8, pointers...)
				})
				rows, _ = g.Strided(y, yStride, height)
				for i, sum := range tile {
					at := rows[i/vectors].Offset(lo + i%vectors*g.Bytes)
					g.Put(at, g.Add(sum, at))
				}
			}
			g.skipRows(y, yStride, height)
			g.skipRows(w, wStride, height)
		})
	})
}
