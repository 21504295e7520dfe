package solvers

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"gonum.org/v1/gonum/floats"

	"github.com/mnistridge/mnistridge/internal/ddmat"
	"github.com/mnistridge/mnistridge/internal/finite"
	"github.com/mnistridge/mnistridge/internal/legacyrand"
)

// Defaults of a [Descent].
const (
	DefaultEpsilon       = 1e-3
	DefaultMaxIterations = 10_000
)

// ErrDiverged means that the weights grew past float64's range.
var ErrDiverged = errors.New("gradient descent diverged")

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
		return fmt.Errorf("--eta is %v, and must be a positive number", d.Eta)
	case d.Epsilon != nil && !(*d.Epsilon >= 0):
		return fmt.Errorf("--epsilon is %v, and must be zero or more", *d.Epsilon)
	case d.MaxIterations < 0:
		return fmt.Errorf("--max-iter is %d, and must be positive", d.MaxIterations)
	}
	return nil
}

func (d Descent) limit() int { return cmp.Or(d.MaxIterations, DefaultMaxIterations) }

// record adds an iteration's objective to the history.
func (d Descent) record(summary *Summary, value float64) {
	if summary.History = append(summary.History, value); d.Progress != nil {
		d.Progress(summary.Iterations(), value)
	}
}

func (d Descent) descend(ctx context.Context, method string, o *objective) (*Model, error) {
	at, gradient := o.newPoint(), o.newPoint()
	if !o.rows.X.IsBytes() && !finite.Is(o.trace()) {
		return nil, o.errOverflow()
	}
	random, epsilon := legacyrand.New(d.Seed), *cmp.Or(d.Epsilon, new(DefaultEpsilon))
	for j := range at.Cols {
		for k := range at.Rows {
			at.Row(k)[j] = -0.01 + float64(0.02*random.Uniform())
		}
	}
	summary := Summary{Eta: d.Eta}
	for converged := false; ; {
		value := o.evaluate(gradient, at, o.loss)
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if !finite.Is(value) || floats.HasNaN(gradient.Data) {
			return nil, fmt.Errorf("%w with --eta %v; use a smaller one, or --scale standard", ErrDiverged, d.Eta)
		}
		d.record(&summary, value)
		if converged || summary.Iterations() == d.limit() {
			summary.Capped = !converged
			return o.model(method, ddmat.Matrix{Hi: at}, summary)
		}
		floats.AddScaled(at.Data, -d.Eta, gradient.Data)
		converged = d.Eta*floats.Norm(gradient.Data, 2) < epsilon
	}
}
