package stream

import (
	"fmt"
	"math"
	"slices"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/indices"
	"github.com/mnistridge/mnistridge/internal/limits"
	"github.com/mnistridge/mnistridge/linalg"
)

// Filter returns the rows, in their own order, whose numbers keep accepts.
// The source must have total rows.
func Filter(source datasets.Source, total int, keep func(row int) bool) datasets.Source {
	return FilterOn(linalg.Engine{Threads: 1}, source, total, keep)
}

// FilterOn is [Filter] that copies the rows on an engine's threads.
func FilterOn(e linalg.Engine, source datasets.Source, total int, keep func(row int) bool) datasets.Source {
	schema := source.Schema()
	schema.Rows = 0
	for row := range total {
		if keep(row) {
			schema.Rows++
		}
	}
	return Derive(source, schema, func() Step {
		buffer := datasets.Buffer{Engine: &e}
		var rows []int
		return func(block datasets.Block, firstRow int, emit func(datasets.Block) error) error {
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

// SelectColumns returns the listed features, counted from zero.
func SelectColumns(source datasets.Source, columns []int) datasets.Source {
	all := source.Schema()
	if !isSelection(columns, all.Features) {
		const message = "the columns chosen from %s must be among its %d, each at most once"
		return faulty{all, fmt.Errorf(message, all.Name, all.Features)}
	}
	schema := all
	schema.Features = len(columns)
	schema.Height, schema.Width = 0, 0
	if all.Columns != nil {
		schema.Columns = indices.Pick(all.Columns, columns)
	}
	if all.Kinds != nil {
		schema.Kinds = indices.Pick(all.Kinds, columns)
	}
	schema.Layout = &datasets.Layout{
		Features: len(columns), Names: schema.Columns, Regress: all.Targets != nil,
		Width: all.Features, FeatureAt: columns,
	}
	return Derive(source, schema, func() Step {
		var buffer linalg.RowBuffer
		return func(block datasets.Block, _ int, emit func(datasets.Block) error) error {
			for part := range block.Parts(limits.BatchRows(len(columns) * block.X.ElementSize())) {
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

// isSelection reports whether a list has at least one of so many columns, and none twice.
func isSelection(columns []int, width int) bool {
	distinct := slices.Compact(slices.Sorted(slices.Values(columns)))
	if len(columns) == 0 || len(distinct) < len(columns) {
		return false
	}
	return distinct[0] >= 0 && distinct[len(distinct)-1] < width
}

// WithLabels returns the rows of a source with the labels or targets of another
// block, which has as many rows. It skips a row whose class is −1, or which has a NaN among its targets.
func WithLabels(source datasets.Source, names datasets.Schema, labels datasets.Block) datasets.Source {
	schema := source.Schema().Clone()
	countsDiffer := schema.Rows > 0 && schema.Rows != labels.Len()
	if names.Targets != nil && labels.Targets.Rows != labels.Len() {
		countsDiffer = true
	}
	if schema.Layout != nil {
		schema.Layout.Regress = names.Targets != nil
	}
	schema.Label, schema.Targets = names.Label, names.Targets
	schema.Rows = len(labelledRows(labels))
	schema.Skipped = labels.Len() - schema.Rows
	return Derive(source, schema, func() Step {
		var buffer datasets.Buffer
		return func(block datasets.Block, firstRow int, emit func(datasets.Block) error) error {
			if countsDiffer || firstRow+block.Len() > labels.Len() {
				return fmt.Errorf("%s does not have one row for each label in %s", schema.Name, names.Name)
			}
			part := labels.Slice(firstRow, firstRow+block.Len())
			block.Labels, block.Classes, block.Targets = part.Labels, part.Classes, part.Targets
			if schema.Skipped > 0 {
				return buffer.Batches(block, labelledRows(block), emit)
			}
			return emit(block)
		}
	})
}

func labelledRows(b datasets.Block) []int {
	return slices.DeleteFunc(indices.Sequence(b.Len()), func(i int) bool {
		if b.Labels != nil {
			return b.Labels[i] < 0
		}
		return i < b.Targets.Rows && slices.ContainsFunc(b.Targets.Row(i), math.IsNaN)
	})
}
