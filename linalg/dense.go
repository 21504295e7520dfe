package linalg

const errShape = "linalg: dimension mismatch"

// Dense is a row-major float64 matrix that operations can write to. It has the
// fields of gonum's blas64.General, so Dense(m.RawMatrix()) shares the data of
// a *mat.Dense.
type Dense struct {
	Rows, Cols int
	Data       []float64
	Stride     int
}

// NewDense returns a matrix of zeros.
func NewDense(rows, cols int) Dense {
	return Dense{Rows: rows, Cols: cols, Stride: cols, Data: make([]float64, rows*cols)}
}

// Row returns row i, without copying it.
func (d Dense) Row(i int) []float64 {
	return d.Data[i*d.Stride:][:d.Cols]
}

// At returns element (i, j).
func (d Dense) At(i, j int) float64 { return d.Row(i)[j] }

// Slice returns rows [i0, i1) and columns [j0, j1), without copying them.
func (d Dense) Slice(i0, i1, j0, j1 int) Dense {
	if i0 < 0 || i0 > i1 || i1 > d.Rows || j0 < 0 || j0 > j1 || j1 > d.Cols {
		panic(errShape)
	}
	return Dense{Rows: i1 - i0, Cols: j1 - j0, Stride: d.Stride, Data: d.Data[min(i0*d.Stride+j0, len(d.Data)):]}
}

// Clone returns a copy that shares no data with d.
func (d Dense) Clone() Dense {
	clone := NewDense(d.Rows, d.Cols)
	for i := range d.Rows {
		copy(clone.Row(i), d.Row(i))
	}
	return clone
}

// View returns d as the input of an operation.
func (d Dense) View() View { return StridedView(d.Data, d.Rows, d.Cols, d.Stride) }
