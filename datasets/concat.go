package datasets

import (
	"context"
	"iter"
	"slices"
)

// Concat returns the rows of each source in turn. They must pass [CheckPool]. A category has the levels of them all.
func Concat(sources ...Source) (Source, error) {
	if len(sources) == 0 || slices.Contains(sources, nil) {
		return nil, ErrNoData
	}
	if len(sources) == 1 {
		return sources[0], nil
	}
	var schemas []Schema
	rows, skipped, counted := 0, 0, true
	for _, source := range sources {
		schema := source.Schema()
		schemas = append(schemas, schema)
		rows += schema.Rows
		skipped += schema.Skipped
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
	whole.Skipped = skipped
	var err error
	if whole.Kinds, err = PoolKinds(schemas...); err != nil {
		return nil, err
	}
	c := &concatenation{schema: whole}
	for _, source := range sources {
		c.sources = append(c.sources, Conform(source, whole))
	}
	return c, nil
}

type concatenation struct {
	schema  Schema
	sources []Source
}

func (c *concatenation) Schema() Schema { return c.schema }

func (c *concatenation) Blocks(ctx context.Context) iter.Seq2[Block, error] {
	return func(yield func(Block, error) bool) {
		unchanged := func(block Block, emit func(Block) error) error { return emit(block) }
		for _, source := range c.sources {
			if !relay(ctx, source, yield, unchanged) {
				return
			}
		}
	}
}

// relay yields the blocks that step makes from a source's, and then any error. It reports whether
// all were read, and more are wanted.
func relay(
	ctx context.Context, source Source, yield func(Block, error) bool, step func(Block, func(Block) error) error,
) bool {
	stopped := false
	emit := func(block Block) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		if stopped = !yield(block, nil); stopped {
			return errEnough
		}
		return nil
	}
	err := Each(ctx, source, func(block Block, _ int) error { return step(block, emit) })
	if err != nil && !stopped {
		yield(Block{}, err)
	}
	return err == nil
}
