package features

import (
	"context"
	"errors"
	"slices"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/finite"
	"github.com/mnistridge/mnistridge/internal/stage"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/linalg/dd"
)

// The range of divisors whose squares stay well inside float64's.
const minDivisor, maxDivisor = 1e-150, 1e150

// A Scaling turns input j into (x − Mean[j] − MeanLow[j]) / Divisor[j]. Any of them
// may be nil. MeanLow is what rounding a mean to float64 left out, which is no small
// part of the spread when a column lies far from zero.
type Scaling struct{ Mean, MeanLow, Divisor []float64 }

// At returns what is taken from input j, in float64, and what it is then divided by.
func (s Scaling) At(j int) (mean, divisor float64) {
	centre, divisor := (*stage.Scaling)(&s).At(j)
	return centre.Hi, divisor
}

// Centre returns all that is taken from input j.
func (s Scaling) Centre(j int) dd.Float {
	centre, _ := (*stage.Scaling)(&s).At(j)
	return centre
}

// length returns the number of inputs that the scaling is for, or zero if it changes none.
func (s Scaling) length() int { return max(len(s.Mean), len(s.MeanLow), len(s.Divisor)) }

// equal compares two scalings, in which a nil part stands for zeros, or for divisors of 1.
func (s Scaling) equal(other Scaling) bool {
	if s.length() > 0 && other.length() > 0 && s.length() != other.length() {
		return false
	}
	for j := range max(s.length(), other.length()) {
		_, divisor := s.At(j)
		_, otherDivisor := other.At(j)
		if s.Centre(j) != other.Centre(j) || divisor != otherDivisor {
			return false
		}
	}
	return true
}

func (s Scaling) check(inputs int) error {
	for _, part := range [][]float64{s.Mean, s.MeanLow, s.Divisor} {
		if part != nil && len(part) != inputs {
			return errors.New("the scaling does not fit the inputs")
		}
	}
	if slices.ContainsFunc(s.Mean, finite.Not) || slices.ContainsFunc(s.MeanLow, finite.Not) {
		return errors.New("a mean of the scaling is not finite")
	}
	for _, divisor := range s.Divisor {
		if !(divisor >= minDivisor && divisor <= maxDivisor) {
			return errors.New(
				"a scale, or a column's standard deviation, is not between 1e-150 and 1e150; use other units")
		}
	}
	return nil
}

var scaleKind = kind{
	of: func(m Map) stage.Stage {
		if m.Scaling.length() == 0 {
			return nil
		}
		return &scale{stage.Scaling(m.Scaling)}
	},
	ask: func(m *Map, s Spec, schema datasets.Schema) error {
		if s.Divisor == 0 {
			return nil
		}
		if s.Standardize {
			return errors.New("inputs can be divided by a number or standardized, but not both")
		}
		m.Scaling = m.ofNumbers(Scaling{Divisor: slices.Repeat([]float64{s.Divisor}, schema.Features)})
		return nil
	},
	learn: func(ctx context.Context, e linalg.Engine, m *Map, s Spec, data datasets.Source) (err error) {
		if s.Standardize {
			var all Scaling
			all, err = standardization(ctx, e, data)
			m.Scaling = m.ofNumbers(all)
		}
		return err
	},
	check: func(m Map, inputs int) error { return m.Scaling.check(inputs) },
	store: func(m *Map, inputs int, archive stage.Archive) error {
		archive.Vector("scale_mean", &m.Scaling.Mean, inputs)
		archive.Vector("scale_mean_low", &m.Scaling.MeanLow, inputs)
		archive.Vector("scale_divisor", &m.Scaling.Divisor, inputs)
		return nil
	},
	unshare: func(m *Map) {
		m.Scaling.Mean = slices.Clone(m.Scaling.Mean)
		m.Scaling.MeanLow = slices.Clone(m.Scaling.MeanLow)
		m.Scaling.Divisor = slices.Clone(m.Scaling.Divisor)
	},
}

// scale is the stage of a [Scaling]. It copies no rows: the next stage scales them as it reads them,
// and if there is none, a solver folds the scaling into its sums and weights.
type scale struct{ scaling stage.Scaling }

func (s *scale) Size(inputs int) int { return inputs }

func (s *scale) Names(inputs []string) []string { return inputs }

func (s *scale) Traits() stage.Traits { return stage.Traits{Lazy: true, KeepsInputs: true} }

func (s *scale) Expand(_ linalg.Engine, in stage.Rows, _ *stage.Buffer) stage.Rows {
	return stage.Rows{X: in.X, Scaling: s.scaling}
}
