package stream

import (
	"slices"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/indices"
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
