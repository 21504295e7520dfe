package micro

import (
	"unsafe"

	"github.com/mnistridge/mnistridge/internal/memory"
)

// This file has the tiles at the edges of C and of its band. They work on a copy of their part of C,
// so each element rounds as it would in any other tile, wherever the caller cuts C into blocks.

// rowBytes is the most that a tile writes of one row: three strips of 16 float64s, from sums in float32.
const rowBytes = tileStrips * 2 * 8 * maxWidth

// A spareTile stands in for the elements in Band of the rows × cols block of C at (i, j).
type spareTile struct {
	i, j, rows, cols int
	flipped          bool // it holds their transpose
}

// multiplySpare runs a kernel on a spare tile.
func (t *tiler) multiplySpare(s spareTile, kernel func(*multiplyArgs)) {
	if t.spare == nil {
		t.spare = memory.Borrow(maxWidth * rowBytes / 8)
	}
	args := &t.args
	args.c, args.cStep, args.cStrip = unsafe.Pointer(&t.spare.Data[0]), rowBytes, t.width*t.C.lane
	if t.Beta != 0 {
		t.exchange(&s, false)
	}
	kernel(args)
	t.exchange(&s, true)
	args.cStep, args.cStrip = t.C.step, t.C.across(t.width)
}

// exchange copies a spare tile's elements from C, or back to it.
func (t *tiler) exchange(s *spareTile, back bool) {
	step, lane := rowBytes, t.C.lane
	if s.flipped {
		step, lane = lane, step
	}
	for j := 0; j < s.cols; j += t.width {
		band, cols := t.Band.From(s.i, s.j+j), min(t.width, s.cols-j)
		src := grid{t.C.pointer(s.i, s.j+j), t.C.step, t.C.lane}
		dst := grid{unsafe.Add(t.args.c, j*lane), step, lane}
		if back {
			src, dst = dst, src
		}
		if t.C.kind == Float32 {
			copyBand[float32](dst, src, s.rows, cols, band)
		} else {
			copyBand[float64](dst, src, s.rows, cols, band)
		}
	}
}

// A grid has element (i, j) at i·step + j·lane bytes from its corner.
type grid struct {
	corner     unsafe.Pointer
	step, lane int
}

func copyBand[T float64 | float32](dst, src grid, rows, cols int, band Band) {
	for i := range rows {
		from, to := band.Span(i, i+1, cols)
		read, write := i*src.step+from*src.lane, i*dst.step+from*dst.lane
		for range to - from {
			*(*T)(unsafe.Add(dst.corner, write)) = *(*T)(unsafe.Add(src.corner, read))
			read += src.lane
			write += dst.lane
		}
	}
}

// multiplyAll computes every column. Those past the last whole strip would leave most of a strip idle if
// they are few. Then they get narrow tiles, whose vectors run in whichever direction A is stored.
func (t *tiler) multiplyAll() {
	edge := t.Cols & (t.width - 1)
	whole := t.Cols - edge
	switch {
	case t.backend.suitsFlippedEdge(t.Product):
		t.multiplyFlippedEdge(whole, edge)
		t.multiplyStrips(whole, nil)
	case t.backend.suitsDotEdge(t.Product):
		t.multiplyWithDots(whole, edge)
	default:
		t.multiplyStrips(t.Cols, nil)
	}
}

// HasNarrowEdge reports whether p's last columns get narrow tiles, which read no further in B.
func (b *Backend) HasNarrowEdge(p *Product) bool { return b.suitsFlippedEdge(p) || b.suitsDotEdge(p) }

// suitsFlippedEdge reports whether A can take B's part, and has more than one strip to do it with.
func (b *Backend) suitsFlippedEdge(p *Product) bool {
	w := b.Strip(p.A.kind)
	edge := p.Cols & (w - 1)
	if edge == 0 || 2*edge > w || p.Rows <= w || p.Sparse { // flipped tiles would not skip A's zeros
		return false
	}
	mayOverread := p.A.isPacked() || b.floats.overread
	return p.A.hasVectors(w) && mayOverread && p.A.holds(p.Depth, roundUp(p.Rows, w))
}

// multiplyFlippedEdge computes columns of C as the rows of Cᵀ = BᵀA.
func (t *tiler) multiplyFlippedEdge(j, cols int) {
	args, w := &t.args, t.width
	t.read(&t.B, &t.A)
	kernels := t.setRows(cols, &t.B)
	args.a = t.B.pointer(0, j)
	args.fetch = uintptr(args.a)
	for i, rows := 0, 0; i < t.Rows; i += rows {
		strips := t.tileOf((t.Rows - i + w - 1) >> log2(w))
		rows = min(strips*w, t.Rows-i)
		if from, to := t.Band.From(i, j).Span(0, rows, cols); from < to {
			args.b = t.A.pointer(0, i)
			t.multiplySpare(spareTile{i: i, j: j, rows: rows, cols: cols, flipped: true}, kernels[strips-1])
		}
	}
}

// suitsDotEdge reports whether A's columns are runs of memory that are long enough to repay adding up
// each vector's lanes. Dots round in their own way, so the answer ignores the number of rows.
func (b *Backend) suitsDotEdge(p *Product) bool {
	const depthPerColumn = 24
	edge := p.Cols & (b.Strip(p.A.kind) - 1)
	if edge == 0 || 2*edge > b.floats.width || p.Depth < depthPerColumn*edge {
		return false
	}
	selectsAll := p.Band.Lo < -far/2 && p.Band.Hi > far/2
	inRuns := p.A.step == p.A.kind.Size() && p.A.lane >= p.Depth*p.A.step
	return inRuns && selectsAll
}

// multiplyWithDots computes the whole strips, and the columns from j on as dot products with A's.
func (t *tiler) multiplyWithDots(j, cols int) {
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
	c := t.C.From(0, j)
	var edge dotter
	edge.prepare(t.backend, &c, t.Alpha, &x, &w, t.Beta)
	t.multiplyStrips(j, &edge)
}
