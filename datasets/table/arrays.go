package table

import (
	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/roles"
	"github.com/mnistridge/mnistridge/linalg"
)

// arrays hold one block after another. Those with no use stay nil.
type arrays struct {
	features, outputs int
	asBytes           bool // the features are in bytes, not in floats

	bytes   []uint8
	floats  []float64
	targets []float64
	weights []float64
	labels  []int32
	ids     []string
}

// reserve makes room for rows.
func (a *arrays) reserve(rows int, r roles.Assignment) {
	a.features, a.outputs = len(r.Features), len(r.Targets)
	if a.asBytes {
		resize(&a.bytes, rows*a.features)
	} else {
		resize(&a.floats, rows*a.features)
	}
	resize(&a.targets, rows*a.outputs)
	if r.Weight != roles.None {
		resize(&a.weights, rows)
	}
	if r.Class != roles.None {
		resize(&a.labels, rows)
	}
	if r.ID != roles.None {
		resize(&a.ids, rows)
	}
}

// resize sets a slice's length, and may lose its contents. The room to spare
// is for later blocks, which differ a little in size.
func resize[T any](s *[]T, n int) {
	if cap(*s) < n {
		*s = make([]T, n, n+n/8)
	}
	*s = (*s)[:n]
}

// move copies rows up, over the room that blank lines left unused.
func (a *arrays) move(to, from, rows int) {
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

// block returns the first rows.
func (a *arrays) block(rows int) datasets.Block {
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
