package numpy

import (
	"errors"
	"fmt"
	"math/bits"
	"slices"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/limits"
)

// An array is the contents of a .npy file, seen as a matrix.
type array struct {
	header
	data       []byte
	rows, cols int

	// Element (i, j) is number i·rowStep + offsets[j] in data.
	rowStep int
	offsets []int
	// inPlace is whether data is the matrix as the machine would store it.
	inPlace bool
}

// parseArray reads a whole file.
func parseArray(file []byte) (*array, error) {
	h, data, err := splitHeader(file)
	if err != nil {
		return nil, err
	}
	return newArray(h, data, len(file)-len(data))
}

// newArray takes the data that starts at the given offset of its file.
func newArray(h header, data []byte, start int) (*array, error) {
	cells, err := h.cells(len(data))
	if err != nil {
		return nil, err
	}
	rows, cols := h.shape[0], cells/h.shape[0]
	if cols > limits.MaxColumns {
		return nil, fmt.Errorf("it has %d columns and the limit is %d; save fewer", cols, limits.MaxColumns)
	}

	a := &array{header: h, data: data, rows: rows, cols: cols, rowStep: cols}
	if h.fortran {
		a.rowStep = 1
	}
	aligned := start%h.word == 0
	a.inPlace = aligned && !h.swapped && a.rowStep == a.cols
	for j := range cols {
		offset := h.offset(j, cells)
		a.offsets = append(a.offsets, offset)
		a.inPlace = a.inPlace && offset == j
	}
	return a, nil
}

// cells returns the number of elements, which must fill exactly size bytes.
func (h header) cells(size int) (int, error) {
	if len(h.shape) == 0 {
		return 0, errors.New("it holds a single value; save an array with one row per sample")
	}
	if h.shape[0] == 0 {
		return 0, fmt.Errorf("it %w, with shape %v", datasets.ErrEmpty, h.shape)
	}
	if slices.Contains(h.shape, 0) {
		return 0, fmt.Errorf("it is empty, with shape %v", h.shape)
	}
	cells := 1
	for _, length := range h.shape {
		if length > size/h.size/cells {
			const message = "it is too short for the shape %v that its header claims; copy or save it again"
			return 0, fmt.Errorf(message, h.shape)
		}
		cells *= length
	}
	if extra := size - cells*h.size; extra > 0 {
		const message = "it has %d bytes beyond the shape %v that its header claims; save one array per file"
		return 0, fmt.Errorf(message, extra, h.shape)
	}
	return cells, nil
}

// offset returns the index, among all the cells, of a column of the first row.
func (h header) offset(column, cells int) int {
	if !h.fortran {
		return column
	}
	offset, step := 0, cells
	for _, length := range slices.Backward(h.shape[1:]) {
		step /= length
		offset += column % length * step
		column /= length
	}
	return offset
}

// rowSize returns the bytes in one row.
func (a *array) rowSize() int { return a.cols * a.size }

// native returns rows [from, to) as the machine would store them: row by row,
// aligned, and in its byte order. Unless they are in place it copies them to
// buffer, which must be aligned and large enough.
func (a *array) native(from, to int, buffer []byte) []byte {
	if a.inPlace {
		return a.data[from*a.rowSize() : to*a.rowSize()]
	}
	buffer = buffer[:(to-from)*a.rowSize()]
	switch a.word {
	case 1:
		gather[uint8](a, from, to, buffer)
	case 2:
		gather[uint16](a, from, to, buffer)
	case 4:
		gather[uint32](a, from, to, buffer)
	case 8:
		gather[uint64](a, from, to, buffer)
	}
	return buffer
}

func gather[Word unsigned](a *array, from, to int, buffer []byte) {
	dst, src := cast[Word](buffer), cast[Word](a.data)
	if a.isText() {
		copy(dst, src[from*a.size/a.word:]) // text has one column
	} else {
		// A transposition stays in cache if it takes a few columns at a time.
		band := a.cols
		if a.fortran {
			band = 16
		}
		for j0 := 0; j0 < a.cols; j0 += band {
			offsets := a.offsets[j0:min(j0+band, a.cols)]
			for i := from; i < to; i++ {
				in, out := src[i*a.rowStep:], dst[(i-from)*a.cols+j0:][:len(offsets)]
				for j, offset := range offsets {
					out[j] = in[offset]
				}
			}
		}
	}
	if a.swapped {
		for i, word := range dst {
			dst[i] = Word(bits.ReverseBytes64(uint64(word)) >> (64 - 8*sizeOf[Word]()))
		}
	}
}
