package logistic

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/mnistridge/mnistridge/internal/workers"
	"github.com/mnistridge/mnistridge/linalg"
)

// lbfgs is limited-memory BFGS, with a [preconditioner] M as its first guess at the Hessian.
// It runs in rounds, each as long as all before it, and renews M from the rows between them.
type lbfgs struct {
	*minimization
	preconditioner *preconditioner
	subspace       subspace // of the duality gap

	value          float64
	gradient       linalg.Dense
	preconditioned []float64 // M⁻¹ times the gradient
	pairs          []curvaturePair
	passes         int // over the rows

	estimates     []float64 // of the gap, after each step
	leastEstimate float64
	recheckBelow  float64 // the estimate at which the gap is next worth bounding
}

const (
	maxPairs   = 10 // the memory of L-BFGS
	firstRound = 6  // iterations
)

// runLBFGS reports whether it finished. If not, Newton's method can and should go on.
func (m *minimization) runLBFGS(ctx context.Context) (finished bool, err error) {
	if !m.affordsNewton() { // Newton's method needs no help with outliers
		m.outliers = m.findOutliers()
		m.setOrigin(m.origin, m.shifted || m.outliers.pulledIn())
	}
	l := &lbfgs{minimization: m, gradient: m.newPoint()}
	if m.lambda > 0 {
		l.subspace = m.newSubspace()
	}
	l.preconditioner, err = firstPreconditioner(ctx, m.objective, m.lambda)
	if err != nil {
		return false, err
	}
	l.restart()
	m.record(l.value)
	for m.outliers.pulledIn() && !m.summary.Capped {
		if err := l.runStage(ctx); err != nil {
			return false, err
		}
	}
	if m.summary.Capped {
		return true, nil
	}
	return l.runRounds(ctx)
}

// restart begins on a new objective, from the latest point.
func (l *lbfgs) restart() {
	l.value = l.evaluate(l.gradient, l.at.Hi)
	l.preconditioned = l.preconditioner.solve(l.gradient)
	l.pairs = nil
	l.estimates = nil
	l.leastEstimate = math.Inf(1)
	l.recheckBelow = math.Inf(1)
}

// runStage minimizes with the outliers where they are, and then lets them further out. M is
// renewed before that, while the walls that hold the weights still have their curvature.
func (l *lbfgs) runStage(ctx context.Context) error {
	const widening = 10
	if _, err := l.runRounds(ctx); err != nil {
		return err
	}
	if l.summary.Iterations() >= l.descent.limit() {
		l.summary.Capped = true
		// The objective that is reported must be that of the true rows.
		l.outliers.reach = math.Inf(1)
		l.summary.History[l.summary.Iterations()] = l.evaluate(l.gradient, l.at.Hi)
		return nil
	}
	_, err := l.preconditioner.renew(ctx, l.at.Hi, effort{passes: float64(l.passes), toSave: math.Inf(1)})
	if err != nil {
		return err
	}
	l.outliers.reach *= widening
	l.restart()
	return nil
}

// runRounds minimizes the objective as it stands. Its results are those of [minimization.runLBFGS].
func (l *lbfgs) runRounds(ctx context.Context) (finished bool, err error) {
	first := l.summary.Iterations()
	wasStuck := false
	for {
		startValue, startEstimate := l.value, l.leastEstimate
		steps := max(l.summary.Iterations()-first, firstRound)
		if finished, err := l.runRound(ctx, steps); finished || err != nil {
			return finished, err
		}
		valueFell := l.value < startValue*(1-valueRounding)
		estimateHalved := l.leastEstimate < startEstimate/2
		stuck := !valueFell && !estimateHalved
		switch {
		case l.affordsNewton() && (stuck || l.newtonIsDue()):
			return false, nil
		case stuck && l.share < gapShare: // settle for the gap that is promised
			l.share = gapShare
			l.recheckBelow = math.Inf(1)
		case stuck && wasStuck:
			return false, ErrNotConverged
		}
		if err := l.renewPreconditioner(ctx, stuck); err != nil {
			return false, err
		}
		wasStuck = stuck
	}
}

// renewPreconditioner starts afresh with a new M, if that can save more passes than it costs.
func (l *lbfgs) renewPreconditioner(ctx context.Context, stuck bool) error {
	passes := float64(l.passes)
	// A long run is likely to last as long again, and a new M to save half of what is to come.
	toGo := max(l.passesToGo(), passes-2*firstRound)
	effort := effort{passes: passes, toSave: toGo / 2, everyRow: stuck}
	if renewed, err := l.preconditioner.renew(ctx, l.at.Hi, effort); !renewed || err != nil {
		return err
	}
	l.preconditioned = l.preconditioner.solve(l.gradient)

	// The latest pairs still say how to scale M, and where it errs.
	const keptPairs = 2
	l.pairs = l.pairs[max(len(l.pairs)-keptPairs, 0):]
	if stuck {
		l.pairs = nil
	}
	for i, pair := range l.pairs {
		l.pairs[i].preconditioned = l.preconditioner.solve(l.point(pair.change))
	}
	return nil
}

// runRound takes up to so many steps under one preconditioner, and reports whether that is the end.
func (l *lbfgs) runRound(ctx context.Context, steps int) (finished bool, err error) {
	for range steps {
		moved := l.step()
		if moved && l.lambda == 0 {
			l.sharpen()
		}
		if err := ctx.Err(); err != nil {
			return false, err
		}
		atLimit := moved && l.record(l.value)
		if converged, err := l.converged(); converged || err != nil {
			return converged, err
		}
		if atLimit {
			l.summary.Capped = true
			return true, nil
		}
		handsOver := l.affordsNewton() && l.newtonIsDue()
		if !moved || handsOver {
			break
		}
	}
	return false, nil
}

// sharpen doubles weights that separate the classes, until an objective with no penalty is zero.
// They separate them once the objective is well below any one row's cost at even odds.
func (l *lbfgs) sharpen() {
	lightest := 1.0
	if l.rows.Weights != nil {
		lightest = floats.Min(l.rows.Weights)
	}
	separated := lightest * math.Ln2 / 2
	for l.value < separated && l.value > l.allowedGap() && !workers.Of(l.Engine).Cancelled() {
		floats.Scale(2, l.at.Hi.Data)
		l.restart()
	}
}

// evaluate returns the penalized objective at a point, and sets its gradient.
func (l *lbfgs) evaluate(gradient, at linalg.Dense) float64 {
	l.passes++
	return l.objective.evaluate(gradient, at, l.loss) + addPenalty(gradient, at, l.lambda)
}
