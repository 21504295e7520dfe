package sums

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/limits"
	"github.com/mnistridge/mnistridge/internal/stream"
	"github.com/mnistridge/mnistridge/internal/workers"
	"github.com/mnistridge/mnistridge/linalg"
)

// Grouped sums groups of rows apart, such as classes or folds, in one pass. Split
// returns the rows of a block that are in each group. A group with no weight has
// no sums.
func Grouped[Key cmp.Ordered](ctx context.Context, source datasets.Source, options Options,
	split func(block datasets.Block, firstRow int) (map[Key][]int, error),
) (map[Key]*Sums, error) {
	source, err := options.forSource(ctx, source)
	if err != nil {
		return nil, err
	}
	schema, builders := source.Schema(), map[Key]*builder{}
	buffers := map[Key]*datasets.Buffer{} // each numbers the classes as its own group meets them
	addGroups := func(block datasets.Block, firstRow int) error {
		groups, err := split(block, firstRow)
		if err != nil {
			return err
		}
		keys := slices.Sorted(maps.Keys(groups))
		var sizes []int
		for _, key := range keys {
			if builders[key] == nil {
				builders[key] = newBuilder(schema, options)
				buffers[key] = new(datasets.Buffer)
			}
			sizes = append(sizes, len(groups[key]))
		}
		failures := make([]error, len(keys))
		workers.SideBySide(options.Engine, len(keys), options.groupsAtOnce(block, sizes), func(e linalg.Engine, i int) {
			b, buffer := builders[keys[i]], buffers[keys[i]]
			b.e, buffer.Engine = e, &e
			failures[i] = buffer.Batches(block, groups[keys[i]], func(batch datasets.Block) error {
				return b.add(batch, 0)
			})
			b.e = options.Engine
		})
		return cmp.Or(failures...)
	}
	err = datasets.Each(ctx, source, func(block datasets.Block, firstRow int) error {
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

// groupsAtOnce returns how many of a block's groups, which have the given sizes, to sum side by side.
// That spares each thread a pass over every group's sums, but suits only groups of about one size.
func (o Options) groupsAtOnce(block datasets.Block, sizes []int) float64 {
	const mostCopied = 64 << 20 // bytes of rows
	rows, largest := 0, 0
	for _, size := range sizes {
		rows += size
		largest = max(largest, size)
	}
	isUneven := 4*largest*len(sizes) > 5*rows
	if isUneven || o.Memory != nil { // the caller's function need not be safe for concurrent use
		return 1
	}
	_, inputs := block.X.Dims()
	rowBytes := inputs * block.X.ElementSize()
	batchBytes := min(largest, limits.BatchRows(rowBytes)) * rowBytes
	worth := workers.Of(o.Engine).Worth(float64(rows) * float64(inputs) * float64(inputs))
	return float64(min(worth.Size(), mostCopied/max(batchBytes, 1)))
}
