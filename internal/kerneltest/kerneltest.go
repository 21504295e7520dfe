// Package kerneltest helps to test code that runs on the kernels.
package kerneltest

import (
	"math/rand/v2"
	"testing"
	"unsafe"

	"github.com/x448/float16"

	"github.com/mnistridge/mnistridge/internal/micro"
	"github.com/mnistridge/mnistridge/kernels"
)

// EachBackend runs test once for each back end that the CPU has.
func EachBackend(t *testing.T, test func(*testing.T, *kernels.Backend)) {
	t.Helper()
	for _, backend := range kernels.Available() {
		t.Run(backend.Name(), func(t *testing.T) { test(t, backend) })
	}
}

// An Arena hands out slices that touch a page which faults on any access.
// Each slice is valid until the next is taken.
type Arena struct {
	memory  []byte
	atStart bool
}

// NewArena returns an arena of at least size bytes, which lasts for the test.
func NewArena(t testing.TB, size int) *Arena { return &Arena{memory: betweenGuards(t, size)} }

// Take returns n elements, against the arena's two guard pages in turn.
func Take[T micro.Element](a *Arena, n int) []T {
	if n == 0 {
		return nil
	}
	size := n * int(unsafe.Sizeof(T(0)))
	region := a.memory[len(a.memory)-size:]
	a.atStart = !a.atStart
	if a.atStart {
		region = a.memory[:size]
	}
	return unsafe.Slice((*T)(unsafe.Pointer(&region[0])), n)
}

// Extent returns the length of the shortest slice that holds a matrix.
func Extent(rows, cols, stride int) int {
	if rows == 0 || cols == 0 {
		return 0
	}
	return (rows-1)*stride + cols
}

// Fill sets data to random integers in 0..255, or in −128..127 for int8.
// Their sums of products are exact, so results can be compared with ==.
func Fill[T micro.Element](random *rand.Rand, data []T) []T {
	for i := range data {
		n := random.IntN(256)
		if unsafe.Sizeof(data[i]) == 2 {
			n = int(float16.Fromfloat32(float32(n)))
		}
		data[i] = T(n)
	}
	return data
}

// Matrix returns a matrix of the given kind from [Fill], in the arena.
func Matrix(random *rand.Rand, a *Arena, kind micro.Kind, rows, cols, stride int) micro.Matrix {
	n := Extent(rows, cols, stride)
	switch kind {
	case micro.Float64:
		return micro.MatrixOf(Fill(random, Take[float64](a, n)), rows, cols, stride)
	case micro.Float32:
		return micro.MatrixOf(Fill(random, Take[float32](a, n)), rows, cols, stride)
	case micro.Float16:
		return micro.MatrixOf(Fill(random, Take[float16.Float16](a, n)), rows, cols, stride)
	case micro.Int8:
		return micro.MatrixOf(Fill(random, Take[int8](a, n)), rows, cols, stride)
	default:
		return micro.MatrixOf(Fill(random, Take[uint8](a, n)), rows, cols, stride)
	}
}
