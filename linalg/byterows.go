package linalg

import (
	"github.com/mnistridge/mnistridge/internal/memory"
	"github.com/mnistridge/mnistridge/internal/micro"
)

// byteRows are the listed rows of a matrix, or all of them if the list is nil.
type byteRows struct {
	stored micro.Matrix
	listed []int
}

func (r *byteRows) len() int {
	if r.listed == nil {
		return r.stored.Rows
	}
	return len(r.listed)
}

// start returns where row i is in the stored data.
func (r *byteRows) start(i int) int {
	if r.listed != nil {
		i = r.listed[i]
	}
	return i * r.stored.Stride
}

// row returns row i.
func (r *byteRows) row(i int) []byte { return r.stored.Data[r.start(i):][:r.stored.Cols] }

// slice returns rows [i0, i1) and columns [j0, j1). Listed rows are copied to the buffer, which may grow.
func (r *byteRows) slice(backend *micro.Backend, buffer *[]byte, i0, i1, j0, j1 int) micro.Matrix {
	if r.listed == nil {
		return r.stored.Slice(i0, i1, j0, j1)
	}
	const overread = 64 // lets the kernels read whole vectors from the last row
	rows, cols := i1-i0, j1-j0
	if size := rows*cols + overread; len(*buffer) < size {
		*buffer = memory.Aligned[uint8](size)
	}
	columns := r.stored.Slice(0, r.stored.Rows, j0, j1)
	backend.GatherFirst(*buffer, &columns, r.listed[i0:], rows)
	return micro.Matrix{Kind: columns.Kind, Rows: rows, Cols: cols, Stride: cols, Data: *buffer}
}
