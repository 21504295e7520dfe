package micro

import "unsafe"

// An Unpacking describes how the elements of a Rows × Cols matrix that lie in Band
// go back to a row-major one. Nothing else there is written.
type Unpacking struct {
	Src        Panel // row-major, or packed float64
	Dst        Panel
	Rows, Cols int
	Band       Band
	Transpose  bool // store the transpose
	Add        bool // add to Dst; not with Transpose
}

// Unpack carries out u.
func (b *Backend) Unpack(u *Unpacking) {
	if u.Rows == 0 || u.Cols == 0 {
		return
	}
	w, src, dst := b.floats.width, &u.Src, &u.Dst
	if src.isPacked() && src.kind != Float64 || dst.isPacked() {
		panic(errLayout)
	}
	src.checkVectors(src.kind, u.Rows, u.Cols, w)
	// From here on rows and columns are Dst's, which is written row after row.
	rows, cols := u.Rows, u.Cols
	band := u.Band
	down, across := w*src.step, src.across(w) // from one square of Src to the next
	mode := moveCopy
	if u.Transpose {
		mode = moveTransposed
		rows, cols = cols, rows
		band = Band{-band.Hi, -band.Lo}
		down, across = across, down
	} else if u.Add {
		mode = moveAdd
	}
	dst.checkVectors(dst.kind, rows, cols, w)

	m := b.newMover(&Matrix{Kind: src.kind}, &b.floats.move[dst.kind][mode])
	args, log := onStack(&m.args), log2(w)
	args.shift = unsafe.Pointer(&zeros)
	args.srcStrip, args.dstStrip = across, dst.across(w)
	args.srcAhead, args.dstAhead = down, w*dst.step
	spaceOut(args.srcRows[:w], w, src.step)
	spaceOut(args.dstRows[:w], w, dst.step)
	for i := 0; i < rows; i += w {
		from, to := band.core(i, i+w, cols)
		from, to = roundUp(from, w), to&^(w-1)
		if i+w <= rows && from < to {
			corner := &src.data[src.offset+i>>log*down+from>>log*across]
			args.src, args.dst = unsafe.Pointer(corner), dst.pointer(i, from)
			args.strips = (to - from) >> log
			m.kernel(args)
		} else {
			from, to = 0, 0
		}
		for r := i; r < min(i+w, rows); r++ {
			first, last := band.Span(r, r+1, cols)
			u.moveRun(r, first, from, w)
			u.moveRun(r, max(first, to), last, w)
		}
	}
}

// moveRun fills columns [from, to) of Dst's row i, one element at a time.
func (u *Unpacking) moveRun(i, from, to, width int) {
	src, dst := &u.Src, &u.Dst
	for from < to {
		end := min(roundUp(from+1, width), to) // of the strip
		first, step := src.index(i, from), src.lane
		if u.Transpose {
			first, step = src.index(from, i), src.step
		}
		x := unsafe.Pointer(&src.data[first])
		row := dst.pointer(i, from)
		for j := range end - from {
			value, element := src.read(unsafe.Add(x, j*step)), unsafe.Add(row, j*dst.lane)
			if u.Add {
				value += dst.read(element)
			}
			dst.write(element, value)
		}
		from = end
	}
}
