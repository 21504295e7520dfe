package logistic

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"gonum.org/v1/gonum/floats"

	"github.com/mnistridge/mnistridge/internal/ddmat"
	"github.com/mnistridge/mnistridge/internal/finite"
	"github.com/mnistridge/mnistridge/internal/legacyrand"
	"github.com/mnistridge/mnistridge/internal/option"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/solvers/internal/scoring"
)

// Defaults of a [Descent].
const (
	DefaultEpsilon       = 1e-3
	DefaultMaxIterations = 10_000
)

// ErrDiverged means that the weights grew past float64's range.
var ErrDiverged = errors.New("gradient descent diverged")

// Descent is solvers.Descent, which converts to it.
type Descent struct {
	Eta           float64
	Epsilon       *float64
	MaxIterations int
	Seed          uint32
	Progress      func(iterations int, objective float64)
}

// A Result is a model, and how the iterations that found it went.
type Result struct {
	Model   *scoring.Model
	Rows    int
	History []float64 // the objective at the start, and after each iteration
	Eta     float64   // the step, if that was by gradient descent
	Capped  bool      // the iterations stopped at their limit
	Gap     *float64  // a bound on the objective's distance from its minimum
	Precise bool      // double-double was needed
}

// Iterations returns how many times the weights were updated.
func (s *Result) Iterations() int { return len(s.History) - 1 }

func (d Descent) limit() int { return cmp.Or(d.MaxIterations, DefaultMaxIterations) }

// record adds an iteration's objective to the history.
func (d Descent) record(summary *Result, value float64) {
	summary.History = append(summary.History, value)
	if d.Progress != nil {
		d.Progress(summary.Iterations(), value)
	}
}

// descend is gradient descent with a fixed step η, until η‖g‖ < ε.
func (d Descent) descend(ctx context.Context, kind *scoring.Kind, o *objective) (*Result, error) {
	if !o.rows.X.IsBytes() && !finite.Is(o.trace()) {
		return nil, o.errOverflow()
	}
	epsilon := *cmp.Or(d.Epsilon, new(DefaultEpsilon))
	at, gradient := o.randomPoint(d.Seed), o.newPoint()
	summary := Result{Eta: d.Eta}
	converged := false
	for {
		value := o.evaluate(gradient, at, o.loss)
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if !finite.Is(value) || floats.HasNaN(gradient.Data) {
			err := fmt.Errorf("%w with the step %v", ErrDiverged, d.Eta)
			return nil, option.Mends(err, option.SmallerEta, option.Standardize)
		}
		d.record(&summary, value)
		if converged || summary.Iterations() == d.limit() {
			summary.Capped = !converged
			return o.model(kind, ddmat.Matrix{Hi: at}, summary)
		}
		floats.AddScaled(at.Data, -d.Eta, gradient.Data)
		converged = d.Eta*floats.Norm(gradient.Data, 2) < epsilon
	}
}

// randomPoint returns a point that is uniform on a small interval about zero.
func (o *objective) randomPoint(seed uint32) linalg.Dense {
	const radius = 0.01
	random := legacyrand.New(seed)
	at := o.newPoint()
	for j := range at.Cols {
		for k := range at.Rows {
			// The conversion rounds the product, so that no CPU fuses it with the sum.
			at.Row(k)[j] = -radius + float64(2*radius*random.Uniform())
		}
	}
	return at
}
