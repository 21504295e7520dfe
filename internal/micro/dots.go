package micro

import "unsafe"

// tailMask[n+maxWidth-width:] keeps the last n lanes of a vector.
var tailMask = [2 * maxWidth]int64{maxWidth: -1, -1, -1, -1, -1, -1, -1, -1}

// Dots sets C = alpha·XWᵀ + beta·C, where W is float64, and so are
// the sums. It packs nothing, so it suits a W of few rows. A row of C does not
// depend on which other rows X has. X and W must be plain.
func (b *Backend) Dots(c Panel, alpha float64, x, w *Matrix, beta float64) {
	x.check()
	w.check()
	switch {
	case w.Kind != Float64 || !x.Plain() || !w.Plain():
		panic(errNotPlain)
	case w.Cols != x.Cols:
		panic(errDepth)
	case x.Cols == 0:
		panic(errNoColumns)
	}
	if x.Rows == 0 || w.Rows == 0 {
		return
	}
	c.check(x.Rows, w.Rows)
	floats := b.floats
	if x.Cols < floats.width {
		floats = &portableFloats
	}
	args := onStack(&dotArgs{
		wRow: 8 * w.Stride, length: x.Cols, ahead: prefetchDistance(x, floats.dotRows) / x.Kind.Size(),
		keep: unsafe.Pointer(&tailMask[x.Cols&(floats.width-1)+maxWidth-floats.width]),
	})
	kernels := &floats.dots[x.Kind]
	for i := 0; i < x.Rows; i += floats.dotRows {
		rows := min(floats.dotRows, x.Rows-i)
		if i == 0 || rows < floats.dotRows {
			spaceOut(args.xRows[:], rows, x.Stride*x.Kind.Size())
		}
		args.x = x.row(i)
		for j := 0; j < w.Rows; j += dotOutputs {
			outputs := min(dotOutputs, w.Rows-j)
			args.w = w.row(j)
			kernels[outputs-1](args)
			for k := range args.out[:outputs] {
				column := c.pointer(i, j+k)
				for r, sum := range args.out[k][:rows] {
					c.update(unsafe.Add(column, r*c.step), float64(alpha*sum), beta)
				}
			}
		}
	}
}
