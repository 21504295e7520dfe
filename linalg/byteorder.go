package linalg

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math/bits"
	"slices"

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

func (o *occupancy) union(other *occupancy) occupancy {
	return occupancy{o[0] | other[0], o[1] | other[1], o[2] | other[2], o[3] | other[3]}
}

func (o occupancy) count() int {
	return bits.OnesCount64(o[0]) + bits.OnesCount64(o[1]) + bits.OnesCount64(o[2]) + bits.OnesCount64(o[3])
}

// chooseOrder returns the column of x to put in each place, or nil if the stored order is about as good.
// Columns stay within their blocks of the given side.
func chooseOrder(x *micro.Matrix, groups []int32, side, tile int) (order []int32) {
	if x.Kind != micro.Uint8 || x.Rows < minOrderedRows || x.Cols < 2*reorderCost || x.Cols > maxOrderedCols {
		return nil
	}
	if isDense(x) {
		return nil
	}
	var sorter rowSorter
	columns := occupancies(x, sorter.sort(groups, 0, 4*sampleGroups))
	stored := make([]int32, x.Cols)
	for j := range stored {
		stored[j] = int32(j)
	}
	for block := range slices.Chunk(stored, side) {
		order = append(order, cluster(columns, block, tile)...)
	}
	if productsPerRow(columns, order, tile)+reorderCost*x.Cols > productsPerRow(columns, stored, tile) {
		return nil
	}
	return order
}

// isDense reports whether so few of the first bytes are zero that no order could skip much.
func isDense(x *micro.Matrix) bool {
	const rows = 32
	zeros := 0
	for i := range rows {
		zeros += bytes.Count(x.Data[i*x.Stride:][:x.Cols], []byte{0})
	}
	return 4*zeros < rows*x.Cols
}

// occupancies returns that of each column, in the listed rows. It takes eight columns at a time.
func occupancies(x *micro.Matrix, rows []int32) []occupancy {
	const low7, top = 0x7f7f7f7f7f7f7f7f, 0x8080808080808080
	columns := make([]occupancy, x.Cols)
	for j := 0; j < x.Cols; j += 8 {
		first := min(j, x.Cols-8) // the last eight overlap those before
		for eighth := range sampleGroups / 8 {
			var flags uint64 // a byte for each column, and in it a bit for each of eight groups
			for group := range 8 {
				var union uint64
				for _, i := range rows[4*(8*eighth+group):][:4] {
					union |= binary.LittleEndian.Uint64(x.Data[int(i)*x.Stride+first:])
				}
				flags = flags>>1 | (union&low7+low7|union)&top
			}
			for n := range 8 {
				columns[first+n][eighth/8] |= flags >> (8 * n) & 0xff << (eighth % 8 * 8)
			}
		}
	}
	return columns
}

// cluster starts each tile with the emptiest column that is left, and adds those that fill it least.
func cluster(columns []occupancy, listed []int32, tile int) []int32 {
	const candidates = 96 // the next emptiest columns; the rest seldom fit
	order := slices.Clone(listed)
	slices.SortStableFunc(order, func(a, b int32) int { return cmp.Compare(columns[a].count(), columns[b].count()) })
	var filled occupancy
	for place := range order {
		if place%tile == 0 {
			filled = columns[order[place]]
			continue
		}
		best, least := 0, sampleGroups+1
		for n, j := range order[place:min(place+candidates, len(order))] {
			if count := filled.union(&columns[j]).count(); count < least {
				best, least = n, count
			}
		}
		chosen := order[place+best]
		copy(order[place+1:], order[place:place+best])
		order[place] = chosen
		filled = filled.union(&columns[chosen])
	}
	return order
}

// productsPerRow estimates those that are not skipped in the upper half, with the columns in the given order.
func productsPerRow(columns []occupancy, order []int32, tile int) (products int) {
	for place := 0; place < len(order); place += tile {
		var filled occupancy
		for _, j := range order[place:min(place+tile, len(order))] {
			filled = filled.union(&columns[j])
		}
		products += filled.count() * tile * (len(order) - place)
	}
	return products / sampleGroups
}

// A rowSorter lists rows by group, with a counting sort.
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
	team.Batches(dst.Rows, 16, func(first, end int) {
		for i := first; i < end; i++ {
			from, to := band.Span(i, i+1, dst.Cols)
			row, own := dst.Row(i)[from:to], places[i]
			for n, place := range places[from:to] {
				row[n] += src.Data[min(own, place)*src.Stride+max(own, place)]
			}
		}
	})
}
