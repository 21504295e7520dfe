package linalg

import (
	"github.com/mnistridge/mnistridge/internal/memory"
	"github.com/mnistridge/mnistridge/internal/micro"
	"github.com/mnistridge/mnistridge/linalg/dd"
)

// A DD is a matrix of double-doubles, with its high and low words apart. Lo may
// be empty, and then reads as zeros; the products and solves need it all the same.
// They also need rows padded as [NewDD] pads them, and may write to the padding.
type DD struct{ Hi, Lo Dense }

// NewDD returns a matrix of zeros, with low words if precise is set.
func NewDD(rows, cols int, precise bool) DD {
	return DDOver(memory.Aligned[float64](DDSize(rows, cols, precise)), rows, cols, precise)
}

// DDSize returns the length of buffer that [DDOver] needs.
func DDSize(rows, cols int, precise bool) int {
	if precise {
		rows *= 2
	}
	return rows * oddStride(cols)
}

// DDOver lays out a matrix in buffer, as [NewDD] does in new memory.
func DDOver(buffer []float64, rows, cols int, precise bool) (d DD) {
	size := rows * oddStride(cols)
	if d.Hi = (Dense{Rows: rows, Cols: cols, Stride: oddStride(cols), Data: buffer[:size]}); precise {
		d.Lo = d.Hi
		d.Lo.Data = buffer[size : 2*size]
	}
	return d
}

// Precise reports whether the matrix has low words.
func (d DD) Precise() bool { return d.Lo.Data != nil }

// Row returns row i, without copying it.
func (d DD) Row(i int) dd.Vector {
	if !d.Precise() {
		return dd.Vector{Hi: d.Hi.Row(i)}
	}
	return dd.Vector{Hi: d.Hi.Row(i), Lo: d.Lo.Row(i)}
}

// At returns element (i, j).
func (d DD) At(i, j int) dd.Float {
	x := dd.Float{Hi: d.Hi.Data[i*d.Hi.Stride:][:d.Hi.Cols][j]}
	if d.Lo.Data != nil {
		x.Lo = d.Lo.Data[i*d.Lo.Stride+j]
	}
	return x
}

// Set sets element (i, j).
func (d DD) Set(i, j int, x dd.Float) { d.Row(i).Set(j, x) }

// Slice returns rows [i0, i1) and columns [j0, j1), without copying them.
func (d DD) Slice(i0, i1, j0, j1 int) DD {
	if d.Precise() {
		d.Lo = d.Lo.Slice(i0, i1, j0, j1)
	}
	d.Hi = d.Hi.Slice(i0, i1, j0, j1)
	return d
}

// CopyFrom sets d to src, or to its transpose.
func (d DD) CopyFrom(src DD, transpose bool) {
	view := func(words Dense) View {
		if transpose {
			return words.View().T()
		}
		return words.View()
	}
	d.Hi.CopyFrom(view(src.Hi))
	if d.Precise() && src.Precise() {
		d.Lo.CopyFrom(view(src.Lo))
	} else {
		d.Lo.scale(0, micro.Everything())
	}
}

// panel addresses the elements from (i, j), or those of the transpose.
func (d DD) panel(i, j int, transpose bool) micro.PairPanel {
	if d.Lo.Stride != d.Hi.Stride {
		panic(errShape)
	}
	p := micro.PairPanel{Step: d.Hi.Stride, Lane: 1}
	if transpose {
		p.Step, p.Lane = p.Lane, p.Step
	}
	corner := min(i*p.Step+j*p.Lane, len(d.Hi.Data))
	p.Hi, p.Lo = d.Hi.Data[corner:], d.Lo.Data[corner:]
	return p
}

// Symmetrize copies the upper half of a square matrix to the lower.
func (d DD) Symmetrize() {
	const side = 32
	n := d.Hi.Rows
	for from := 0; from < n; from += side {
		to := min(from+side, n)
		d.Slice(to, n, from, to).CopyFrom(d.Slice(from, to, to, n), true)
		for i := from; i < to; i++ {
			for j := from; j < i; j++ {
				d.Set(i, j, d.At(j, i))
			}
		}
	}
}

// SetView sets d to the elements of v.
func (d DD) SetView(v View) {
	d.Hi.CopyFrom(v)
	d.Lo.scale(0, micro.Everything())
}

// ClearUpper sets the upper half to zero.
func (d DD) ClearUpper(e Engine) {
	const batch = 64
	n := d.Hi.Rows
	e.team().Worth(8*float64(n)*float64(n)).Batches(n, batch, func(from, to int) {
		for i := from; i < to; i++ {
			row := d.Row(i).Slice(i&^7, d.Hi.Cols)
			clear(row.Hi)
			clear(row.Lo)
		}
	})
}
