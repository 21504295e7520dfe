package sums

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/ddmat"
	"github.com/mnistridge/mnistridge/internal/ddvec"
	"github.com/mnistridge/mnistridge/internal/stream"
	"github.com/mnistridge/mnistridge/internal/workers"
	"github.com/mnistridge/mnistridge/linalg"
)

// maxExactRows is how many rows of bytes have sums that float64 holds exactly.
const maxExactRows = 1 << 53 / (255 * 255)

// ErrOtherFeatures means that sums were made with a feature map that is not the one wanted.
var ErrOtherFeatures = errors.New("another scaling or order")

var errNoGram = errors.New("sums with a Gram matrix cannot be merged with sums that have none")

// Merge returns the sums of all the parts' rows, with the weakest of their
// precisions. The parts, which it does not change, must have the same columns,
// labels and feature map. Targets are matched by name, and keep the first part's
// order. Levels are matched by name too, and only some parts need have one, or have missing
// cells. A nil part has no rows. Exact sums merge to the same bits in any order.
func Merge(e linalg.Engine, parts ...*Sums) (*Sums, error) {
	parts = slices.DeleteFunc(slices.Clone(parts), func(part *Sums) bool { return part == nil })
	parts, err := align(e, parts)
	if err != nil {
		return nil, err
	}
	total, err := mergeOutputs(e, parts)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(parts, func(part *Sums) bool { return part.hasGram() != parts[0].hasGram() }) {
		return nil, errNoGram
	}
	if parts[0].hasGram() {
		total.Gram = ddmat.New(len(total.Shift), len(total.Shift), total.Precision == DoubleDouble)
		for i, part := range parts {
			part.GramAbout(e, total.Gram, ddvec.Floats(total.Shift), i > 0)
		}
	}
	if workers.Of(e).Cancelled() {
		return nil, context.Canceled
	}
	return total, nil
}

// align checks that the parts' columns fit together, and returns the parts with their targets,
// classes and levels in the same places.
func align(e linalg.Engine, parts []*Sums) ([]*Sums, error) {
	if len(parts) == 0 {
		return nil, errors.New("there are no sums to merge")
	}
	ordered, schemas := make([]*Sums, len(parts)), make([]datasets.Schema, len(parts))
	for i, part := range parts {
		if part.Outputs.Hi.Rows == 0 {
			return nil, errors.New("sums that were never filled in cannot be merged; pass nil for no rows")
		}
		ordered[i] = part.withTargetsOf(parts[0].Schema)
		schemas[i] = ordered[i].Schema
	}
	if err := datasets.CheckPool(schemas...); err != nil {
		return nil, err
	}
	if slices.ContainsFunc(parts, func(part *Sums) bool { return part.ByValue }) {
		ordered = classesByValue(ordered)
	}
	return inOneEncoding(e, ordered)
}

// mergeOutputs merges all but the Gram matrices of parts that are aligned.
func mergeOutputs(e linalg.Engine, parts []*Sums) (*Sums, error) {
	first := parts[0]
	anchor := first
	for _, part := range parts {
		if !first.Features.Equal(part.Features) {
			return nil, fmt.Errorf("%s was summed with %w than %s",
				part.Schema.Name, ErrOtherFeatures, first.Schema.Name)
		}
		// The shift is that of the heaviest part that has one.
		if part.Precision != Exact && (anchor.Precision == Exact || part.Weight().Hi > anchor.Weight().Hi) {
			anchor = part
		}
	}

	total := newSums(first.Schema, first.Features, mergedPrecision(parts), false)
	total.Schema.Skipped = 0
	copy(total.Shift, anchor.Shift)
	copy(total.TargetShift, anchor.TargetShift)
	for _, part := range parts {
		if err := total.absorb(e, part); err != nil {
			return nil, err
		}
		total.Schema.Skipped += part.Schema.Skipped
		total.AsTyped = total.AsTyped || part.AsTyped
		total.ByValue = total.ByValue || part.ByValue
		if total.Schema.Kinds == nil {
			total.Schema.Kinds = part.Schema.Kinds
		}
	}
	return total, nil
}

// mergedPrecision returns the weakest of the parts' precisions.
func mergedPrecision(parts []*Sums) Precision {
	precision, rows := Exact, int64(0)
	for _, part := range parts {
		precision = min(precision, part.Precision)
		rows += int64(part.Schema.Rows)
	}
	if precision == Exact && rows > maxExactRows {
		return DoubleDouble
	}
	return precision
}

// withTargetsOf returns s with its targets in the order of a schema's, if they
// are the same ones in another order. Otherwise it returns s.
func (s *Sums) withTargetsOf(wanted datasets.Schema) *Sums {
	order := stream.TargetOrder(wanted, s.Schema)
	if order == nil {
		return s
	}
	ordered := *s
	ordered.Schema = stream.WithTargetOrder(s.Schema, order)
	ordered.TargetShift = make([]float64, len(order))
	ordered.resetOutputs(1 + len(order))
	ordered.copyOutput(0, s, 0)
	for to, from := range order {
		ordered.TargetShift[to] = s.TargetShift[from]
		ordered.copyOutput(1+to, s, 1+from)
	}
	return &ordered
}

// absorb adds other, moved to the shift of s.
func (s *Sums) absorb(e linalg.Engine, other *Sums) error {
	origin := Origin{ddvec.Floats(s.Shift), ddvec.Floats(s.TargetShift)}
	cross, outputs := other.CrossAbout(e, origin)
	if err := s.addOutputs(e, other.Classes, cross, outputs); err != nil {
		return err
	}
	if s.hasGram() {
		other.GramAbout(e, s.Gram, origin.Features, s.Schema.Rows > 0)
	}
	s.Schema.Rows += other.Schema.Rows
	s.Rounding = max(s.Rounding, other.Rounding)
	if other.Peaks != nil {
		if s.Peaks == nil {
			s.Peaks = make([]float64, len(other.Peaks))
		}
		floats.Add(s.Peaks, other.Peaks)
	}
	return nil
}

// addOutputs adds to Cross and Outputs. After the constant's, the rows are for
// the named classes or, if there are none, for the targets.
func (s *Sums) addOutputs(e linalg.Engine, classes []string, cross, outputs ddmat.Matrix) error {
	numbers, err := s.numberClasses(classes)
	if err != nil {
		return err
	}
	for from := range cross.Hi.Rows {
		to := from
		if from > 0 && classes != nil {
			to = 1 + numbers[from-1]
		}
		workers.Kernels(e).AddDD(s.Cross.Row(to), cross.Row(from))
		workers.Kernels(e).AddDD(s.Outputs.Row(to), outputs.Row(from))
	}
	return nil
}
