package table

import (
	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/memory"
	"github.com/mnistridge/mnistridge/internal/roles"
	"github.com/mnistridge/mnistridge/linalg"
)

// arrays hold the parsed rows of one block. Those with no use stay nil.
type arrays struct {
	features, outputs int
	rows              int  // that are finished
	asBytes           bool // the features are in bytes, not in floats

	bytes   []uint8
	floats  []float64
	targets []float64
	weights []float64
	codes   [][]int32 // for each dictionary; the cells that these features have in bytes or floats are not set
	ids     []string
}

// reserve makes room for so many rows, with the finished ones. If it must allocate, it does so for the expected rows.
func (a *arrays) reserve(rows, expected int, f *File) {
	a.features, a.outputs = len(f.roles.Features), len(f.roles.Targets)
	g := growth{kept: a.rows, rows: rows, room: max(expected, rows+rows/8)}
	if a.asBytes {
		resize(&a.bytes, a.features, g, memory.Aligned)
	} else {
		resize(&a.floats, a.features, g, memory.Aligned)
	}
	resize(&a.targets, a.outputs, g, memory.Aligned)
	if f.roles.Weight != roles.None {
		resize(&a.weights, 1, g, memory.Aligned)
	}
	if len(a.codes) != len(f.texts) {
		a.codes = make([][]int32, len(f.texts))
	}
	var slab []int32 // one allocation serves them all, since each would be rounded up to huge pages
	for t := range a.codes {
		resize(&a.codes[t], 1, g, func(n int) []int32 {
			if slab == nil {
				slab = memory.Aligned[int32](n * len(a.codes))
			}
			return slab[t*n:][:n:n]
		})
	}
	if f.roles.ID != roles.None {
		resize(&a.ids, 1, g, func(n int) []string { return make([]string, n) })
	}
}

// A growth is a change to so many rows, which keeps the first ones. A new array has room for more.
type growth struct{ kept, rows, room int }

func resize[T any](s *[]T, width int, g growth, allocate func(int) []T) {
	if cap(*s) < g.rows*width {
		*s = append(allocate(g.room * width)[:0], (*s)[:g.kept*width]...)
	}
	*s = (*s)[:g.rows*width]
}

// size returns about how many bytes the rows take, if each of their bytes comes to take so many.
func (a *arrays) size(byteSize int) int64 {
	size := byteSize*len(a.bytes) + 8*(len(a.floats)+len(a.targets)+len(a.weights)) + 4*len(a.codes)*a.rows
	for _, id := range a.ids {
		size += 16 + len(id)
	}
	return int64(size)
}

// at returns a feature that was read as a number.
func (a *arrays) at(i, j int) float64 {
	if a.asBytes {
		return float64(a.bytes[i*a.features+j])
	}
	return a.floats[i*a.features+j]
}

// take finishes some rows. It copies them up, over any room that earlier ones left unused.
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
	moveRows(a.ids, 1, to, from, rows)
	for _, codes := range a.codes {
		moveRows(codes, 1, to, from, rows)
	}
}

func moveRows[T any](s []T, width, to, from, rows int) {
	if s != nil && to != from {
		copy(s[to*width:], s[from*width:][:rows*width])
	}
}

// keepRows drops the rows that keep refuses.
func (a *arrays) keepRows(keep func(row int) bool) {
	rows := a.rows
	a.rows = 0
	for i := range rows {
		if keep(i) {
			a.take(i, 1)
		}
	}
}

// widen turns the features from bytes to floats.
func (a *arrays) widen() {
	if !a.asBytes {
		return
	}
	resize(&a.floats, a.features, growth{rows: a.rows, room: a.rows}, memory.Aligned)
	for i := range a.floats {
		a.floats[i] = float64(a.bytes[i])
	}
	a.asBytes = false
}

// block returns the finished rows, with no classes. It moves the listed features together, over the others.
func (a *arrays) block(features []int) datasets.Block {
	block := datasets.Block{Weights: a.weights, IDs: a.ids}
	if a.asBytes {
		block.X = pickColumns(a.bytes, a.rows, a.features, features)
	} else {
		block.X = pickColumns(a.floats, a.rows, a.features, features)
	}
	if a.outputs > 0 {
		block.Targets = linalg.Dense{Rows: a.rows, Cols: a.outputs, Stride: a.outputs, Data: a.targets}
	}
	return block.Slice(0, a.rows)
}

func pickColumns[T uint8 | float64](cells []T, rows, width int, columns []int) linalg.View {
	if len(columns) < width {
		for i := range rows {
			from, to := cells[i*width:], cells[i*len(columns):]
			for n, j := range columns {
				to[n] = from[j]
			}
		}
	}
	return linalg.NewView(cells, rows, len(columns))
}
