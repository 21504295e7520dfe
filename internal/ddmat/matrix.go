// Package ddmat provides matrices of double-doubles, with their products, Cholesky
// factors and triangular solves. As in linalg, misuse panics.
package ddmat

import (
	"github.com/mnistridge/mnistridge/internal/ddvec"
	"github.com/mnistridge/mnistridge/internal/memory"
	"github.com/mnistridge/mnistridge/internal/micro"
	"github.com/mnistridge/mnistridge/internal/tiling"
	"github.com/mnistridge/mnistridge/internal/workers"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/linalg/dd"
)

// What operations panic with, for each misuse.
const (
	errInner     = "ddmat: A and B must have the same number of rows"
	errResult    = "ddmat: C does not have the product's shape"
	errNotSquare = "ddmat: matrix is not square"
	errRightSide = "ddmat: B must have a row for each of U's"
	errLowWords  = "ddmat: the low words are missing, or not laid out as the high ones"
)

// A Matrix holds double-doubles, with the high and low words apart. Lo may
// be empty, and then reads as zeros; the products and solves need it all the same.
// They also need rows padded as [New] pads them, and may write to the padding.
type Matrix struct{ Hi, Lo linalg.Dense }

// New returns a matrix of zeros, with low words if precise is set.
func New(rows, cols int, precise bool) Matrix {
	return Over(memory.Aligned[float64](Size(rows, cols, precise)), rows, cols, precise)
}

// Size returns the length of buffer that [Over] needs.
func Size(rows, cols int, precise bool) int {
	if precise {
		rows *= 2
	}
	return rows * tiling.OddStride(cols)
}

// Over lays out a matrix in buffer, as [New] does in new memory.
func Over(buffer []float64, rows, cols int, precise bool) (d Matrix) {
	stride := tiling.OddStride(cols)
	size := rows * stride
	d.Hi = linalg.Dense{Rows: rows, Cols: cols, Stride: stride, Data: buffer[:size]}
	if precise {
		d.Lo = d.Hi
		d.Lo.Data = buffer[size : 2*size]
	}
	return d
}

// Precise reports whether the matrix has low words.
func (d Matrix) Precise() bool { return d.Lo.Data != nil }

// Row returns row i, without copying it.
func (d Matrix) Row(i int) ddvec.Vector {
	if !d.Precise() {
		return ddvec.Vector{Hi: d.Hi.Row(i)}
	}
	return ddvec.Vector{Hi: d.Hi.Row(i), Lo: d.Lo.Row(i)}
}

// At returns element (i, j).
func (d Matrix) At(i, j int) dd.Float {
	x := dd.Float{Hi: d.Hi.Data[i*d.Hi.Stride:][:d.Hi.Cols][j]}
	if d.Lo.Data != nil {
		x.Lo = d.Lo.Data[i*d.Lo.Stride+j]
	}
	return x
}

// Set sets element (i, j).
func (d Matrix) Set(i, j int, x dd.Float) { d.Row(i).Set(j, x) }

// Slice returns rows [i0, i1) and columns [j0, j1), without copying them.
func (d Matrix) Slice(i0, i1, j0, j1 int) Matrix {
	if d.Precise() {
		d.Lo = d.Lo.Slice(i0, i1, j0, j1)
	}
	d.Hi = d.Hi.Slice(i0, i1, j0, j1)
	return d
}

// CopyFrom sets d to src, or to its transpose.
func (d Matrix) CopyFrom(src Matrix, transpose bool) {
	view := func(words linalg.Dense) linalg.View {
		if transpose {
			return words.View().T()
		}
		return words.View()
	}
	d.Hi.CopyFrom(view(src.Hi))
	if d.Precise() && src.Precise() {
		d.Lo.CopyFrom(view(src.Lo))
	} else {
		d.clearLow()
	}
}

// clearLow sets the low words, if there are any, to zero.
func (d Matrix) clearLow() {
	if d.Lo.Cols == 0 {
		return
	}
	for i := range d.Lo.Rows {
		clear(d.Lo.Row(i))
	}
}

// panel addresses the elements from (i, j), or those of the transpose.
func (d Matrix) panel(i, j int, transpose bool) micro.DDPanel {
	if d.Lo.Stride != d.Hi.Stride {
		panic(errLowWords)
	}
	p := micro.DDPanel{Step: d.Hi.Stride, Lane: 1}
	if transpose {
		p.Step, p.Lane = p.Lane, p.Step
	}
	corner := min(i*p.Step+j*p.Lane, len(d.Hi.Data))
	p.Hi, p.Lo = d.Hi.Data[corner:], d.Lo.Data[corner:]
	return p
}

// Symmetrize copies the upper half of a square matrix to the lower.
func (d Matrix) Symmetrize() {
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
func (d Matrix) SetView(v linalg.View) {
	d.Hi.CopyFrom(v)
	d.clearLow()
}

// MapPages is [memory.MapPages] for a matrix that the engine's threads are about to fill.
func (d Matrix) MapPages(e linalg.Engine) { memory.MapPages(workers.Of(e), d.Hi.Data, d.Lo.Data) }

// ClearUpper sets the upper half to zero.
func (d Matrix) ClearUpper(e linalg.Engine) {
	const batch = 64
	n := d.Hi.Rows
	workers.Of(e).Worth(8*float64(n)*float64(n)).Batches(n, batch, func(from, to int) {
		for i := from; i < to; i++ {
			row := d.Row(i).Slice(i&^7, d.Hi.Cols)
			clear(row.Hi)
			clear(row.Lo)
		}
	})
}

// NewVector returns n zeros, padded as a matrix's row is.
func NewVector(n int) ddvec.Vector { return New(1, n, true).Row(0) }
