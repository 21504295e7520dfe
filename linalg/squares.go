package linalg

import (
	"gonum.org/v1/gonum/floats"

	"github.com/mnistridge/mnistridge/internal/memory"
	"github.com/mnistridge/mnistridge/internal/tiling"
)

// AddSquares adds the sum of the squares of column j of X to totals[j]. That is the
// diagonal of XᵀX. X must not be transposed. A column with an infinity may give NaN.
func (e Engine) AddSquares(totals []float64, x View) {
	rows, cols := x.Dims()
	switch {
	case x.transposed:
		panic(errTransposed)
	case len(totals) != cols:
		panic(errTotals)
	case rows == 0 || cols == 0:
		return
	}
	e.shareColumns(rows, cols, func(from, to int) {
		part := x.stored.Slice(0, rows, from, to)
		padded := memory.Borrow(tiling.OddStride(part.Cols))
		defer padded.Release()
		clear(padded.Data)
		e.micro().AddSquares(padded.Data, &part)
		floats.Add(totals[from:to], padded.Data[:part.Cols])
	})
}
