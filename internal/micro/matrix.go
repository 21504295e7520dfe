package micro

import (
	"unsafe"

	"github.com/x448/float16"
)

// An Element is a type that the kernels read directly.
type Element interface {
	float64 | float32 | float16.Float16 | uint8 | int8
}

// A Kind names an [Element] type.
type Kind uint8

// The kinds, from widest to narrowest.
const (
	Float64 Kind = iota
	Float32
	Float16
	Uint8
	Int8
	kinds
)

// Size returns the bytes in one element.
func (k Kind) Size() int { return 8 >> min(k, Uint8) }

// IsByte reports whether the integer kernels read the kind.
func (k Kind) IsByte() bool { return k >= Uint8 }

// ByteOffset returns what a [BytePanel] adds to each element, so that it holds unsigned bytes.
func (k Kind) ByteOffset() int {
	if k == Int8 {
		return 128
	}
	return 0
}

// A Matrix is row-major data in its stored type. The float kernels read its
// element (i, j) as (x[i][j] − Shift[j])·Scale[i].
type Matrix struct {
	Kind       Kind
	Rows, Cols int
	Stride     int       // elements from one row to the next
	Data       []byte    // the elements, in the machine's byte order
	Shift      []float64 // nil, or one per column
	Scale      []float64 // nil, or one per row
}

// MatrixOf returns a matrix over data. It panics if data is too short.
func MatrixOf[T Element](data []T, rows, cols, stride int) Matrix {
	m := Matrix{Kind: kindOf[T](), Rows: rows, Cols: cols, Stride: stride, Data: bytesOf(data)}
	m.check()
	return m
}

// kindOf relies on each kind up to Uint8 being half the size of the one before.
func kindOf[T Element]() Kind {
	if _, signed := any(T(0)).(int8); signed {
		return Int8
	}
	return Kind(3 - log2(int(unsafe.Sizeof(T(0)))))
}

func bytesOf[T Element](data []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(data))), len(data)*int(unsafe.Sizeof(T(0))))
}

// Slice returns rows [i0, i1) and columns [j0, j1).
func (m Matrix) Slice(i0, i1, j0, j1 int) Matrix {
	if i0 < 0 || i0 > i1 || i1 > m.Rows || j0 < 0 || j0 > j1 || j1 > m.Cols {
		panic(errBounds)
	}
	m.Rows, m.Cols = i1-i0, j1-j0
	m.Data = m.Data[min((i0*m.Stride+j0)*m.Kind.Size(), len(m.Data)):]
	if m.Shift != nil {
		m.Shift = m.Shift[j0:]
	}
	if m.Scale != nil {
		m.Scale = m.Scale[i0:]
	}
	return m
}

// At returns element (i, j).
func (m *Matrix) At(i, j int) float64 {
	if uint(i) >= uint(m.Rows) || uint(j) >= uint(m.Cols) {
		panic(errBounds)
	}
	size := m.Kind.Size()
	x := m.Kind.load(unsafe.Pointer(&m.Data[(i*m.Stride+j)*size:][:size][0]))
	if m.Shift != nil {
		x -= m.Shift[j]
	}
	if m.Scale != nil {
		x *= m.Scale[i]
	}
	return x
}

// Plain reports whether the elements are read as they are stored.
func (m *Matrix) Plain() bool { return m.Shift == nil && m.Scale == nil }

// Float64s returns the data of a matrix whose kind is [Float64].
func (m *Matrix) Float64s() []float64 {
	return unsafe.Slice((*float64)(m.row(0)), len(m.Data)/8)
}

// Float32s returns the data of a matrix whose kind is [Float32].
func (m *Matrix) Float32s() []float32 {
	return unsafe.Slice((*float32)(m.row(0)), len(m.Data)/4)
}

func (k Kind) load(p unsafe.Pointer) float64 {
	switch k {
	case Float64:
		return *(*float64)(p)
	case Float32:
		return widen(*(*float32)(p))
	case Float16:
		return widen(*(*float16.Float16)(p))
	case Int8:
		return widen(*(*int8)(p))
	default:
		return widen(*(*uint8)(p))
	}
}

// What the kernels' callers panic with, for each misuse.
const (
	errBounds       = "kernels: index out of range"
	errLayout       = "kernels: panel has the wrong layout"
	errNotBytes     = "kernels: matrix must hold bytes"
	errNoColumns    = "kernels: matrix has no columns"
	errAppendRows   = "kernels: rows can be added only below a multiple of four"
	errAppendWidth  = "kernels: new rows must be as wide as the panel's"
	errOtherBackend = "kernels: panel was packed by another back end"
	errDepth        = "kernels: operands differ in depth"
	errNotPlain     = "kernels: operands of Dots must be plain, and W float64"
	errFactorShape  = "kernels: a factor must be square"
	errPartialStrip = "kernels: rows must be whole strips"
)

func (m *Matrix) check() {
	switch {
	case m.Rows < 0 || m.Cols < 0:
		panic("kernels: negative dimension")
	case m.Stride < m.Cols:
		panic("kernels: stride is less than the number of columns")
	case m.Kind >= kinds:
		panic("kernels: unknown kind of element")
	case m.Rows > 0 && m.Cols > 0 && !m.holds(m.Rows, m.Cols):
		panic("kernels: data is too short for the rows, columns and stride")
	case m.Shift != nil && len(m.Shift) < m.Cols:
		panic("kernels: shift is too short")
	case m.Scale != nil && len(m.Scale) < m.Rows:
		panic("kernels: scale is too short")
	}
}

// holds reports whether Data reaches the last element of a rows × cols matrix.
// Kernels read whole vectors past the end of a row wherever it does.
func (m *Matrix) holds(rows, cols int) bool {
	return ((rows-1)*m.Stride+cols)*m.Kind.Size() <= len(m.Data)
}

func (m *Matrix) row(i int) unsafe.Pointer {
	return unsafe.Add(unsafe.Pointer(unsafe.SliceData(m.Data)), i*m.Stride*m.Kind.Size())
}
