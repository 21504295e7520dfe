package micro

import "unsafe"

// Pack converts src to dst's kind and stores it there, or stores its transpose.
// It writes whole squares, and leaves arbitrary values past src's edges.
func (b *Backend) Pack(dst Panel, src *Matrix, transpose bool) {
	if src.Rows == 0 || src.Cols == 0 {
		return
	}
	w := b.floats.width
	rows, cols := roundUp(src.Rows, w), roundUp(src.Cols, w)
	m := b.newMover(src, &b.floats.move[dst.kind][moveCopy])
	if transpose {
		m.kernel = b.floats.move[dst.kind][moveTransposed][src.Kind]
		rows, cols = cols, rows
		m.args.dstStrip = w * dst.step
	} else {
		m.args.dstStrip = dst.across(w)
		m.args.dstToggle = dst.across(w) ^ (dst.across(2*w) - dst.across(w))
	}
	dst.checkVectors(dst.kind, rows, cols, w)
	spaceOut(m.args.dstRows[:w], w, dst.step)
	for i := 0; i < src.Rows; i += w {
		start, next := dst.index(i, 0), dst.index(i+w, 0)
		if transpose {
			start, next = dst.index(0, i), dst.index(0, i+w)
		}
		m.args.dstAhead = next - start
		m.readRows(src, i)
		m.run(src, i, unsafe.Pointer(&dst.data[start]))
	}
}

// AddRows adds row i of src to row groups[i] of totals. If groups is nil, it adds
// them all to row 0, and spoils row 1. It adds arbitrary values to the rest of the
// last strip.
func (b *Backend) AddRows(totals Panel, src *Matrix, groups []int32) {
	if src.Rows == 0 || src.Cols == 0 {
		return
	}
	w := b.floats.width
	last, mode := lastGroup(groups, src.Rows), moveAdd
	if groups == nil {
		last, mode = 1, moveSum
	}
	totals.checkVectors(Float64, last+1, roundUp(src.Cols, w), w)
	m := b.newMover(src, &b.floats.move[Float64][mode])
	m.args.dstStrip = totals.across(w)
	for i := 0; i < src.Rows; i += w {
		rows := m.readRows(src, i)
		clear(m.args.scale[rows:]) // these repeat the last row
		if groups != nil {
			for r := range w {
				m.args.dstRows[r] = totals.step * int(groups[i+min(r, rows-1)])
			}
		} else if rows < w {
			m.kernel = b.floats.move[Float64][moveAdd][src.Kind]
			for r := rows; r < w; r++ {
				m.args.dstRows[r] = totals.step // zero times an infinity must not reach the sum
			}
		}
		m.run(src, i, totals.pointer(0, 0))
	}
}

// AddSquares adds the squares of src's rows to totals, which must reach the end of the
// last strip. It adds arbitrary values to the rest of that strip. The total of a column
// that holds an infinity may be NaN.
func (b *Backend) AddSquares(totals []float64, src *Matrix) {
	if src.Rows == 0 || src.Cols == 0 {
		return
	}
	w := b.floats.width
	if len(totals) < roundUp(src.Cols, w) {
		panic(errBounds)
	}
	m := b.newMover(src, &b.floats.move[Float64][moveSquares])
	m.args.dstStrip = 8 * w
	for i := 0; i < src.Rows; i += w {
		rows := m.readRows(src, i)
		clear(m.args.scale[rows:]) // these repeat the last row
		m.run(src, i, unsafe.Pointer(&totals[0]))
	}
}

// AddRowsDD is [Backend.AddRows] in double-double, for a matrix with no shift. Row g of
// totals is at g·stride in the first half of words, and its low words are as far into the
// second half. They are left unnormalized.
func (b *Backend) AddRowsDD(words []float64, stride int, src *Matrix, groups []int32) {
	if src.Rows == 0 || src.Cols == 0 {
		return
	}
	w, half := b.floats.width, len(words)/2
	totals := Strided(words[:half], stride, 1)
	totals.checkVectors(Float64, lastGroup(groups, src.Rows)+1, roundUp(src.Cols, w), w)
	m := b.newMover(src, &b.floats.addRowsDD)
	m.args.dstStrip, m.args.dstLow = totals.across(w), 8*half
	for i := 0; i < src.Rows; i += w {
		rows := m.readRows(src, i)
		clear(m.args.scale[rows:]) // these repeat the last row
		for r := range w {
			m.args.dstRows[r] = 8 * stride * int(groups[i+min(r, rows-1)])
		}
		m.run(src, i, unsafe.Pointer(&words[0]))
	}
}

