package linalg

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/mnistridge/mnistridge/internal/memory"
	"github.com/mnistridge/mnistridge/internal/micro"
	"github.com/mnistridge/mnistridge/internal/parallel"
)

// The byte tile skips a group of rows wherever its few columns of A are all zero, and sums of bytes are
// exact in any order. So this file chooses, from a sample, the order that skips most: rows of one class
// side by side, columns that are zero together in one tile, and the emptiest tiles first, since in the
// upper half they meet the most columns.

const (
	sampleGroups = 256 // of four rows each
	// The order must repay its sample, and a pass over the result to undo it.
	minOrderedRows = 8 * 4 * sampleGroups
	// maxOrderedCols bounds the memory of the result in that order, to 32 MiB.
	maxOrderedCols = 2048
	// reorderCost is what putting a byte in order costs, in products of bytes.
	reorderCost = 24
)

// An occupancy has a bit for each group of the sample: whether some columns are not all zero there.
type occupancy [sampleGroups / 64]uint64

func (o *occupancy) add(other *occupancy) {
	for i, word := range other {
		o[i] |= word
	}
}

// countWith counts the groups that are in either. It is the inner loop of clustering.
func (o *occupancy) countWith(other *occupancy) int {
	return bits.OnesCount64(o[0]|other[0]) + bits.OnesCount64(o[1]|other[1]) +
		bits.OnesCount64(o[2]|other[2]) + bits.OnesCount64(o[3]|other[3])
}

func (o *occupancy) count() int { return o.countWith(o) }

// chooseOrder returns the column of x to put in each place, or nil if the stored order is about as good.
// Columns stay within their blocks of the given side.
func chooseOrder(team parallel.Team, x *byteRows, groups []int32, side, tile int) (order []int32) {
	cols := x.stored.Cols
	if x.stored.Kind != micro.Uint8 || x.len() < minOrderedRows || cols < 2*reorderCost || cols > maxOrderedCols {
		return nil
	}
	if isDense(x) {
		return nil
	}
	var sorter rowSorter
	columns := occupancies(team, x, sorter.sort(groups, 0, 4*sampleGroups))
	stored := make([]int32, cols)
	for j := range stored {
		stored[j] = int32(j)
	}
	for block := range slices.Chunk(stored, side) {
		order = append(order, cluster(columns, block, tile)...)
	}
	if productsPerRow(columns, order, tile)+reorderCost*cols > productsPerRow(columns, stored, tile) {
		return nil
	}
	return order
}

// isDense reports whether so few of the first bytes are zero that no order could skip much.
func isDense(x *byteRows) bool {
	const rows = 32
	zeros := 0
	for i := range rows {
		zeros += bytes.Count(x.row(i), []byte{0})
	}
	return 4*zeros < rows*x.stored.Cols
}

// occupancies returns that of each column, in the listed rows.
func occupancies(team parallel.Team, x *byteRows, rows []int32) []occupancy {
	const span = 64 // columns in a task
	cols := x.stored.Cols
	starts := make([]int, len(rows))
	for n, i := range rows {
		starts[n] = x.start(int(i))
	}
	columns := make([]occupancy, cols)
	team.Batches(cols, span, func(from, to int) {
		for octet := range sampleGroups / 8 { // eight groups, which fill one byte of an occupancy
			for j := from; j < to; j += 8 {
				first := min(j, cols-8) // the last eight may overlap those before
				flags := occupiedGroups(x.stored.Data[first:], (*[32]int)(starts[32*octet:]))
				for n := j - first; n < 8; n++ {
					columns[first+n][octet/8] |= flags >> (8 * n) & 0xff << (octet % 8 * 8)
				}
			}
		}
	})
	return columns
}

