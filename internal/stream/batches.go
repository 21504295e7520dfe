package stream

import (
	"github.com/mnistridge/mnistridge/internal/memory"
	"github.com/mnistridge/mnistridge/linalg"
)

// EachBatch calls visit with a float64 copy of each few rows, and the number of the first.
func EachBatch(x linalg.View, visit func(batch linalg.Dense, first int)) {
	const cachedCells = 2048 // few enough to be read again from the cache
	rows, cols := x.Dims()
	height := min(max(cachedCells/cols, 8), rows)
	scratch := memory.Borrow(height * cols)
	defer scratch.Release()
	for first := 0; first < rows; first += height {
		batch := linalg.Dense{Rows: min(height, rows-first), Cols: cols, Stride: cols, Data: scratch.Data}
		batch.CopyFrom(x.Slice(first, first+batch.Rows, 0, cols))
		visit(batch, first)
	}
}
