// Package renumber gives the levels of a table's categories the numbers that another table has for them.
package renumber

import (
	"math"
	"slices"

	"github.com/mnistridge/mnistridge/internal/classname"
	"github.com/mnistridge/mnistridge/linalg"
)

// kind has the fields of datasets.Kind, which is above this package.
type kind = struct {
	Category bool
	Levels   []string
	Gaps     bool
}

// A Plan lists the columns whose numbers change. It is nil if there are none.
type Plan []column

type column struct {
	index   int
	numbers []float64 // the new number of each level
	missing float64   // what NaN becomes
	other   float64   // and any other cell
}

// New returns the plan that takes rows from one list of kinds to another. A nil list is all numbers.
// Levels are matched as by [classname.Match], and one with no match becomes −1.
func New[Kind ~kind](from, to []Kind, exact bool) (plan Plan) {
	at := func(kinds []Kind, j int) kind {
		if j >= len(kinds) {
			return kind{}
		}
		return kind(kinds[j])
	}
	for j := range max(len(from), len(to)) {
		old, wanted := at(from, j), at(to, j)
		switch {
		case old.Category == wanted.Category && slices.Equal(old.Levels, wanted.Levels):
		case wanted.Category:
			c := column{index: j, missing: float64(slices.Index(wanted.Levels, "")), other: -1}
			for _, place := range classname.Match(old.Levels, wanted.Levels, exact) {
				c.numbers = append(c.numbers, float64(place))
			}
			plan = append(plan, c)
		default: // only a category whose cells are all missing can stand for numbers
			plan = append(plan, column{index: j, missing: math.NaN(), other: math.NaN()})
		}
	}
	return plan
}

// A Buffer is the memory for renumbered rows. Its zero value is ready.
type Buffer []float64

// Apply returns the rows with their new numbers. They are valid until the buffer is used again.
func (p Plan) Apply(x linalg.View, buffer *Buffer) linalg.View {
	if p == nil {
		return x
	}
	rows, cols := x.Dims()
	*buffer = slices.Grow((*buffer)[:0], rows*cols)[:rows*cols]
	out := linalg.Dense{Rows: rows, Cols: cols, Stride: cols, Data: *buffer}
	out.CopyFrom(x)
	for row := range slices.Chunk(out.Data, cols) {
		for n := range p {
			c := &p[n]
			row[c.index] = c.renumber(row[c.index])
		}
	}
	return out.View()
}

func (c *column) renumber(cell float64) float64 {
	if level, ok := Level(cell, len(c.numbers)); ok {
		return c.numbers[level]
	}
	if math.IsNaN(cell) {
		return c.missing
	}
	return c.other
}

// Level returns the level that a cell stands for, and whether it is one of so many.
func Level(cell float64, levels int) (level int, ok bool) {
	level = int(cell)
	return level, uint(level) < uint(levels) && float64(level) == cell
}
