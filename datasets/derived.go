package datasets

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/mnistridge/mnistridge/linalg"
)

// A Step turns a block, which starts at the given row of its source, into any
// number of others. It hands each to emit, and stops when that returns an error.
type Step func(block Block, firstRow int, emit func(Block) error) error

// Each calls visit with every block of a source and the number of its first row.
// The blocks are row-major, not empty, and fit the schema.
func Each(ctx context.Context, source Source, visit func(block Block, firstRow int) error) error {
	if source == nil {
		return ErrNoData
	}
	row, schema := 0, source.Schema()
	_, checked := source.(*Memory)
	for block, err := range source.Blocks(ctx) {
		if err == nil && block.Len() == 0 {
			continue
		}
		if err == nil && !checked {
			block.X, err = block.X.RowMajor(), block.check(schema, row)
		}
		if err == nil {
			err = visit(block, row)
		}
		if err != nil {
			return cmp.Or(ctx.Err(), err) // cancelled kernels leave arbitrary results
		}
		row += block.Len()
	}
	return ctx.Err()
}

// Derive returns a source whose blocks are made from another's. Each reading
// calls begin once, so that a step can have buffers of its own.
func Derive(source Source, schema Schema, begin func() Step) Source {
	return &derived{schema, []Source{source}, begin}
}

type derived struct {
	schema  Schema
	sources []Source
	begin   func() Step
}

// errEnough ends a reading early.
var errEnough = errors.New("no more rows are needed")

func (d *derived) Schema() Schema { return d.schema }

func (d *derived) Blocks(ctx context.Context) iter.Seq2[Block, error] {
	return func(yield func(Block, error) bool) {
		step, done := d.begin(), false
		emit := func(block Block) error {
			if err := ctx.Err(); err != nil || block.Len() == 0 || yield(block, nil) {
				return err
			}
			done = true
			return errEnough
		}
		for _, source := range d.sources {
			err := Each(ctx, source, func(block Block, firstRow int) error { return step(block, firstRow, emit) })
			if err != nil {
				if !done {
					yield(Block{}, err)
				}
				return
			}
		}
	}
}

// Concat returns the rows of each source in turn. They must pass [CheckPool].
func Concat(sources ...Source) (Source, error) {
	if len(sources) == 0 || slices.Contains(sources, nil) {
		return nil, ErrNoData
	} else if len(sources) == 1 {
		return sources[0], nil
	}
	schema, counted := sources[0].Schema(), true
	schema.Rows = 0
	var schemas []Schema
	for _, source := range sources {
		next := source.Schema()
		schemas = append(schemas, next)
		schema.Rows, counted = schema.Rows+next.Rows, counted && next.Rows > 0
	}
	if err := CheckPool(schemas...); err != nil {
		return nil, err
	}
	if schema.Name += " and the data after it"; !counted {
		schema.Rows = 0
	}
	return &derived{schema, sources, func() Step {
		return func(block Block, _ int, emit func(Block) error) error { return emit(block) }
	}}, nil
}

// batchRows returns how many rows to copy at a time: enough to hide the fixed
// costs of a block, and few enough to stay near the cache.
func batchRows(features int, x linalg.View) int {
	return min(max(16<<20/max(features*x.ElementSize(), 1), 256), 1<<16)
}

// Filter returns the rows, in their own order, whose numbers keep accepts.
// The source must have total rows.
func Filter(source Source, total int, keep func(row int) bool) Source {
	schema := source.Schema()
	schema.Rows = 0
	for row := range total {
		if keep(row) {
			schema.Rows++
		}
	}
	return Derive(source, schema, func() Step {
		var buffer Buffer
		var rows []int
		return func(block Block, firstRow int, emit func(Block) error) error {
			if firstRow+block.Len() > total {
				return Changed(schema)
			}
			rows = rows[:0]
			for i := range block.Len() {
				if keep(firstRow + i) {
					rows = append(rows, i)
				}
			}
			return buffer.Batches(block, rows, emit)
		}
	})
}

