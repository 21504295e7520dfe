package solvers

import (
	"fmt"

	"github.com/mnistridge/mnistridge/internal/finite"
	"github.com/mnistridge/mnistridge/internal/option"
	"github.com/mnistridge/mnistridge/solvers/internal/logistic"
)

// Defaults of a [Descent].
const (
	DefaultEpsilon       = logistic.DefaultEpsilon       // 10⁻³
	DefaultMaxIterations = logistic.DefaultMaxIterations // 10,000
)

// Descent is the settings of plain batch gradient descent, on the summed gradient.
type Descent struct {
	// Eta is the step: each update takes Eta times the gradient from the weights.
	Eta float64
	// Epsilon stops the descent once an update's Euclidean norm is below it.
	// Nil means [DefaultEpsilon].
	Epsilon *float64
	// MaxIterations caps the updates. Zero means [DefaultMaxIterations].
	MaxIterations int
	// Seed draws the first weights, uniform on (−0.01, 0.01), as NumPy's RandomState does.
	Seed uint32
	// Progress, if set, is called after each update. If softmax has to begin again by
	// another route, so does the count.
	Progress func(iterations int, objective float64)
}

func (d Descent) check() error {
	switch {
	case !(d.Eta >= 0 && finite.Is(d.Eta)):
		return fmt.Errorf("eta is %v, and must be a positive number", d.Eta)
	case d.Epsilon != nil && !(*d.Epsilon >= 0):
		return option.Mends(fmt.Errorf("epsilon is %v, and must be zero or more", *d.Epsilon), option.EpsilonInRange)
	case d.MaxIterations < 0:
		return fmt.Errorf("the limit on iterations is %d, and must be positive", d.MaxIterations)
	}
	return nil
}

// iteratedModel returns the model that an iterative method found.
func (s Setup) iteratedModel(method *Descriptor, r *logistic.Result) *Model {
	summary := Summary{
		Rows: r.Rows, Balanced: s.BalanceClasses, Objective: new(r.History[r.Iterations()]),
		History: r.History, Eta: r.Eta, Capped: r.Capped, Gap: r.Gap,
	}
	return &Model{method: method, core: r.Model, summary: summary}
}
