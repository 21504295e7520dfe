package micro

import "unsafe"

// An Unpacking describes how the elements of a packed Rows × Cols matrix that
// lie in Band go back to a row-major one. Nothing else there is written.
type Unpacking struct {
	Src        Panel
	Rows, Cols int
	Band       Band
	Dst        []float64
	Stride     int
	Transpose  bool // store the transpose
	Add        bool // add to Dst; not with Transpose
}

// Unpack carries out u.
func (b *Backend) Unpack(u *Unpacking) {
	if u.Rows == 0 || u.Cols == 0 {
		return
	}
	w, src := b.floats.width, u.Src
	src.checkVectors(u.Rows, u.Cols, w)
	// From here on rows and columns are Dst's, which is written row after row.
	rows, cols := u.Rows, u.Cols
	band := u.Band
	down, across := w*src.step, src.strip // from one square of Src to the next
	mode := moveCopy
	if u.Transpose {
		mode = moveTransposed
		rows, cols = cols, rows
		band = Band{-band.Hi, -band.Lo}
		down, across = across, down
	} else if u.Add {
		mode = moveAdd
	}
	dst := b.Strided(u.Dst, u.Stride, 1)
	dst.check(rows, cols)

	m := b.newMover(&Matrix{}, mode)
	args := onStack(&m.args)
	args.shift = unsafe.Pointer(&zeros)
	args.srcStrip, args.dstStrip = 8*across, 8*w
	args.srcAhead, args.dstAhead = 8*down, 8*w*u.Stride
	spaceOut(args.srcRows[:w], w, 8*src.step)
	spaceOut(args.dstRows[:w], w, 8*u.Stride)
	for i := 0; i < rows; i += w {
		from, to := band.core(i, i+w, cols)
		from, to = roundUp(from, w), to&^(w-1)
		if i+w <= rows && from < to {
			corner := &src.data[src.offset+i>>src.log*down+from>>src.log*across]
			args.src, args.dst = unsafe.Pointer(corner), dst.pointer(i, from)
			args.strips = (to - from) >> src.log
			m.kernel(args)
		} else {
			from, to = 0, 0
		}
		for r := i; r < min(i+w, rows); r++ {
			first, last := band.Span(r, r+1, cols)
			u.moveRun(r, first, from)
			u.moveRun(r, max(first, to), last)
		}
	}
}

// moveRun fills columns [from, to) of Dst's row i, one element at a time.
func (u *Unpacking) moveRun(i, from, to int) {
	src := &u.Src
	for from < to {
		end := min((from>>src.log+1)<<src.log, to) // of the strip
		next, step := src.index(i, from), 1
		if u.Transpose {
			next, step = src.index(from, i), src.step
		}
		row := u.Dst[i*u.Stride:][from:end]
		for j, old := range row {
			row[j] = src.data[next+j*step]
			if u.Add {
				row[j] += old
			}
		}
		from = end
	}
}