// Batches copies the listed rows of a block into the buffer, a batch at a time,
// and calls visit with each.
func (b *Buffer) Batches(block Block, rows []int, visit func(Block) error) error {
	_, features := block.X.Dims()
	for batch := range slices.Chunk(rows, batchRows(features, block.X)) {
		b.reset()
		if err := b.add(block, batch); err != nil {
			return err
		}
		if err := visit(b.block()); err != nil {
			return err
		}
	}
	return nil
}

// SelectColumns returns the listed features, counted from zero.
func SelectColumns(source Source, columns []int) Source {
	schema := source.Schema()
	if sorted := slices.Compact(slices.Sorted(slices.Values(columns))); len(sorted) < max(len(columns), 1) || sorted[0] < 0 || sorted[len(sorted)-1] >= schema.Features {
		return &Memory{schema: schema, err: fmt.Errorf("the columns chosen from %s must be among its %d, each at most once", schema.Name, schema.Features)}
	}
	names := schema.Columns
	schema.Layout = &Layout{Features: len(columns), Regress: schema.Targets != nil, Width: schema.Features, FeatureAt: columns}
	schema.Features, schema.Columns, schema.Height, schema.Width = len(columns), nil, 0, 0
	for i := 0; names != nil && i < len(columns); i++ {
		schema.Columns = append(schema.Columns, names[columns[i]])
	}
	schema.Layout.Names = schema.Columns
	return Derive(source, schema, func() Step {
		var buffer linalg.RowBuffer
		return func(block Block, _ int, emit func(Block) error) error {
			for part := range block.Parts(batchRows(len(columns), block.X)) {
				buffer.SetColumns(part.X, columns)
				part.X = buffer.View()
				if err := emit(part); err != nil {
					return err
				}
			}
			return nil
		}
	})
}

// WithLabels returns the rows of a source with the labels or targets of another
// block, which has as many rows.
func WithLabels(source Source, names Schema, labels Block) Source {
	schema := source.Schema().Clone()
	if err := labels.checkLengths(cmp.Or(names.Name, "the labels")); err != nil {
		return &Memory{schema: schema, err: err}
	}
	rows := schema.Rows
	if schema.Layout != nil {
		schema.Layout.Regress = names.Targets != nil
	}
	schema.Label, schema.Targets, schema.Rows = names.Label, names.Targets, labels.Len()
	return Derive(source, schema, func() Step {
		return func(block Block, firstRow int, emit func(Block) error) error {
			if firstRow+block.Len() > labels.Len() || rows > 0 && rows != labels.Len() {
				return fmt.Errorf("%s does not have one row for each label in %s", schema.Name, names.Name)
			}
			part := labels.Slice(firstRow, firstRow+block.Len())
			block.Labels, block.Classes, block.Targets = part.Labels, part.Classes, part.Targets
			return emit(block)
		}
	})
}

// Count returns the number of rows. It reads the source if its schema does not say.
func Count(ctx context.Context, source Source) (rows int, err error) {
	if source == nil {
		return 0, ErrNoData
	}
	if rows = source.Schema().Rows; rows > 0 {
		return rows, nil
	}
	err = Each(ctx, source, func(block Block, _ int) error {
		rows += block.Len()
		return nil
	})
	return rows, err
}

// Balanced returns the rows reweighted so that every class has the same total
// weight, and all of them together the weight that they had. It reads them once.
func Balanced(ctx context.Context, source Source) (Source, error) {
	byClass, total := map[string]float64{}, 0.0
	err := Each(ctx, source, func(block Block, _ int) error {
		for i, label := range block.Labels {
			if weight := block.Weight(i); weight > 0 {
				byClass[block.Classes[label]] += weight
				total += weight
			}
		}
		return nil
	})
	return Derive(source, source.Schema(), func() Step {
		var weights []float64
		return func(block Block, _ int, emit func(Block) error) error {
			weights = weights[:0]
			for i, label := range block.Labels {
				weight := block.Weight(i)
				if weight > 0 {
					weight *= total / float64(len(byClass)) / byClass[block.Classes[label]]
				}
				weights = append(weights, weight)
			}
			block.Weights = weights
			return emit(block)
		}
	}), err
}
