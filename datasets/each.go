package datasets

import (
	"cmp"
	"context"
)

// Each calls visit with every block of a source and the number of its first row.
// The blocks are row-major, not empty, and fit the schema.
func Each(ctx context.Context, source Source, visit func(block Block, firstRow int) error) error {
	if source == nil {
		return ErrNoData
	}
	schema := source.Schema()
	_, checked := source.(*Memory) // when it was made
	firstRow := 0
	for block, err := range source.Blocks(ctx) {
		if err == nil && block.Len() == 0 {
			continue
		}
		if err == nil && !checked {
			err = block.check(schema, firstRow)
			block.X = block.X.RowMajor()
		}
		if err == nil {
			err = visit(block, firstRow)
		}
		if err != nil {
			return cmp.Or(ctx.Err(), err) // cancelled kernels leave arbitrary results
		}
		firstRow += block.Len()
	}
	return ctx.Err()
}

// Count returns the number of rows. It reads the source if its schema does not say.
func Count(ctx context.Context, source Source) (rows int, err error) {
	if source == nil {
		return 0, ErrNoData
	}
	if known := source.Schema().Rows; known > 0 {
		return known, nil
	}
	err = Each(ctx, source, func(block Block, _ int) error {
		rows += block.Len()
		return nil
	})
	return rows, err
}
