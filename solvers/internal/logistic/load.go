package logistic

import (
	"context"
	"math"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/stream"
)

// withRows reads a source once, and calls use with all its rows in memory. They are valid until use returns.
// So rows that come as one block, as those of a mapped file may, need no copy.
func withRows(ctx context.Context, source datasets.Source, use func(*datasets.Memory) error) error {
	schema, used := source.Schema(), false
	intercept := func(block datasets.Block, firstRow int, emit func(datasets.Block) error) error {
		switch {
		case used:
			return stream.Changed(schema) // it has more rows than it said
		case firstRow == 0 && block.Len() == schema.Rows:
			used = true
			return use(datasets.InMemory(schema, block))
		}
		return emit(block)
	}
	if _, held := source.(*datasets.Memory); !held {
		source = stream.Derive(source, schema, func() stream.Step { return intercept })
	}
	rows, err := datasets.Load(ctx, source, math.MaxInt)
	if used || err != nil {
		return err
	}
	return use(rows)
}
