package kernel

// Prefetch starts to fetch row i of the block that follows b in packed data. A
// loop that spends long on each row hides the wait for memory by calling it.
func (b Block) Prefetch(i int) { prefetch(Row(b.X, i), len(b.X)) }

func prefetchGo([]float64, int) {}
