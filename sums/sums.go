package sums

import (
	"errors"
	"fmt"
	"slices"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/features"
	"github.com/mnistridge/mnistridge/internal/classname"
	"github.com/mnistridge/mnistridge/internal/ddmat"
	"github.com/mnistridge/mnistridge/internal/finite"
	"github.com/mnistridge/mnistridge/internal/indices"
	"github.com/mnistridge/mnistridge/internal/limits"
	"github.com/mnistridge/mnistridge/internal/option"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/linalg/dd"
)

// A Precision says how sums were formed. A larger one is better.
type Precision int

// The precisions. The zero value is DoubleDouble, since sums outlive their rows,
// and nobody knows yet how many digits their solve will need.
const (
	Float64 Precision = iota - 1
	DoubleDouble
	Exact
)

func (p Precision) String() string {
	return [...]string{"float64", "double-double", "exact"}[p-Float64]
}

// Sums are weighted sums over rows of x, the features less Shift, and y, the
// outputs. Output 0 is the constant 1. The others are a 0 or 1 for each class,
// or else each target less its TargetShift.
type Sums struct {
	Schema    datasets.Schema // of the inputs, with the number of rows summed
	Features  features.Map    // the rows went through its Expand
	Precision Precision
	Classes   []string // sorted; nil for targets
	// Rounding is the relative error of the coarsest type that the inputs were stored in,
	// or zero if that is as good as float64. It tells which columns are constant.
	Rounding float64

	// AsTyped means that the classes and levels are spelled as in their files, so that
	// parts agree. [Sums.Settle] joins those that look alike.
	AsTyped bool
	// ByValue means that a class which is a number may stand for any spelling of it, as in files of version 1.
	ByValue bool

	Shift, TargetShift []float64

	Gram    ddmat.Matrix // Σ w·xxᵀ, upper half; low words only for DoubleDouble
	Cross   ddmat.Matrix // Σ w·yxᵀ, a row for each output
	Outputs ddmat.Matrix // Σ w·y and Σ w·y², a row for each output
	// Peaks, if not nil, has the largest that each feature's sum of squares has been. That exceeds Gram's
	// if missing cells were once filled with a number far from the mean, and its rounding error remains.
	Peaks []float64

	recoded bool // the encoding is final
}

func newSums(schema datasets.Schema, m features.Map, precision Precision, gram bool) *Sums {
	size := m.Size()
	schema.Rows = 0
	if kinds := m.Encoding.Kinds(m.Inputs); kinds != nil {
		schema.Kinds = kinds
	}
	s := &Sums{
		Schema: schema, Features: m, Precision: precision,
		Shift: make([]float64, size), TargetShift: make([]float64, len(schema.Targets)),
	}
	s.resetOutputs(1 + len(schema.Targets))
	if gram {
		s.Gram = ddmat.New(size, size, precision == DoubleDouble)
	}
	return s
}

// Check returns an error if the fields do not fit together.
func (s *Sums) Check() error {
	if s == nil {
		return errors.New("there are no sums")
	}
	if err := s.Features.Check(); err != nil {
		return err
	}
	size, targets, classes := s.Features.Size(), len(s.Schema.Targets), len(s.Classes)
	outputs := 1 + targets + classes
	switch {
	case s.Precision < Float64 || s.Precision > Exact:
		return errors.New("the precision of the sums is unknown")
	case s.Schema.Features != s.Features.Inputs:
		return errors.New("the feature map of the sums does not fit their schema")
	case targets == 0 && classes == 0:
		return errors.New("the sums have neither classes nor targets")
	case targets > 0 && classes > 0:
		return errors.New("the sums have both classes and targets")
	case s.Peaks != nil && len(s.Peaks) != size || len(s.Shift) != size || len(s.TargetShift) != targets:
		return errors.New("the shifts of the sums do not fit their features and targets")
	case !hasShape(s.Gram, size, size, s.Precision == DoubleDouble):
		return errors.New("the Gram matrix of the sums does not fit their features and precision")
	case !hasShape(s.Cross, outputs, size, true):
		return errors.New("the cross sums do not fit the features and outputs")
	case !hasShape(s.Outputs, outputs, 2, true):
		return errors.New("the sums of the outputs do not fit the classes or targets")
	case s.Schema.Rows < 1 || !(s.Weight().Hi > 0):
		return errors.New("the sums have no rows, or none with a weight above zero")
	case !s.Features.Encoding.IsPlain() && s.Features.Encoding.Means == nil:
		return errors.New("the encoding of the sums lacks its means")
	case !(s.Rounding >= 0 && s.Rounding < 1):
		return errors.New("the rounding of the sums' inputs is not a share")
	}
	return nil
}

