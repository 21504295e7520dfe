package datasets

import (
	"context"
	"iter"
)

// Memory is a source whose rows are all in memory, or mapped into it.
type Memory struct {
	schema Schema
	rows   Block
}

// InMemory returns a source over rows, without copying them. It fills in the
// schema's Features and Rows.
func InMemory(schema Schema, rows Block) *Memory {
	schema.Rows, schema.Features = rows.X.Dims()
	return &Memory{schema: schema, rows: rows}
}

// Schema implements [Source].
func (m *Memory) Schema() Schema { return m.schema }

// All returns every row.
func (m *Memory) All() Block { return m.rows }

// Blocks implements [Source].
func (m *Memory) Blocks(ctx context.Context) iter.Seq2[Block, error] {
	// Large enough to hide each block's fixed costs, small enough to show progress.
	const blockCells = 1 << 26
	step := min(max(blockCells/max(m.schema.Features, 1), 1<<12), 1<<18)
	return func(yield func(Block, error) bool) {
		for from := 0; from < m.schema.Rows; from += step {
			if err := ctx.Err(); err != nil {
				yield(Block{}, err)
				return
			}
			if !yield(m.rows.Slice(from, min(from+step, m.schema.Rows)), nil) {
				return
			}
		}
	}
}
