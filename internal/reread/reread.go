// Package reread catches a source that gives other rows when it is read again, as one over a
// channel or a connection does. A fit that looked at its first rows would silently lose them.
package reread

import (
	"context"
	"fmt"
	"iter"
	"math"
	"slices"
	"sync"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/stream"
)

// Checked returns a source with the same rows, whose readings fail if they begin or end
// unlike an earlier one.
func Checked(source datasets.Source) datasets.Source {
	switch source.(type) {
	case *datasets.Memory, *checked:
		return source
	}
	return &checked{Source: source}
}

type checked struct {
	datasets.Source

	mu        sync.Mutex
	opening   []uint64 // a sample of the first rows' cells
	leastRows int      // that any reading has seen
	complete  bool     // leastRows is all of them
}

// The opening samples so many rows, and so many columns of each.
const sampledRows, sampledColumns = 256, 16

func (c *checked) Blocks(ctx context.Context) iter.Seq2[datasets.Block, error] {
	return func(yield func(datasets.Block, error) bool) {
		var opening []uint64
		rows := 0
		for block, err := range c.Source.Blocks(ctx) {
			if err == nil {
				opening = appendCells(opening, block, sampledRows-rows)
				rows += block.Len()
				err = c.compare(opening, rows, false)
			}
			if !yield(block, err) || err != nil {
				return
			}
		}
		if ctx.Err() != nil {
			return // a source may end early for that, with no error
		}
		if err := c.compare(opening, rows, true); err != nil {
			yield(datasets.Block{}, err)
		}
	}
}

// appendCells appends a sample from up to so many of a block's first rows.
func appendCells(cells []uint64, block datasets.Block, most int) []uint64 {
	rows, cols := block.X.Dims()
	sampled := min(cols, sampledColumns)
	for i := range min(rows, most) {
		for n := range sampled {
			column := (2*n + 1) * cols / (2 * sampled) // the middle of the nth of so many equal bands
			cells = append(cells, math.Float64bits(block.X.At(i, column)))
		}
	}
	return cells
}

// compare checks a reading, as far as it has come, against the earlier ones, and records it.
func (c *checked) compare(opening []uint64, rows int, ended bool) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	shared := min(len(opening), len(c.opening))
	beginsAlike := slices.Equal(opening[:shared], c.opening[:shared])
	endsEarly := ended && rows < c.leastRows
	endsLate := c.complete && rows > c.leastRows
	if !beginsAlike || endsEarly || endsLate {
		return fmt.Errorf("%w, or can be read only once; every reading must give the same rows from the first, "+
			"so load such rows into memory, or sum them", stream.Changed(c.Schema()))
	}
	if len(opening) > shared {
		c.opening = opening
	}
	c.leastRows = max(c.leastRows, rows)
	c.complete = c.complete || ended
	return nil
}
