package micro

import (
	"unsafe"

	"github.com/mnistridge/mnistridge/internal/memory"
)

// This file has the tiles at the edges of C and of its band. Their sums go to a buffer,
// and from there to C, one element at a time.

// stripBytes is the most that a tile writes of one row for each strip: 16 float64s, from sums in float32.
const stripBytes = 2 * 8 * maxWidth

// multiplyPartly computes a tile of one strip, of which only part may be written.
func (t *tiler) multiplyPartly(kernel func(*multiplyArgs), i, j, cols int) {
	buffer := unsafe.Pointer(onStack(new([maxWidth][stripBytes / 8]float64)))
	t.args.c = buffer
	t.write(stripBytes, 0, 0)
	kernel(onStack(&t.args))
	t.args.c = nil // the buffer ends with this call
	t.writeToC()
	t.merge(buffer, stripBytes, t.C.lane, i, j, t.args.rows, cols)
}

// merge adds sums, of C's kind, to Beta times the part in Band of the block of C at (i, j).
func (t *tiler) merge(sums unsafe.Pointer, step, lane, i, j, rows, cols int) {
	if t.C.kind == Float32 {
		merge[float32](t, sums, step, lane, i, j, rows, cols)
	} else {
		merge[float64](t, sums, step, lane, i, j, rows, cols)
	}
}

func merge[T float64 | float32](t *tiler, sums unsafe.Pointer, step, lane, i, j, rows, cols int) {
	band, corner, beta := t.Band.From(i, j), t.C.pointer(i, j), t.Beta
	for r := range rows {
		from, to := band.Span(r, r+1, cols)
		for c := from; c < to; c++ {
			update(at[T](corner, r*t.C.step+c*t.C.lane), float64(*at[T](sums, r*step+c*lane)), beta)
		}
	}
}

// multiplyNarrowEdge computes the columns past the last whole strip, and returns their number, if
// they would leave most of a strip idle. Its vectors run in whichever direction A is stored.
func (t *tiler) multiplyNarrowEdge() (cols int) {
	cols = t.Cols & (t.width - 1)
	if cols == 0 || 2*cols > t.width {
		return 0
	}
	switch {
	case t.suitsFlipping():
		t.multiplyFlipped(t.Cols-cols, cols)
	case t.suitsDots(cols):
		t.multiplyByDots(t.Cols-cols, cols)
	default:
		return 0
	}
	return cols
}

// suitsFlipping reports whether A can take B's part, and has more than one strip to do it with.
func (t *tiler) suitsFlipping() bool {
	mayOverread := t.A.isPacked() || t.backend.floats.overread
	return t.Rows > t.width && t.A.hasVectors(t.width) && mayOverread && t.A.holds(t.Depth, roundUp(t.Rows, t.width))
}

// multiplyFlipped computes columns of C as the rows of Cᵀ = BᵀA. Each sum rounds as it would in any other tile.
func (t *tiler) multiplyFlipped(j, cols int) {
	const rowBytes = tileStrips * stripBytes
	buffer := unsafe.Pointer(onStack(new([maxWidth][rowBytes / 8]float64)))
	args, w := onStack(&t.args), t.width
	t.read(&t.B, &t.A)
	t.write(rowBytes, w*t.C.lane, 0)
	kernels := t.setRows(cols, &t.B)
	args.a, args.c = t.B.pointer(0, j), buffer
	args.fetch = uintptr(args.a)
	for i, rows := 0, 0; i < t.Rows; i += rows {
		strips := t.tileOf((t.Rows - i + w - 1) >> log2(w))
		rows = min(strips*w, t.Rows-i)
		if from, to := t.Band.From(i, j).Span(0, rows, cols); from < to {
			args.b = t.A.pointer(0, i)
			kernels[strips-1](args)
			t.merge(buffer, t.C.lane, rowBytes, i, j, rows, cols)
		}
	}
	args.c = nil // the buffer ends with this call
}

// suitsDots reports whether A's columns are runs of memory that are long enough to repay adding up
// each vector's lanes. Dots round in their own way, so the answer ignores the number of rows.
func (t *tiler) suitsDots(cols int) bool {
	const depthPerColumn = 24
	selectsAll := t.Band.Lo < -far/2 && t.Band.Hi > far/2
	inRuns := t.A.step == t.A.kind.Size() && t.A.lane >= t.Depth*t.A.step
	return inRuns && selectsAll && t.Depth >= depthPerColumn*cols && 2*cols <= t.backend.floats.width
}

// multiplyByDots computes columns of C as dot products with A's columns.
func (t *tiler) multiplyByDots(j, cols int) {
	scratch := memory.Borrow(cols * t.Depth)
	defer scratch.Release()
	for c := range cols {
		column := t.B.pointer(0, j+c)
		for k := range t.Depth {
			scratch.Data[c*t.Depth+k] = t.B.read(unsafe.Add(column, k*t.B.step))
		}
	}
	w := MatrixOf(scratch.Data, cols, t.Depth, t.Depth)
	x := Matrix{Kind: t.A.kind, Rows: t.Rows, Cols: t.Depth, Stride: t.A.lane / t.A.step, Data: t.A.data[t.A.offset:]}
	t.backend.Dots(t.C.From(0, j), t.Alpha, &x, &w, t.Beta)
}
