package datasets

import (
	"context"
	"iter"
	"slices"
)

// Concat returns the rows of each source in turn. They must pass [CheckPool].
func Concat(sources ...Source) (Source, error) {
	if len(sources) == 0 || slices.Contains(sources, nil) {
		return nil, ErrNoData
	}
	if len(sources) == 1 {
		return sources[0], nil
	}
	var schemas []Schema
	rows, counted := 0, true
	for _, source := range sources {
		schema := source.Schema()
		schemas = append(schemas, schema)
		rows += schema.Rows
		counted = counted && schema.Rows > 0
	}
	if err := CheckPool(schemas...); err != nil {
		return nil, err
	}
	whole := schemas[0]
	whole.Name += " and the data after it"
	whole.Rows = 0
	if counted {
		whole.Rows = rows
	}
	return &concatenation{whole, sources}, nil
}

type concatenation struct {
	schema  Schema
	sources []Source
}

func (c *concatenation) Schema() Schema { return c.schema }

func (c *concatenation) Blocks(ctx context.Context) iter.Seq2[Block, error] {
	return func(yield func(Block, error) bool) {
		stopped := false
		pass := func(block Block, _ int) error {
			if err := ctx.Err(); err != nil {
				return err
			}
			if !yield(block, nil) {
				stopped = true
				return errEnough
			}
			return nil
		}
		for _, source := range c.sources {
			err := Each(ctx, source, pass)
			if stopped {
				return
			}
			if err != nil {
				yield(Block{}, err)
				return
			}
		}
	}
}
