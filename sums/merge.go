package sums

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/mnistridge/mnistridge/linalg"
)

// maxExactRows is how many rows of bytes have sums that float64 holds exactly.
const maxExactRows = 1 << 53 / (255 * 255)

// Merge returns the sums of all the parts' rows, with the weakest of their
// precisions. The parts, which it does not change, must have the same columns
// and feature map. Exact sums merge to the same bits in any order.
func Merge(e linalg.Engine, parts ...*Sums) (*Sums, error) {
	if len(parts) == 0 {
		return nil, errors.New("there are no sums to merge")
	}
	first, rows := parts[0], int64(0)
	precision, anchor := Exact, first
	for _, part := range parts {
		if err := first.Schema.Match(part.Schema); err != nil {
			return nil, err
		}
		if part.hasGram() != first.hasGram() {
			return nil, errors.New("sums with a Gram matrix cannot be merged with sums that have none")
		}
		if !first.Features.Equal(part.Features) {
			return nil, OtherFeatures(part, first.Schema.Name)
		}
		// The shift is that of the heaviest part that has one.
		if part.Precision != Exact && (anchor.Precision == Exact || part.Weight().Hi > anchor.Weight().Hi) {
			anchor = part
		}
		precision, rows = min(precision, part.Precision), rows+int64(part.Schema.Rows)
	}
	if precision == Exact && rows > maxExactRows {
		precision = DoubleDouble
	}

	total := newSums(first.Schema, first.Features, precision, first.hasGram())
	total.Shift, total.TargetShift = slices.Clone(anchor.Shift), slices.Clone(anchor.TargetShift)
	for _, part := range parts {
		if err := total.absorb(e, part); err != nil {
			return nil, err
		}
	}
	if e.Cancelled() {
		return nil, context.Canceled
	}
	return total, nil
}

// OtherFeatures returns the error for sums whose feature map is not the one wanted.
func OtherFeatures(s *Sums, wanted string) error {
	return fmt.Errorf("%s was summed with another --scale or --order than %s; make the sums again", s.Schema.Name, wanted)
}

// absorb adds other, moved to the shift of s.
func (s *Sums) absorb(e linalg.Engine, other *Sums) error {
	origin := Origin{Point(s.Shift), Point(s.TargetShift)}
	cross, outputs := other.CrossAbout(e, origin)
	if err := s.addOutputs(e, other.Classes, cross, outputs); err != nil {
		return err
	}
	if s.hasGram() {
		other.GramAbout(e, s.Gram, origin.Features, s.Schema.Rows > 0)
	}
	s.Schema.Rows += other.Schema.Rows
	s.Rounding = max(s.Rounding, other.Rounding)
	return nil
}

// addOutputs adds to Cross and Outputs. After the constant's, the rows are for
// the named classes or, if there are none, for the targets.
func (s *Sums) addOutputs(e linalg.Engine, classes []string, cross, outputs linalg.DD) error {
	numbers, err := s.numberClasses(classes)
	if err != nil {
		return err
	}
	for from := range cross.Hi.Rows {
		to := from
		if from > 0 && classes != nil {
			to = 1 + numbers[from-1]
		}
		e.Kernels().AddPairs(s.Cross.Row(to), cross.Row(from))
		e.Kernels().AddPairs(s.Outputs.Row(to), outputs.Row(from))
	}
	return nil
}