// occupiedGroups returns a byte for each of eight columns, with a bit for each of eight groups that is not all zero.
func occupiedGroups(data []byte, starts *[32]int) (flags uint64) {
	const low7, top = 0x7f7f7f7f7f7f7f7f, 0x8080808080808080
	row := func(n int) uint64 { return binary.LittleEndian.Uint64(data[starts[n]:]) }
	for n := 0; n < len(starts); n += 4 {
		union := row(n) | row(n+1) | row(n+2) | row(n+3)
		nonzero := (union&low7 + low7 | union) & top // the carry from any lower bit reaches the top one
		flags = flags>>1 | nonzero
	}
	return flags
}

// cluster starts each tile with the emptiest column that is left, and adds those that fill it least.
func cluster(columns []occupancy, listed []int32, tile int) []int32 {
	const candidates = 96 // the next emptiest columns; the rest seldom fit
	counts := make([]int32, len(listed))
	for n, j := range listed {
		counts[n] = int32(columns[j].count())
	}
	var sorter rowSorter
	order := sorter.sort(counts, 0, len(counts))
	for place, n := range order {
		order[place] = listed[n]
	}
	var filled occupancy
	for place := range order {
		if place%tile == 0 {
			filled = columns[order[place]]
			continue
		}
		best, least := 0, sampleGroups+1
		for n, j := range order[place:min(place+candidates, len(order))] {
			if count := filled.countWith(&columns[j]); count < least {
				best, least = n, count
			}
		}
		chosen := order[place+best]
		copy(order[place+1:], order[place:place+best])
		order[place] = chosen
		filled.add(&columns[chosen])
	}
	return order
}

// productsPerRow estimates those that are not skipped in the upper half, with the columns in the given order.
func productsPerRow(columns []occupancy, order []int32, tile int) (products int) {
	for place := 0; place < len(order); place += tile {
		var filled occupancy
		for _, j := range order[place:min(place+tile, len(order))] {
			filled.add(&columns[j])
		}
		products += filled.count() * tile * (len(order) - place)
	}
	return products / sampleGroups
}

// A rowSorter lists rows by group, with a counting sort. Any small numbers can stand for the groups.
type rowSorter struct{ rows, starts []int32 }

// sort returns rows [from, to), counted from the first, with each group's together. It is valid until the next call.
func (s *rowSorter) sort(groups []int32, from, to int) []int32 {
	s.rows = slices.Grow(s.rows[:0], to-from)[:to-from]
	if groups == nil {
		for i := range s.rows {
			s.rows[i] = int32(i)
		}
		return s.rows
	}
	groups = groups[from:to]
	s.starts = append(s.starts[:0], make([]int32, slices.Max(groups)+2)...)
	for _, group := range groups {
		s.starts[group+1]++
	}
	for group := 1; group < len(s.starts); group++ {
		s.starts[group] += s.starts[group-1]
	}
	for i, group := range groups {
		s.rows[s.starts[group]] = int32(i)
		s.starts[group]++
	}
	return s.rows
}

// addInStoredOrder adds a symmetric matrix, whose upper half has its columns in the given order, to the band of dst.
func addInStoredOrder(team parallel.Team, dst Dense, band micro.Band, src Dense, order []int32) {
	places := make([]int, len(order))
	for place, j := range order {
		places[j] = place
	}
	const height = 16
	n := len(order)
	team.Batches(n, height, func(first, end int) {
		// Whole rows of src, which above the diagonal are its columns.
		scratch := memory.Borrow(height * src.Stride)
		defer scratch.Release()
		whole := Dense{Rows: end - first, Cols: n, Stride: src.Stride, Data: scratch.Data}
		whole.Slice(0, whole.Rows, 0, end).CopyFrom(src.Slice(0, end, first, end).View().T())
		for place := first; place < end; place++ {
			sums, i := whole.Row(place-first), int(order[place])
			copy(sums[place:], src.Row(place)[place:])
			from, to := band.Span(i, i+1, n)
			row := dst.Row(i)[from:to]
			for j, column := range places[from:to] {
				row[j] += sums[column]
			}
		}
	})
}
