package linalg

import (
	"gonum.org/v1/gonum/floats"

	"github.com/mnistridge/mnistridge/internal/memory"
	"github.com/mnistridge/mnistridge/internal/micro"
	"github.com/mnistridge/mnistridge/internal/tiling"
)

// Dense is a row-major float64 matrix that operations can write to. It has the
// fields of gonum's blas64.General, so Dense(m.RawMatrix()) shares the data of
// a *mat.Dense. Rows start Stride elements apart, so Stride is at least Cols.
type Dense struct {
	Rows, Cols int
	Data       []float64
	Stride     int
}

// NewDense returns a matrix of zeros.
func NewDense(rows, cols int) Dense {
	if rows < 0 || cols < 0 {
		panic(errNegative)
	}
	return Dense{Rows: rows, Cols: cols, Stride: cols, Data: memory.Aligned[float64](rows * cols)}
}

// Row returns row i, without copying it.
func (d Dense) Row(i int) []float64 {
	if d.Stride < d.Cols {
		panic(errStride)
	}
	return d.Data[i*d.Stride:][:d.Cols]
}

// At returns element (i, j).
func (d Dense) At(i, j int) float64 { return d.Row(i)[j] }

// Slice returns rows [i0, i1) and columns [j0, j1), without copying them.
func (d Dense) Slice(i0, i1, j0, j1 int) Dense {
	if d.Stride < d.Cols {
		panic(errStride)
	}
	if i0 < 0 || i0 > i1 || i1 > d.Rows || j0 < 0 || j0 > j1 || j1 > d.Cols {
		panic(errSlice)
	}
	return Dense{Rows: i1 - i0, Cols: j1 - j0, Stride: d.Stride, Data: d.Data[min(i0*d.Stride+j0, len(d.Data)):]}
}

// View returns d as the input of an operation.
func (d Dense) View() View {
	d.mustBeValid()
	return StridedView(d.Data, d.Rows, d.Cols, d.Stride)
}

// CopyFrom sets d to the elements of v.
func (d Dense) CopyFrom(v View) {
	d.mustBeValid()
	rows, cols := v.Dims()
	if rows != d.Rows || cols != d.Cols {
		panic(errCopy)
	}
	if min(d.Rows, d.Cols) < 8 && v.inPlace() {
		d.copyThin(v)
		return
	}
	const height, width = 64, 256
	backend := micro.Best()
	scratch := memory.Borrow(backend.PanelSize(height, width))
	defer scratch.Release()
	packed := backend.Panel(scratch.Data, height)
	for i := 0; i < d.Rows; i += height {
		for j := 0; j < d.Cols; j += width {
			b := tiling.Block{I0: i, I1: min(i+height, d.Rows), J0: j, J1: min(j+width, d.Cols)}
			v.pack(backend, packed, b.I0, b.I1, b.J0, b.J1)
			unpacking := d.unpacking(packed, b, micro.Everything(), false)
			backend.Unpack(&unpacking)
		}
	}
}

// copyThin copies float64s that are too few across to fill the kernels' squares.
func (d Dense) copyThin(v View) {
	src, stride := v.stored.Float64s(), v.stored.Stride
	for i := 0; i < d.Rows && d.Cols > 0; i++ {
		row := d.Row(i)
		if !v.transposed {
			copy(row, src[i*stride:][:d.Cols])
			continue
		}
		for j := range row {
			row[j] = src[j*stride+i]
		}
	}
}

// unpacking describes storing packed as block b of d, or of d's transpose.
func (d Dense) unpacking(packed micro.Panel, b tiling.Block, band micro.Band, transpose bool) micro.Unpacking {
	corner := b.I0*d.Stride + b.J0
	if transpose {
		corner = b.J0*d.Stride + b.I0
	}
	return micro.Unpacking{
		Src: packed, Rows: b.Rows(), Cols: b.Cols(), Band: band.From(b.I0, b.J0),
		Dst: d.Data[corner:], Stride: d.Stride, Transpose: transpose,
	}
}

// scale multiplies the elements in band by factor. Zero clears even a NaN.
func (d Dense) scale(factor float64, band micro.Band) {
	if factor == 1 || d.Cols == 0 {
		return
	}
	for i := range d.Rows {
		from, to := band.Span(i, i+1, d.Cols)
		row := d.Row(i)[from:to]
		if factor == 0 {
			clear(row)
		} else {
			floats.Scale(factor, row)
		}
	}
}
