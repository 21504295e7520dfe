package solvers

import (
	"context"
	"fmt"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/optimize"

	"github.com/mnistridge/mnistridge/internal/finite"
	"github.com/mnistridge/mnistridge/linalg"
)

// A watcher records each iteration of L-BFGS, and says when to stop.
type watcher struct {
	Descent
	problem    *whitened
	summary    Summary
	restarting bool // L-BFGS was stopped to be whitened again, at a point that is already recorded
}

func (*watcher) Init(int) {}

// Converged stops once a few iterations have gained less than a share of the objective.
func (w *watcher) Converged(at *optimize.Location) optimize.Status {
	if w.restarting {
		w.restarting = false
		return optimize.NotTerminated
	}
	w.record(&w.summary, at.F)
	n, window, share := w.summary.Iterations(), 5, 1e-4
	if float64(n)*float64(w.problem.rows.Len())*float64(len(at.X)) <= 50*smallWork {
		window, share = 2, 1e-12 // while it costs next to nothing, solve to the end
	} else if n < 25 {
		share = 1e-6 // a quick descent needs few more steps for that
	}
	switch {
	case n >= window && w.summary.History[n-window]-at.F <= share*at.F:
		return optimize.FunctionConvergence
	case n >= w.limit():
		w.summary.Capped = true
		return optimize.IterationLimit
	case w.problem.outgrown(at.F):
		w.restarting = true
		return optimize.Success
	}
	return optimize.NotTerminated
}

// minimize returns the point at which the penalized objective is least.
func (d Descent) minimize(ctx context.Context, o *objective, lambda float64) (at linalg.Dense, summary Summary, err error) {
	w, err := newWhitened(ctx, o, lambda)
	if err != nil {
		return at, summary, err
	}
	watch := &watcher{Descent: d, problem: w, summary: Summary{Lambda: &lambda}}
	for err = watch.search(ctx); err == nil && watch.restarting; {
		err = watch.search(ctx)
	}
	if history := watch.summary.History; err == nil && (len(history) == 0 || history[len(history)-1] != w.value) {
		watch.record(&watch.summary, w.value)
	}
	return w.at, watch.summary, err
}

// search whitens the problem where it stands, and runs L-BFGS from there.
func (w *watcher) search(ctx context.Context) error {
	p := w.problem
	if err := p.whiten(); err != nil {
		return err
	}
	problem := optimize.Problem{
		Func:   func(z []float64) float64 { p.moveTo(z); return p.value },
		Grad:   func(gradient, z []float64) { p.moveTo(z); copy(gradient, p.gradient.Data) },
		Status: func() (optimize.Status, error) { return optimize.NotTerminated, ctx.Err() },
	}
	method := &optimize.LBFGS{Linesearcher: &optimize.MoreThuente{DecreaseFactor: 1e-4}, Store: 10, GradStopThreshold: 1e-9 * p.unit}
	result, err := optimize.Minimize(problem, make([]float64, len(p.at.Data)), &optimize.Settings{Converger: w}, method)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if result == nil || !finite.Is(result.F) {
		return fmt.Errorf("softmax could not start: %w", err)
	}
	w.restarting = result.Status == optimize.Success
	// A line search fails when rounding hides any further gain; anywhere else, that is an error.
	p.moveTo(result.X)
	if slope := floats.Norm(p.gradient.Data, 2) / p.unit; err != nil && slope*slope > 1e-6*(1+p.value) {
		return fmt.Errorf("softmax did not converge (%w); use --scale standard or a larger --lambda", err)
	}
	return nil
}
