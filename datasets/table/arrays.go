package table

import (
	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/roles"
	"github.com/mnistridge/mnistridge/linalg"
)

// arrays hold one block after another. Those with no use stay nil.
type arrays struct {
	features, outputs int
	rows              int  // that are finished
	asBytes           bool // the features are in bytes, not in floats

	bytes   []uint8
	floats  []float64
	targets []float64
	weights []float64
	labels  []int32
	ids     []string
}

// reserve makes room for so many rows, with the finished ones.
func (a *arrays) reserve(rows int, r roles.Assignment) {
	a.features, a.outputs = len(r.Features), len(r.Targets)
	if a.asBytes {
		resize(&a.bytes, a.features, a.rows, rows)
	} else {
		resize(&a.floats, a.features, a.rows, rows)
	}
	resize(&a.targets, a.outputs, a.rows, rows)
	if r.Weight != roles.None {
		resize(&a.weights, 1, a.rows, rows)
	}
	if r.Class != roles.None {
		resize(&a.labels, 1, a.rows, rows)
	}
	if r.ID != roles.None {
		resize(&a.ids, 1, a.rows, rows)
	}
}

// resize sets a slice's length to so many rows, and keeps the first ones. The room to
// spare is for later loads, which differ a little in size.
func resize[T any](s *[]T, width, kept, rows int) {
	n := rows * width
	if cap(*s) < n {
		room := n
		if kept > 0 {
			room = max(n, maxLoads*(rows-kept)*width)
		}
		*s = append(make([]T, 0, room+room/8), (*s)[:kept*width]...)
	}
	*s = (*s)[:n]
}

// take finishes some rows. It copies them up, over the room that blank lines left unused.
func (a *arrays) take(from, rows int) {
	to := a.rows
	a.rows += rows
	if a.asBytes {
		moveRows(a.bytes, a.features, to, from, rows)
	} else {
		moveRows(a.floats, a.features, to, from, rows)
	}
	moveRows(a.targets, a.outputs, to, from, rows)
	moveRows(a.weights, 1, to, from, rows)
	moveRows(a.labels, 1, to, from, rows)
	moveRows(a.ids, 1, to, from, rows)
}

func moveRows[T any](s []T, width, to, from, rows int) {
	if s != nil && to != from {
		copy(s[to*width:], s[from*width:][:rows*width])
	}
}

// block returns the finished rows.
func (a *arrays) block() datasets.Block {
	rows := a.rows
	block := datasets.Block{Labels: a.labels, Weights: a.weights, IDs: a.ids}
	if a.asBytes {
		block.X = linalg.NewView(a.bytes, rows, a.features)
	} else {
		block.X = linalg.NewView(a.floats, rows, a.features)
	}
	if a.outputs > 0 {
		block.Targets = linalg.Dense{Rows: rows, Cols: a.outputs, Stride: a.outputs, Data: a.targets}
	}
	return block.Slice(0, rows)
}
