package features

import (
	"math"
	"slices"

	"github.com/mnistridge/mnistridge/internal/renumber"
	"github.com/mnistridge/mnistridge/internal/stage"
	"github.com/mnistridge/mnistridge/internal/stream"
	"github.com/mnistridge/mnistridge/internal/workers"
	"github.com/mnistridge/mnistridge/linalg"
)

// encoder is the stage of an [Encoding]. It implements [stage.OneHot].
type encoder struct {
	Encoding
	numbers []int // the inputs that are no categories
	groups  []int
	missing []int // the level of a missing cell in each category, or the number of levels if it has none
}

func newEncoder(c Encoding, inputs int) *encoder {
	s := &encoder{Encoding: c}
	rest := c.Categories
	for j := range inputs {
		if len(rest) > 0 && rest[0].Input == j {
			rest = rest[1:]
		} else {
			s.numbers = append(s.numbers, j)
		}
	}
	s.groups = []int{len(s.numbers) + len(c.Gaps)}
	for n, category := range c.Categories {
		s.groups = append(s.groups, s.groups[n]+len(category.Levels))
		missing := slices.Index(category.Levels, "")
		if missing < 0 {
			missing = len(category.Levels)
		}
		s.missing = append(s.missing, missing)
	}
	return s
}

func (s *encoder) Groups() []int { return s.groups }

func (s *encoder) Size(int) int { return s.groups[len(s.groups)-1] }

func (s *encoder) Traits() stage.Traits {
	return stage.Traits{Unlearned: len(s.Gaps) > 0 && s.Means == nil}
}

func (s *encoder) Names(inputs []string) (names []string) {
	for _, j := range s.numbers {
		names = append(names, inputs[j])
	}
	for _, j := range s.Gaps {
		names = append(names, inputs[j]+" missing")
	}
	for _, category := range s.Categories {
		for _, level := range category.Levels {
			if level == "" {
				names = append(names, inputs[category.Input]+" missing")
			} else {
				names = append(names, inputs[category.Input]+"="+level)
			}
		}
	}
	return names
}

func (s *encoder) Split(dst stage.Split, x linalg.View) {
	stream.EachBatch(x, func(batch linalg.Dense, first int) {
		if s.groups[0] > 0 {
			s.writeDense(dst.Dense.Slice(first, first+batch.Rows, 0, s.groups[0]), batch)
		}
		for n, category := range s.Categories {
			levels, count := dst.Levels[n][first:][:batch.Rows], len(category.Levels)
			for i := range levels {
				cell := batch.Data[i*batch.Cols+category.Input]
				level, ok := renumber.Level(cell, count)
				if !ok {
					level = s.otherLevel(n, cell)
				}
				levels[i] = int32(level)
			}
		}
	})
}

// otherLevel returns the place of the 1 for a cell of category n that is not the number of a level.
func (s *encoder) otherLevel(n int, cell float64) int {
	if math.IsNaN(cell) {
		return s.missing[n]
	}
	return len(s.Categories[n].Levels)
}

// writeDense writes the numbers of some rows, and their indicators of missing ones.
func (s *encoder) writeDense(dst, x linalg.Dense) {
	for i := range x.Rows {
		row, out := x.Data[i*x.Stride:][:x.Cols], dst.Data[i*dst.Stride:][:dst.Cols]
		var total float64 // which is NaN if any cell is
		for n, j := range s.numbers {
			out[n] = row[j]
			total += row[j]
		}
		for n := len(s.numbers); n < len(out); n++ {
			out[n] = 0
		}
		if math.IsNaN(total) && s.Means != nil {
			s.fillGaps(out, row)
		}
	}
}

func (s *encoder) fillGaps(out, row []float64) {
	for n, j := range s.numbers {
		if math.IsNaN(row[j]) {
			out[n] = s.Means[j]
		}
	}
	for n, j := range s.Gaps {
		if math.IsNaN(row[j]) {
			out[len(s.numbers)+n] = 1
		}
	}
}

func (s *encoder) Expand(e linalg.Engine, in stage.Rows, buffer *stage.Buffer) stage.Rows {
	const batchCells = 32 << 10
	rows, inputs := in.X.Dims()
	size := s.Size(inputs)
	out := linalg.Dense{Rows: rows, Cols: size, Stride: size, Data: buffer.Floats(rows * size)}
	team := workers.Of(e).Worth(8 * float64(rows) * float64(size))
	team.Batches(rows, max(batchCells/size, 8), func(from, to int) {
		split := stage.BorrowSplit(s, in.X.Slice(from, to, 0, inputs))
		defer split.Release()
		for i := range to - from {
			row := out.Row(from + i)
			clear(row[copy(row, split.Dense.Row(i)):])
			for n, levels := range split.Levels {
				if hot := s.groups[n] + int(levels[i]); hot < s.groups[n+1] {
					row[hot] = 1
				}
			}
		}
	})
	return stage.Rows{X: out.View()}
}
