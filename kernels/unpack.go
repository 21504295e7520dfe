package kernels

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
	w, mode := b.floats.width, moveCopy
	dst := b.Strided(u.Dst, u.Stride, 1)
	switch {
	case u.Transpose:
		mode, dst = moveTransposed, b.Strided(u.Dst, 1, u.Stride)
	case u.Add:
		mode = moveAdd
	}
	u.Src.checkVectors(u.Rows, u.Cols, w)
	dst.check(u.Rows, u.Cols)

	m := b.newMover(&Matrix{}, mode)
	args := onStack(&m.args)
	args.shift, args.srcStrip, args.dstStrip = unsafe.Pointer(&zeros), 8*u.Src.strip, 8*dst.strip
	args.srcAhead, args.dstAhead = 8*w*u.Src.step, 8*w*dst.step
	spaceOut(args.srcRows[:w], w, 8*u.Src.step)
	spaceOut(args.dstRows[:w], w, 8*u.Stride)
	for i := 0; i < u.Rows; i += w {
		from, to := u.Band.core(i, i+w, u.Cols)
		from, to = roundUp(from, w), to&^(w-1)
		if i+w <= u.Rows && from < to {
			args.src, args.dst, args.strips = u.Src.pointer(i, from), dst.pointer(i, from), (to-from)>>dst.log
			m.kernel(args)
		} else {
			from, to = 0, 0
		}
		for r := i; r < min(i+w, u.Rows); r++ {
			first, last := u.Band.Span(r, r+1, u.Cols)
			unpackRun(&dst, &u.Src, r, first, from, mode == moveAdd)
			unpackRun(&dst, &u.Src, r, max(first, to), last, mode == moveAdd)
		}
	}
}

// unpackRun moves columns [from, to) of row i, one element at a time.
func unpackRun(dst, src *Panel, i, from, to int, add bool) {
	for from < to {
		end := min((from>>src.log+1)<<src.log, to)
		target := i*dst.step + from*dst.lane
		for _, x := range src.data[src.index(i, from):][:end-from] {
			if add {
				x += dst.data[target]
			}
			dst.data[target], target = x, target+dst.lane
		}
		from = end
	}
}
