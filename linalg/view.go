package linalg

import (
	"github.com/x448/float16"
	"gonum.org/v1/gonum/blas/blas64"

	"github.com/mnistridge/mnistridge/internal/micro"
)

// An Element is a type that a [View] can hold.
type Element interface {
	float64 | float32 | float16.Float16 | uint8 | int8
}

// A View is a read-only matrix over uint8, int8, float16, float32 or float64.
// Operations convert its elements as they go, and never copy it whole.
type View struct {
	stored     micro.Matrix
	transposed bool
}

// NewView returns a view of row-major data. It panics if data is too short.
func NewView[T Element](data []T, rows, cols int) View {
	return StridedView(data, rows, cols, cols)
}

// StridedView is [NewView] for rows that start stride elements apart.
func StridedView[T Element](data []T, rows, cols, stride int) View {
	return View{stored: micro.MatrixOf(data, rows, cols, stride)}
}

// ViewOf returns a view of a gonum matrix such as a *mat.Dense, without copying it.
func ViewOf(m interface{ RawMatrix() blas64.General }) View { return Dense(m.RawMatrix()).View() }

// Dims returns the numbers of rows and columns.
func (v View) Dims() (rows, cols int) {
	if v.transposed {
		return v.stored.Cols, v.stored.Rows
	}
	return v.stored.Rows, v.stored.Cols
}

// ElementSize returns the bytes in one element as it is stored: 1, 2, 4 or 8.
func (v View) ElementSize() int { return v.stored.Kind.Size() }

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

// Shifted returns the view with shift[j] taken from column j, in place of any
// earlier shift. The view must not be transposed or scaled.
func (v View) Shifted(shift []float64) View {
	switch {
	case v.transposed:
		panic(errTransposed)
	case v.stored.Scale != nil:
		panic(errScaled)
	case len(shift) != v.stored.Cols:
		panic(errShift)
	}
	// With a vector to spare, kernels need no special case at the edge.
	v.stored.Shift = append(make([]float64, 0, len(shift)+8), shift...)[:len(shift)+8]
	return v
}

// Scaled returns the view with row i multiplied by scale[i], in place of any
// earlier scale. The view must not be transposed.
func (v View) Scaled(scale []float64) View {
	if v.transposed {
		panic(errTransposed)
	}
	if len(scale) != v.stored.Rows {
		panic(errScale)
	}
	v.stored.Scale = scale
	return v
}

// pack stores rows [i0, i1) and columns [j0, j1) in dst.
func (v *View) pack(backend *micro.Backend, dst micro.Panel, i0, i1, j0, j1 int) {
	part := v.Slice(i0, i1, j0, j1)
	backend.Pack(dst, &part.stored, part.transposed)
}

// inPlace reports whether float64 kernels can use the elements without packing them.
func (v *View) inPlace() bool { return v.isPlain(micro.Float64) }

// isPlain reports whether the elements are stored in the given kind, with no shift or scale.
func (v *View) isPlain(kind micro.Kind) bool { return v.stored.Kind == kind && v.stored.Plain() }

// panel addresses a view of plain float64 or float32.
func (v *View) panel() micro.Panel {
	if v.transposed {
		return v.stored.Panel().T()
	}
	return v.stored.Panel()
}

// IsBytes reports whether the view is row-major uint8 or int8 with no shift or scale,
// which the exact integer kernels can take.
func (v View) IsBytes() bool {
	return v.stored.Kind.IsByte() && v.stored.Plain() && !v.transposed
}

// IsUnsignedBytes is [View.IsBytes] for uint8 alone.
func (v View) IsUnsignedBytes() bool { return v.IsBytes() && v.stored.Kind == micro.Uint8 }
