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
	var d dotter
	d.prepare(b, &c, alpha, x, w, beta)
	d.run(0, x.Rows)
}

// A dotter computes rows of C for [Backend.Dots].
type dotter struct {
	c           Panel
	x, w        *Matrix
	alpha, beta float64
	height      int // rows of X that a kernel takes
	kernels     *[dotOutputs]func(*dotArgs)
	args        dotArgs
}

func (d *dotter) prepare(b *Backend, c *Panel, alpha float64, x, w *Matrix, beta float64) {
	const lead = 2 << 10 // bytes by which prefetching leads in each row
	floats := b.floats
	if x.Cols < floats.width {
		floats = &portableFloats
	}
	d.c = *c
	d.x, d.w = onStack(x), onStack(w)
	d.alpha, d.beta = alpha, beta
	d.height, d.kernels = floats.dotRows, &floats.dots[x.Kind]
	d.args.wRow, d.args.length = 8*w.Stride, x.Cols
	d.args.ahead = lead / x.Kind.Size()
	if x.Stride > 2*x.Cols { // what follows a row is of no use
		d.args.ahead = x.Stride * (1 + d.args.ahead/x.Cols)
	}
	d.args.keep = unsafe.Pointer(&tailMask[x.Cols&(floats.width-1)+maxWidth-floats.width])
}

// run computes rows [from, to). It cuts them into one run for each row of a kernel, since
// memory delivers a few long streams faster than many short ones.
func (d *dotter) run(from, to int) {
	args, c := onStack(&d.args), &d.c
	apart := (to - from + d.height - 1) >> log2(d.height)
	rows := 0
	for i := from; i < from+apart; i++ {
		if rows == 0 || i+(rows-1)*apart >= to {
			rows = (to - i + apart - 1) / apart
			spaceOut(args.xRows[:], rows, apart*d.x.Stride*d.x.Kind.Size())
		}
		args.x = d.x.row(i)
		for j := 0; j < d.w.Rows; j += dotOutputs {
			outputs := min(dotOutputs, d.w.Rows-j)
			args.w = d.w.row(j)
			d.kernels[outputs-1](args)
			for k := range outputs {
				c.update(c.pointer(i, j+k), apart*c.step, args.out[k][:rows], d.alpha, d.beta)
			}
		}
	}
}