// A mover feeds a matrix to a move kernel, one row of squares at a time.
type mover struct {
	kernel   func(*moveArgs)
	width    int
	overread bool
	args     moveArgs
}

var zeros [maxWidth]float64

func (b *Backend) newMover(src *Matrix, kernels *moveKernels) (m mover) {
	src.check()
	m.kernel = kernels[src.Kind]
	m.width = b.floats.width
	m.overread = b.floats.overread
	m.args.scale = [...]float64{1, 1, 1, 1, 1, 1, 1, 1}
	m.args.srcStrip = m.width * src.Kind.Size()
	m.args.srcAhead = prefetchDistance(src, m.width)
	if src.Shift != nil {
		m.args.shiftStrip = 8 * m.width
	}
	return m
}

// prefetchDistance returns how far ahead a kernel that reads so many rows side
// by side should prefetch: some 8 KiB, in the rows below or along long ones.
func prefetchDistance(m *Matrix, rows int) int {
	const lead = 8 << 10
	size := rows * m.Kind.Size()
	if across := m.Cols * size; across > 0 && across <= 8*lead {
		return (lead + across - 1) / across * m.Stride * size
	}
	return lead / rows
}

// readRows prepares to read from row i, and returns how many rows are there.
func (m *mover) readRows(src *Matrix, i int) int {
	rows := min(m.width, src.Rows-i)
	if i == 0 || rows < m.width {
		spaceOut(m.args.srcRows[:m.width], rows, src.Stride*src.Kind.Size())
	}
	if src.Scale != nil {
		copy(m.args.scale[:rows], src.Scale[i:])
	}
	return rows
}

func (m *mover) run(src *Matrix, i int, dst unsafe.Pointer) {
	args, w := onStack(&m.args), m.width
	rows, cols := min(w, src.Rows-i), roundUp(src.Cols, w)
	ragged := false // the last strip is partial, and cannot be read whole
	if cols != src.Cols {
		shortShift := src.Shift != nil && len(src.Shift) < cols
		ragged = !m.overread || !src.holds(i+rows, cols) || shortShift
	}
	if ragged {
		cols -= w
	}
	args.src, args.dst = src.row(i), dst
	args.shift = unsafe.Pointer(&zeros)
	if src.Shift != nil {
		args.shift = unsafe.Pointer(&src.Shift[0])
	}
	args.strips = cols >> log2(w)
	if args.strips > 0 {
		m.kernel(args)
	}
	if !ragged {
		return
	}

	// A whole vector would pass the end of the data, so read from a copy.
	var square [maxWidth][maxWidth]float64
	var shift [maxWidth]float64
	size := src.Kind.Size()
	for r := range rows {
		row := src.Data[(i+r)*src.Stride*size:]
		copy((*[8 * maxWidth]byte)(unsafe.Pointer(&square[r]))[:], row[cols*size:src.Cols*size])
	}
	if src.Shift != nil {
		copy(shift[:], src.Shift[cols:])
	}
	srcRows := args.srcRows
	spaceOut(args.srcRows[:w], rows, 8*maxWidth)
	args.src, args.shift = unsafe.Pointer(onStack(&square)), unsafe.Pointer(onStack(&shift))
	evenSquares, oddSquares := (args.strips+1)/2, args.strips/2
	args.dst = unsafe.Add(dst, evenSquares*args.dstStrip+oddSquares*(args.dstStrip^args.dstToggle))
	args.strips = 1
	m.kernel(args)
	args.src, args.shift = nil, nil // the copies end with this call
	args.srcRows = srcRows
}
