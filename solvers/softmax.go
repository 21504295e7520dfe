package solvers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/optimize"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/features"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/sums"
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

func crossEntropy(scores []float64, class int) float64 {
	own := scores[class]
	value := softmax(scores) - own
	scores[class]--
	return value
}

// A whitened problem is the penalized objective in the variables Z = W·Uᵀ, where
// UᵀU stands in for each class's Hessian. L-BFGS then has little left to learn.
type whitened struct {
	*objective
	lambda       float64
	u            linalg.Triangular
	at, gradient linalg.Dense
	value        float64
	latest       []float64 // the Z that value and gradient belong to
}

// whiten moves the origin to the mean, and factors curvature·XᵀX + 2λI.
func whiten(ctx context.Context, o *objective, lambda float64) (*whitened, error) {
	size, e := len(o.origin), o.Engine
	if err := o.CheckMemory(bytesPerElement*float64(size)*float64(size), fmt.Sprintf("softmax on %d features", size)); err != nil {
		return nil, err
	}
	s, err := sums.Of(ctx, datasets.InMemory(o.rows.schema, o.rows.Block), sums.Options{Engine: e})
	if err != nil {
		return nil, err
	}
	spread := s.Standardization()
	o.origin = spread.Mean
	for j, mean := range o.origin {
		o.shifted = o.shifted || math.Abs(mean) > 1e4*spread.Divisor[j]
	}
	if o.shifted {
		o.rows.X = o.rows.X.Shifted(o.origin)
	}

	// p(1 − p) is at most 1/K on average, and far less near a good fit.
	curvature := 0.03 / float64(o.rows.outputs())
	hessian := linalg.NewDD(size+1, size+1, false)
	s.GramAbout(e, hessian.Slice(0, size, 0, size), s.Mean(0), false)
	regularize(hessian.Hi.Slice(0, size, 0, size), 1/curvature, features.Scaling{Divisor: o.divisors}, 0)
	hessian.Hi.Row(size)[size] = curvature * s.Weight().Hi
	for j := range size {
		diagonal := &hessian.Hi.Row(j)[j]
		*diagonal = cmp.Or(*diagonal*(1+1e-9)+2*lambda, 1) // definite, even with no penalty
	}
	u, err := e.Cholesky(hessian.Hi, linalg.Upper)
	n := len(o.raw.Data)
	return &whitened{objective: o, lambda: lambda, u: u, at: o.point(make([]float64, n)), gradient: o.point(make([]float64, n))}, err
}

// moveTo evaluates the problem at z, unless it is there already.
func (w *whitened) moveTo(z []float64) {
	if slices.Equal(z, w.latest) {
		return
	}
	w.latest = append(w.latest[:0], z...)
	copy(w.at.Data, z)
	w.Engine.SolveRight(w.at, w.u.T())
	w.value = w.evaluate(w.gradient, w.at)
	for k := range w.at.Rows {
		weights := w.at.Row(k)[:len(w.origin)]
		w.value += w.lambda * floats.Dot(weights, weights)
		floats.AddScaled(w.gradient.Row(k)[:len(weights)], 2*w.lambda, weights)
	}
	w.Engine.SolveRight(w.gradient, w.u)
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
	if result == nil || !finite(result.F) {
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
