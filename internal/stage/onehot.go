package stage

import (
	"slices"
	"sync"

	"github.com/mnistridge/mnistridge/linalg"
)

// OneHot is a stage whose first outputs are dense, and whose others are in groups. Each group is a category:
// zeros, but for at most one 1. Sums and scores can take the place of that 1, and never form the group.
// It must be the first stage.
type OneHot interface {
	Stage
	// Groups returns the first output of each group, and then the number of outputs.
	// So the first element is the number of dense outputs.
	Groups() []int
	// Split writes the outputs of some rows to a split with as many.
	Split(dst Split, x linalg.View)
}

// A Split is the outputs of a [OneHot] stage for some rows.
type Split struct {
	// Dense has a row for each row. It may have room for more columns, after the dense outputs.
	Dense linalg.Dense
	// Levels has, for each group and each row, the place in the group of the 1. If there
	// is none, that is the size of the group.
	Levels [][]int32
}

// Slice returns rows [from, to). It keeps their levels in the given room, which it may grow.
func (s Split) Slice(from, to int, room [][]int32) Split {
	part := Split{Dense: s.Dense.Slice(from, to, 0, s.Dense.Cols), Levels: room[:0]}
	for _, levels := range s.Levels {
		part.Levels = append(part.Levels, levels[from:to])
	}
	return part
}

// Resize makes room for so many rows, dense columns and groups. The contents are arbitrary.
func (s *Split) Resize(rows, cols, groups int) {
	data := slices.Grow(s.Dense.Data[:0], rows*cols)[:rows*cols]
	s.Dense = linalg.Dense{Rows: rows, Cols: cols, Stride: cols, Data: data}
	s.Levels = slices.Grow(s.Levels[:0], groups)[:groups]
	for g, levels := range s.Levels {
		s.Levels[g] = slices.Grow(levels[:0], rows)[:rows]
	}
}

var idleSplits = sync.Pool{New: func() any { return new(Split) }}

// BorrowSplit returns the outputs of a few rows. They must be released.
func BorrowSplit(s OneHot, x linalg.View) *Split {
	rows, _ := x.Dims()
	groups := s.Groups()
	split := idleSplits.Get().(*Split)
	split.Resize(rows, groups[0], len(groups)-1)
	s.Split(*split, x)
	return split
}

// Release gives back a split that was borrowed.
func (s *Split) Release() { idleSplits.Put(s) }

// OneHot returns the first stage, if it is of that kind and at most a scaling follows it. Otherwise it returns nil.
func (l List) OneHot() OneHot { return l.oneHot }
