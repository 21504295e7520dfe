package solvers

import (
	"context"
	"errors"
	"fmt"

	"gonum.org/v1/gonum/optimize"

	"github.com/mnistridge/mnistridge/internal/finite"
	"github.com/mnistridge/mnistridge/linalg"
)

// A minimizer runs L-BFGS in rounds, each in a metric of its own.
type minimizer struct {
	Descent
	problem *whitened
	summary Summary
	small   bool // it may as well be solved until rounding stops it
	// With outliers that is needed: the objective can stand still for a while, far
	// from its minimum. The metric goes stale, too, as they come to be fitted.
	skewed bool

	steps       int // in this round, or −1 before its start
	evaluations int // since the last step
	ending      ending
}

// An ending is why a round ended.
type ending int

const (
	settled  ending = iota
	stuck           // a line search failed
	outgrown        // see [whitened.outgrown]
	stale           // the rows should be weighed again
	capped
)

// minimize returns the point at which the penalized objective is least.
func (d Descent) minimize(ctx context.Context, o *objective, lambda float64) (linalg.Dense, Summary, error) {
	p, err := newWhitened(ctx, o, lambda)
	if err != nil {
		return linalg.Dense{}, Summary{}, err
	}
	m := &minimizer{
		Descent: d, problem: p, summary: Summary{Lambda: &lambda},
		small: float64(o.rows.Len())*float64(len(o.raw.Data)) <= smallWork/4, skewed: p.metric.skewed(p.block.X),
	}
	for done, reweighed, checked := false, false, 2*p.value; !done && err == nil; {
		err = m.round(ctx)
		doubtful := m.skewed || m.ending == stuck && p.promise() > 1e-6*p.value
		switch {
		case err != nil || m.ending == outgrown:
		case m.ending == capped:
			done, m.summary.Capped = true, true
		case m.ending == stuck && reweighed: // on an outlier, which only the plain metric sees
			reweighed, err = false, p.measure(ctx, p.block)
		case m.ending == stale || doubtful && checked-p.value > 1e-9*checked:
			reweighed, checked, err = true, p.value, p.reweigh(ctx)
		case m.ending == stuck && !(min(p.promise()*p.meanLoss, p.value) <= 1e-6*(1+p.value)): // rounding is no excuse
			err = errors.New("softmax did not converge; use --scale standard or a larger --lambda")
		default:
			done = true
		}
	}
	if history := m.summary.History; len(history) == 0 {
		m.record(&m.summary, p.value)
	} else {
		history[len(history)-1] = p.value // L-BFGS does not report a step that leaves no gradient
	}
	return p.at, m.summary, err
}

// round runs L-BFGS from the latest point.
func (m *minimizer) round(ctx context.Context) error {
	p := m.problem
	if err := p.restart(); err != nil {
		return err
	}
	m.steps, m.evaluations, m.ending = -1, 0, settled
	problem := optimize.Problem{
		Func: func(z []float64) float64 { m.evaluations++; p.moveTo(z); return p.value },
		Grad: func(gradient, z []float64) { p.moveTo(z); copy(gradient, p.gradient.Data) },
		Status: func() (optimize.Status, error) {
			if m.evaluations > 60 { // the line search has no limit of its own, and rounding can trap it
				return optimize.Failure, optimize.ErrLinesearcherFailure
			}
			return optimize.NotTerminated, ctx.Err()
		},
	}
	method := &optimize.LBFGS{Linesearcher: &optimize.MoreThuente{DecreaseFactor: 1e-4}, Store: 10, GradStopThreshold: 1e-9 * p.unit}
	result, err := optimize.Minimize(problem, make([]float64, len(p.at.Data)), &optimize.Settings{Converger: m}, method)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if result == nil || !finite.Is(result.F) {
		return fmt.Errorf("softmax could not start: %w", err)
	}
	if p.moveTo(result.X); err != nil {
		m.ending = stuck
	}
	return nil
}

func (*minimizer) Init(int) {}

// Converged ends a round once its last few steps have gained less than a share of
// the objective.
func (m *minimizer) Converged(at *optimize.Location) optimize.Status {
	if m.steps, m.evaluations = m.steps+1, 0; m.steps > 0 || m.summary.History == nil {
		m.record(&m.summary, at.F)
	}
	n, window, share := m.summary.Iterations(), 5, 1e-4
	if m.small || m.skewed {
		window, share = 10, 1e-13
	} else if n < 25 {
		share = 1e-6 // a quick descent needs few more steps for that
	}
	switch {
	case m.steps >= window && m.summary.History[n-window]-at.F <= share*at.F:
		m.ending = settled
	case n >= m.limit():
		m.ending = capped
	case m.problem.outgrown(at.F):
		m.ending = outgrown
	case m.skewed && m.steps >= 100:
		m.ending = stale
	default:
		return optimize.NotTerminated
	}
	return optimize.Success
}
