package linalg

import (
	"gonum.org/v1/gonum/blas/blas32"
	"gonum.org/v1/gonum/floats"

	"github.com/mnistridge/mnistridge/internal/memory"
	"github.com/mnistridge/mnistridge/internal/micro"
	"github.com/mnistridge/mnistridge/internal/tiling"
)

// A result is a [Dense] or a [Dense32], so that each loop serves both.
type result struct{ micro.Matrix }

func (c *result) view() View { return View{stored: c.Matrix} }

func (c *result) copyFrom(v View) {
	rows, cols := v.Dims()
	if rows != c.Rows || cols != c.Cols {
		panic(errCopy)
	}
	areUnbroken := !v.transposed && v.stored.Stride == cols && c.Stride == cols
	if areUnbroken && v.inPlace() && c.Kind == micro.Float64 {
		copy(c.Data[:8*rows*cols], v.stored.Data)
		return
	}
	if min(rows, cols) < 8 && v.inPlace() && c.Kind == micro.Float64 {
		c.copyThin(v)
		return
	}
	// Whole squares go straight to their places.
	backend := micro.Best()
	side := backend.Strip(micro.Float64)
	wholeRows, wholeCols := rows&^(side-1), cols&^(side-1)
	if v.transposed || wholeRows == 0 || wholeCols == 0 {
		c.copyByPanels(v, 0, 0, cols)
		return
	}
	v.pack(backend, c.Panel(), 0, wholeRows, 0, wholeCols)
	c.copyByPanels(v.Slice(0, wholeRows, 0, cols), 0, wholeCols, cols)
	c.copyByPanels(v, wholeRows, 0, cols)
}

// copyByPanels copies v's rows from top on, in columns [from, to). It goes by way of a packed panel, which
// has room for partial squares, and keeps a transposition within the cache.
func (c *result) copyByPanels(v View, top, from, to int) {
	const height, width = 64, 256
	rows, _ := v.Dims()
	if top == rows || from == to {
		return
	}
	backend := micro.Best()
	scratch := memory.Borrow(backend.PanelSize(micro.Float64, height, width))
	defer scratch.Release()
	packed := backend.Panel(micro.Float64, scratch.Data, height)
	for i := top; i < rows; i += height {
		for j := from; j < to; j += width {
			b := tiling.Block{I0: i, I1: min(i+height, rows), J0: j, J1: min(j+width, to)}
			v.pack(backend, packed, b.I0, b.I1, b.J0, b.J1)
			unpacking := c.unpacking(packed, b, micro.Everything(), false)
			backend.Unpack(&unpacking)
		}
	}
}

// copyThin copies float64s that are too few across to fill the kernels' squares.
func (c *result) copyThin(v View) {
	src, stride := v.stored.Float64s(), v.stored.Stride
	dst := c.Float64s()
	if v.transposed && c.Cols < c.Rows { // the inner loop takes the long side
		for j := range c.Cols {
			for i, x := range src[j*stride:][:c.Rows] {
				dst[i*c.Stride+j] = x
			}
		}
		return
	}
	for i := 0; i < c.Rows && c.Cols > 0; i++ {
		row := dst[i*c.Stride:][:c.Cols]
		if !v.transposed {
			copy(row, src[i*stride:][:c.Cols])
			continue
		}
		for j := range row {
			row[j] = src[j*stride+i]
		}
	}
}

// unpacking describes storing packed as block b of c, or of c's transpose.
func (c *result) unpacking(packed micro.Panel, b tiling.Block, band micro.Band, transpose bool) micro.Unpacking {
	corner := c.Panel().From(b.I0, b.J0)
	if transpose {
		corner = c.Panel().From(b.J0, b.I0)
	}
	return micro.Unpacking{
		Src: packed, Dst: corner, Rows: b.Rows(), Cols: b.Cols(), Band: band.From(b.I0, b.J0), Transpose: transpose,
	}
}

// scale multiplies the elements in band by factor. Zero clears even a NaN.
func (c *result) scale(factor float64, band micro.Band) {
	if factor == 1 || c.Cols == 0 {
		return
	}
	size := c.Kind.Size()
	for i := range c.Rows {
		from, to := band.Span(i, i+1, c.Cols)
		switch {
		case factor == 0:
			clear(c.Data[i*c.Stride*size:][from*size : to*size])
		case c.Kind == micro.Float64:
			floats.Scale(factor, c.Float64s()[i*c.Stride:][from:to])
		default:
			blas32.Scal(float32(factor), blas32.Vector{N: to - from, Inc: 1, Data: c.Float32s()[i*c.Stride+from:]})
		}
	}
}
