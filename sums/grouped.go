package sums

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/stream"
)

// Grouped sums groups of rows apart, such as classes or folds, in one pass. Split
// returns the rows of a block that are in each group. A group with no weight has
// no sums.
func Grouped[Key cmp.Ordered](ctx context.Context, source datasets.Source, options Options,
	split func(block datasets.Block, firstRow int) (map[Key][]int, error),
) (map[Key]*Sums, error) {
	options.Engine.Cancel = ctx.Done()
	schema, builders := source.Schema(), map[Key]*builder{}
	buffer := datasets.Buffer{Engine: &options.Engine}
	addGroups := func(block datasets.Block, firstRow int) error {
		groups, err := split(block, firstRow)
		if err != nil {
			return err
		}
		for _, key := range slices.Sorted(maps.Keys(groups)) { // the buffer numbers classes as it meets them
			if builders[key] == nil {
				builders[key] = newBuilder(schema, options)
			}
			add := func(batch datasets.Block) error { return builders[key].add(batch, 0) }
			if err := buffer.Batches(block, groups[key], add); err != nil {
				return err
			}
		}
		return nil
	}
	err := datasets.Each(ctx, source, func(block datasets.Block, firstRow int) error {
		if err := addGroups(block, firstRow); err != nil {
			return cmp.Or(stream.CheckFinite(block, schema, firstRow), err) // a batch does not know its rows' numbers
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	result := make(map[Key]*Sums, len(builders))
	for key, b := range builders {
		s, err := b.finish()
		if errors.Is(err, ErrNoRows) {
			continue
		}
		if err != nil {
			return nil, err
		}
		result[key] = s
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if len(result) == 0 {
		return nil, noRows(schema)
	}
	return result, nil
}
