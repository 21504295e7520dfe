package stream

import (
	"slices"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/indices"
	"github.com/mnistridge/mnistridge/linalg"
)

// TargetOrder returns the place among other's targets of each of those of s, if they
// are the same ones in another order. Otherwise it returns nil.
func TargetOrder(s, other datasets.Schema) []int {
	if len(s.Targets) != len(other.Targets) {
		return nil
	}
	order := indices.OfAnyCase(s.Targets, other.Targets)
	isPermutation := slices.Equal(slices.Sorted(slices.Values(order)), indices.Sequence(len(order)))
	if !isPermutation || slices.IsSorted(order) {
		return nil
	}
	return order
}

// WithTargetOrder returns the schema with its target order[k] in place k.
func WithTargetOrder(s datasets.Schema, order []int) datasets.Schema {
	s = s.Clone()
	s.Targets = permuted(s.Targets, order)
	if s.Layout != nil {
		s.Layout.LabelNames = permuted(s.Layout.LabelNames, order)
		s.Layout.LabelAt = permuted(s.Layout.LabelAt, order)
	}
	return s
}

// permuted returns list[order[0]], list[order[1]] and so on. A list of another length stays as it is.
func permuted[T any](list []T, order []int) []T {
	if len(list) != len(order) {
		return list
	}
	return indices.Pick(list, order)
}

// OrderTargets returns the rows with their targets in the order of a schema's, if
// they are the same ones in another order.
func OrderTargets(source datasets.Source, like datasets.Schema) datasets.Source {
	order := TargetOrder(like, source.Schema())
	if order == nil {
		return source
	}
	return Derive(source, WithTargetOrder(source.Schema(), order), func() Step {
		return func(block datasets.Block, _ int, emit func(datasets.Block) error) error {
			targets := linalg.NewDense(block.Len(), len(order))
			for i := range targets.Rows {
				for to, from := range order {
					targets.Row(i)[to] = block.Targets.At(i, from)
				}
			}
			block.Targets = targets
			return emit(block)
		}
	})
}
