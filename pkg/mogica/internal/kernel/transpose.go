package kernel

// moveCost is what moving one value costs, in multiply-adds.
const moveCost = 4

// transpose sets dst[j*dstStride+i] = src[i*srcStride+j] for i < rows, j < cols.
func transpose(dst []float64, dstStride int, src []float64, srcStride, rows, cols int) {
	for i := range rows {
		for j, v := range src[i*srcStride:][:cols] {
			dst[j*dstStride+i] = v
		}
	}
}
