package stage

import (
	"context"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/stream"
	"github.com/mnistridge/mnistridge/linalg"
)

// BlockRows returns how many rows are worth expanding at a time.
func (l List) BlockRows() int {
	if l.traits.Bytes {
		return min(max(1<<25/l.size, 8), 1<<16) // bytes are small, and their sums have a high fixed cost
	}
	// 16 MiB of features, or up to 64 MiB if that is needed for 2,048 rows.
	return max(2<<20/l.size, min(2048, 8<<20/l.size))
}

// Expanded returns the rows of a source as [List.Expand] gives them.
func (l List) Expanded(e linalg.Engine, source datasets.Source) datasets.Source {
	if l.traits.Lazy {
		return source
	}
	inputs := source.Schema()
	schema := inputs
	schema.Features = l.size
	schema.Columns, schema.Kinds = nil, nil
	schema.Height, schema.Width = 0, 0
	return stream.Derive(source, schema, func() stream.Step {
		var buffer Buffer
		return func(block datasets.Block, firstRow int, emit func(datasets.Block) error) error {
			if err := stream.CheckFinite(block, inputs, firstRow); err != nil {
				return err
			}
			for part := range block.Parts(l.BlockRows()) {
				part.X = l.Expand(e, part.X, &buffer)
				if err := emit(part); err != nil {
					return err
				}
			}
			return nil
		}
	})
}

// Hold returns the features of a source that has so many rows, in memory.
func (l List) Hold(ctx context.Context, e linalg.Engine, source datasets.Source, count int) (*datasets.Memory, error) {
	inputs, err := datasets.Load(ctx, source, count)
	if err != nil {
		return nil, err
	}
	if inputs == nil {
		return nil, stream.Changed(source.Schema())
	}
	rows := inputs.All()
	if err := stream.CheckFinite(rows, source.Schema(), 0); err != nil {
		return nil, err
	}
	rows.X = l.Expand(e, rows.X, nil)
	return datasets.InMemory(l.Expanded(e, source).Schema(), rows), ctx.Err()
}
