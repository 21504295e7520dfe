package solvers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/optimize"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/finite"
	"github.com/mnistridge/mnistridge/kernels"
	"github.com/mnistridge/mnistridge/linalg"
)

// DefaultSoftmaxLambda is the penalty of a [Softmax] that names none. It is
// scikit-learn's C = 1.
const DefaultSoftmaxLambda = 0.5

// Softmax is multinomial logistic regression. It minimizes Σ −log p + λ‖W‖², with
// a free intercept, by L-BFGS. If Eta is set, it runs plain gradient descent with
// no penalty instead. The rows are held in memory.
type Softmax struct {
	Setup
	Descent
	// Lambda is 1/(2C) for scikit-learn's C. Nil means [DefaultSoftmaxLambda].
	Lambda *float64
}

// Fit implements [Method].
func (s Softmax) Fit(ctx context.Context, data datasets.Source) (*Model, error) {
	lambda := *cmp.Or(s.Lambda, new(DefaultSoftmaxLambda))
	if s.Eta > 0 && s.Lambda != nil {
		return nil, errors.New("gradient descent has no penalty; give --eta or --lambda, not both")
	}
	t, err := s.prepareClassifier(ctx, SoftmaxName, data)
	if err = cmp.Or(s.check(), checkLambda(lambda), err); err != nil {
		return nil, err
	}
	o, err := newObjective(ctx, t, crossEntropy)
	if err != nil {
		return nil, err
	}
	if s.Eta > 0 {
		return s.descend(ctx, SoftmaxName, o)
	}
	return s.minimize(ctx, o, lambda)
}

func crossEntropy(backend *kernels.Backend, losses []float64, scores linalg.Dense, classes []int) {
	for i, class := range classes {
		row := scores.Row(i)
		_, top, _ := bestTwo(row)
		for k := range row {
			row[k] -= top
		}
		losses[i] = -row[class]
	}
	backend.Exp(scores.Data)
	for i, class := range classes {
		row := scores.Row(i)
		sum := floats.Sum(row)
		floats.Scale(1/sum, row)
		losses[i] += math.Log(sum)
		row[class]--
	}
}

// A watcher records each iteration of L-BFGS, and says when to stop.
type watcher struct {
	Descent
	summary   Summary
	tolerance float64
}

func (*watcher) Init(int) {}

// Converged stops once ten iterations have gained less than a share of the objective.
func (w *watcher) Converged(at *optimize.Location) optimize.Status {
	const window = 10
	w.record(&w.summary, at.F)
	switch n := w.summary.Iterations(); {
	case n >= window && w.summary.History[n-window]-at.F <= w.tolerance*at.F:
		return optimize.FunctionConvergence
	case n >= w.limit():
		w.summary.Capped = true
		return optimize.IterationLimit
	}
	return optimize.NotTerminated
}

func (s Softmax) minimize(ctx context.Context, o *objective, lambda float64) (*Model, error) {
	w, err := whiten(ctx, o, lambda)
	if err != nil {
		return nil, err
	}
	watch := &watcher{Descent: s.Descent, summary: Summary{Lambda: &lambda}, tolerance: 1e-4}
	if float64(o.rows.Len())*float64(len(o.raw.Data)) <= smallWork {
		watch.tolerance = 1e-13 // a small problem may as well be solved to the end
	}
	problem := optimize.Problem{
		Func:   func(z []float64) float64 { w.moveTo(z); return w.value },
		Grad:   func(gradient, z []float64) { w.moveTo(z); copy(gradient, w.gradient.Data) },
		Status: func() (optimize.Status, error) { return optimize.NotTerminated, ctx.Err() },
	}
	method := &optimize.LBFGS{Linesearcher: &optimize.MoreThuente{DecreaseFactor: 1e-4}, Store: 10, GradStopThreshold: 1e-9}
	result, err := optimize.Minimize(problem, make([]float64, len(o.raw.Data)), &optimize.Settings{Converger: watch}, method)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if result == nil || !finite.Is(result.F) {
		return nil, fmt.Errorf("softmax could not start: %w", err)
	}
	// A line search fails when rounding hides any further gain; anywhere else, that is an error.
	w.moveTo(result.X)
	if slope := floats.Norm(w.gradient.Data, 2); err != nil && slope*slope > 1e-6*(1+w.value) {
		return nil, fmt.Errorf("softmax did not converge (%w); use --scale standard or a larger --lambda", err)
	}
	if history := watch.summary.History; len(history) == 0 || history[len(history)-1] != w.value {
		watch.record(&watch.summary, w.value)
	}
	return o.model(SoftmaxName, w.at, watch.summary)
}