// hasShape reports whether m has the given size, and has low words if and only if precise is set.
func hasShape(m ddmat.Matrix, rows, cols int, precise bool) bool {
	fits := func(words linalg.Dense) bool { return words.Rows == rows && words.Cols == cols }
	if precise {
		return fits(m.Hi) && m.Precise() && fits(m.Lo)
	}
	return fits(m.Hi) && !m.Precise()
}

// copyTotals gives new sums the rows of others, which have the same features and precision.
func (s *Sums) copyTotals(from *Sums) {
	s.Schema.Rows = from.Schema.Rows
	s.Rounding = from.Rounding
	s.Classes = slices.Clone(from.Classes)
	copy(s.Shift, from.Shift)
	copy(s.TargetShift, from.TargetShift)
	s.resetOutputs(from.Outputs.Hi.Rows)
	s.Cross.CopyFrom(from.Cross, false)
	s.Outputs.CopyFrom(from.Outputs, false)
	if s.hasGram() {
		s.Gram.CopyFrom(from.Gram, false)
	}
}

// resetOutputs makes Cross and Outputs new zeros, for so many outputs.
func (s *Sums) resetOutputs(outputs int) {
	s.Cross = ddmat.New(outputs, len(s.Shift), true)
	s.Outputs = ddmat.New(outputs, 2, true)
}

// copyOutput sets one output's rows of Cross and Outputs to those of an output of other sums.
func (s *Sums) copyOutput(to int, other *Sums, from int) {
	s.Cross.Row(to).CopyFrom(other.Cross.Row(from))
	s.Outputs.Row(to).CopyFrom(other.Outputs.Row(from))
}

// Weight returns the total weight of the rows.
func (s *Sums) Weight() dd.Float { return s.Outputs.At(0, 0) }

// Mean returns the mean of the features: over all rows for output 0, and over
// one class's rows for its output.
func (s *Sums) Mean(output int) []dd.Float {
	mean, weight := make([]dd.Float, len(s.Shift)), s.Outputs.At(output, 0)
	for j, shift := range s.Shift {
		mean[j] = s.Cross.At(output, j).Div(weight).Add(dd.Of(shift))
	}
	return mean
}

// Variances returns those of the features and of any targets. Rounding may leave one a little below zero.
func (s *Sums) Variances() (ofFeatures, ofTargets []float64) {
	variance := func(sum, squares dd.Float) float64 {
		mean := sum.Div(s.Weight())
		return squares.Div(s.Weight()).Sub(mean.Mul(mean)).Hi
	}
	ofFeatures = make([]float64, len(s.Shift))
	for j := range ofFeatures {
		ofFeatures[j] = variance(s.Cross.At(0, j), s.Gram.At(j, j))
	}
	for k := range s.TargetShift {
		ofTargets = append(ofTargets, variance(s.Outputs.At(1+k, 0), s.Outputs.At(1+k, 1)))
	}
	return ofFeatures, ofTargets
}

// Standardization returns the scaling that standardizes the features, but for a table's zeros and ones.
func (s *Sums) Standardization() features.Scaling {
	variances, _ := s.Variances()
	return s.Features.Standardized(features.Standard(s.Mean(0), variances, s.Rounding)).Scaling
}

// overflowed returns the first feature whose sums are not finite, or −1.
func (s *Sums) overflowed() int {
	for j := range s.Shift {
		if finite.Not(s.Cross.Hi.At(0, j)) || s.hasGram() && !(s.Gram.Hi.At(j, j) < maxSum) {
			return j
		}
	}
	return -1
}

// maxSum leaves room to centre and merge sums without overflow.
const maxSum = 1e300

func (s *Sums) hasGram() bool { return s.Gram.Hi.Data != nil }

// numberClasses returns the number of each named class, and first adds rows of zeros
// for those that are new.
func (s *Sums) numberClasses(classes []string) ([]int, error) {
	var added []string
	for i, number := range indices.Of(classes, s.Classes) {
		if number < 0 {
			added = append(added, classes[i])
		}
	}
	slices.Sort(added)
	added = slices.Compact(added) // spellings may have been joined
	if added != nil {
		if len(s.Classes)+len(added) > limits.MaxClasses {
			return nil, limits.ErrTooManyClasses
		}
		old := *s
		s.Classes = append(added, s.Classes...)
		classname.Sort(s.Classes)
		s.resetOutputs(1 + len(s.Classes))
		s.copyOutput(0, &old, 0)
		for from, to := range indices.Of(old.Classes, s.Classes) {
			s.copyOutput(1+to, &old, 1+from)
		}
	}
	return indices.Of(classes, s.Classes), nil
}

// CheckPrecision returns an error if the sums are coarser than is needed.
func (s *Sums) CheckPrecision(needed Precision) error {
	if s.Precision >= needed {
		return nil
	}
	err := fmt.Errorf("the float64 sums in %s are too coarse for this", s.Schema.Name)
	return option.Mends(err, option.PreciseSums)
}
