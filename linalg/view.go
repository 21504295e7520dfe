package linalg

import "github.com/mnistridge/mnistridge/kernels"

// A View is a read-only matrix over bytes, float16, float32 or float64.
// Operations convert its elements to float64 as they go, and never copy it whole.
type View struct {
	stored     kernels.Matrix
	transposed bool
}

// NewView returns a view of row-major data. It panics if data is too short.
func NewView[T kernels.Element](data []T, rows, cols int) View {
	return StridedView(data, rows, cols, cols)
}

// StridedView is [NewView] for rows that start stride elements apart.
func StridedView[T kernels.Element](data []T, rows, cols, stride int) View {
	return View{stored: kernels.MatrixOf(data, rows, cols, stride)}
}

// Dims returns the numbers of rows and columns.
func (v View) Dims() (rows, cols int) {
	if v.transposed {
		return v.stored.Cols, v.stored.Rows
	}
	return v.stored.Rows, v.stored.Cols
}

// Kind returns the type in which the elements are stored.
func (v View) Kind() kernels.Kind { return v.stored.Kind }

// At returns element (i, j).
func (v View) At(i, j int) float64 {
	if v.transposed {
		i, j = j, i
	}
	return v.stored.At(i, j)
}

// T returns the transpose.
func (v View) T() View {
	v.transposed = !v.transposed
	return v
}

// Slice returns rows [i0, i1) and columns [j0, j1).
func (v View) Slice(i0, i1, j0, j1 int) View {
	if v.transposed {
		i0, i1, j0, j1 = j0, j1, i0, i1
	}
	v.stored = v.stored.Slice(i0, i1, j0, j1)
	return v
}
