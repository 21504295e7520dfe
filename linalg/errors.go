package linalg

import (
	"fmt"
	"math/bits"
)

// What operations panic with, for each misuse.
const (
	errNegative   = "linalg: negative dimension"
	errStride     = "linalg: Stride is less than Cols"
	errShortData  = "linalg: Data is too short for Rows, Cols and Stride"
	errSlice      = "linalg: slice bounds out of range"
	errNotSquare  = "linalg: matrix is not square"
	errTransposed = "linalg: view must not be transposed"
	errScaled     = "linalg: view must be shifted before it is scaled"
	errNotBytes   = "linalg: view must be plain bytes"
	errShift      = "linalg: shift must have one element for each column"
	errScale      = "linalg: scale has the wrong length"
	errGroups     = "linalg: groups must have one element for each row"
	errGroup      = "linalg: group is not a row of totals"
	errShifted    = "linalg: view must not be shifted"

	errInner     = "linalg: dimension mismatch: A must have a column for each row of B"
	errResult    = "linalg: dimension mismatch: the result does not have the product's shape"
	errRightSide = "linalg: dimension mismatch: B does not fit the triangular matrix"
	errTotals    = "linalg: dimension mismatch: totals must have a column for each of X's"
	errLowWords  = "linalg: dimension mismatch: lo must have the shape of hi"
	errCopy      = "linalg: dimension mismatch: a copy must have the shape of its source"
	errRow       = "linalg: a listed row does not exist"
	errAppend    = "linalg: dimension mismatch: new rows must be as wide as the buffer's"
)

// Check returns an error unless d's fields describe a matrix. Operations panic on
// one that fails it, so check a matrix that comes from a caller first.
func (d Dense) Check() error {
	if fault := d.fault(); fault != "" {
		return fmt.Errorf("%s (Rows %d, Cols %d, Stride %d, len(Data) %d)",
			fault, d.Rows, d.Cols, d.Stride, len(d.Data))
	}
	return nil
}

// mustBeValid panics unless d passes [Dense.Check].
func (d *Dense) mustBeValid() {
	if fault := d.fault(); fault != "" {
		panic(fault)
	}
}

// mustBeSquare is mustBeValid for a matrix that must also be square.
func (d *Dense) mustBeSquare() {
	d.mustBeValid()
	if d.Rows != d.Cols {
		panic(errNotSquare)
	}
}

func (d *Dense) fault() string { return shapeFault(d.Rows, d.Cols, d.Stride, len(d.Data)) }

// shapeFault says why data of the given length cannot be such a matrix, if it cannot.
func shapeFault(rows, cols, stride, length int) string {
	if rows < 0 || cols < 0 {
		return errNegative
	}
	if stride < cols {
		return errStride
	}
	if rows == 0 || cols == 0 {
		return ""
	}
	// The last row starts at (rows − 1)·stride, which may not fit an int.
	high, lastRow := bits.Mul(uint(rows-1), uint(stride))
	if high != 0 || length < cols || lastRow > uint(length-cols) {
		return errShortData
	}
	return ""
}
