package solvers

import (
	"slices"

	"github.com/mnistridge/mnistridge/metrics"
	"github.com/mnistridge/mnistridge/sums"
)

// A Summary says how a model was fitted. Fields that do not apply are zero, and
// all of them are for a model that was built from its parameters.
type Summary struct {
	Rows      int
	Form      Form
	Intercept Intercept
	Precision string // "float64" or "double-double"
	// Rung is how ridge got its six digits: "float32, refined", "float64", "float64, refined" or "double-double".
	Rung      string
	Lambda    *float64
	Objective *float64 // what the method minimized; nil if it is lost in rounding

	// Train is the score on the training rows, if the fit had their features at
	// hand and they would be costly to form again.
	Train *metrics.Score

	Dropped      int      // features that LDA left out, as constant or dependent
	DroppedNames []string // as [features.Map.Names] has them

	// History is the objective at the start, and after each iteration.
	History []float64
	Eta     float64 // the step, if that was by gradient descent
	Capped  bool    // the iterations stopped at their limit
	// Gap bounds how far softmax's objective is above its minimum. It is nil if the iterations
	// were capped, or if there is no penalty and the weights are too many for Newton's method.
	Gap *float64
}

// Iterations returns how many times an iterative method updated its weights.
func (s Summary) Iterations() int { return max(len(s.History)-1, 0) }

// Summary returns how the model was fitted.
func (m *Model) Summary() Summary {
	s := m.summary
	s.History, s.DroppedNames = slices.Clone(s.History), slices.Clone(s.DroppedNames)
	s.Lambda, s.Objective, s.Gap = copyOf(s.Lambda), copyOf(s.Objective), copyOf(s.Gap)
	return s
}

func copyOf(x *float64) *float64 {
	if x == nil {
		return nil
	}
	return new(*x)
}

// precisionName returns what a [Summary] calls the arithmetic that was needed.
func precisionName(precise bool) string {
	if precise {
		return sums.DoubleDouble.String()
	}
	return sums.Float64.String()
}
