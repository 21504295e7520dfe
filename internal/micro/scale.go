package micro

import "unsafe"

// ScaleColumns sets dst[i][j] = src[i][j]·factors[j] for so many rows, which in
// both are stride apart. It reads and writes to the end of the last strip.
func (b *Backend) ScaleColumns(dst, src, factors []float64, rows, cols, stride int) {
	if rows <= 0 || cols <= 0 {
		return
	}
	cols = roundUp(cols, b.floats.width)
	end := (rows-1)*stride + cols
	if stride < cols || end > min(len(dst), len(src)) || cols > len(factors) {
		panic(errBounds)
	}
	b.floats.scale(onStack(&scaleArgs{
		dst: unsafe.Pointer(&dst[0]), src: unsafe.Pointer(&src[0]), factors: unsafe.Pointer(&factors[0]),
		step: 8 * stride, rows: rows, strips: cols >> log2(b.floats.width),
	}))
}
