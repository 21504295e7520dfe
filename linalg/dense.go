package linalg

import (
	"github.com/mnistridge/mnistridge/internal/memory"
	"github.com/mnistridge/mnistridge/internal/micro"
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
	c := d.result()
	c.copyFrom(v)
}

func (d Dense) result() result {
	d.mustBeValid()
	return result{micro.MatrixOf(d.Data, d.Rows, d.Cols, d.Stride)}
}
