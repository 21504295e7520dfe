package logistic

import (
	"context"
	"math"
	"slices"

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

// A curvaturePair is a step s, and the change y in the gradient over it.
type curvaturePair struct {
	step, change   []float64
	preconditioned []float64 // M⁻¹y
	product        float64   // sᵀy
}

const (
	maxPairs   = 10
	firstRound = 6 // iterations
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
	if l.preconditioner, err = firstPreconditioner(ctx, m.objective, m.lambda); err != nil {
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
	l.preconditioned, l.pairs = l.preconditioner.solve(l.gradient), nil
	l.estimates, l.leastEstimate, l.recheckBelow = nil, math.Inf(1), math.Inf(1)
}

// runStage minimizes with the outliers where they are, and then lets them further out. M is
// renewed before that, while the walls that hold the weights still have their curvature.
func (l *lbfgs) runStage(ctx context.Context) error {
	const widening = 10
	if _, err := l.runRounds(ctx); err != nil {
		return err
	}
	if l.summary.Iterations() >= l.descent.limit() {
		l.summary.Capped, l.outliers.reach = true, math.Inf(1)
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
	m, first := l.minimization, l.summary.Iterations()
	for wasStuck := false; ; {
		startValue, startEstimate := l.value, l.leastEstimate
		if finished, err := l.runRound(ctx, max(m.summary.Iterations()-first, firstRound)); finished || err != nil {
			return finished, err
		}
		stuck := !(l.value < startValue*(1-1e-13) || l.leastEstimate < startEstimate/2)
		switch {
		case m.affordsNewton() && (stuck || l.newtonIsDue()):
			return false, nil
		case stuck && m.share < gapShare:
			m.share, l.recheckBelow = gapShare, math.Inf(1)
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
	effort := effort{passes: passes, toSave: max(l.passesToGo(), passes-2*firstRound) / 2, everyRow: stuck}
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

// passesToGo guesses how many more passes it will take, from the rate of the last few.
func (l *lbfgs) passesToGo() float64 {
	const span = 3
	n := len(l.estimates)
	if l.lambda == 0 || n <= span {
		return math.Inf(1)
	}
	rate := math.Log(l.estimates[n-1-span]/l.estimates[n-1]) / span
	return max(math.Log(l.estimates[n-1]/l.allowedGap()), 1) / max(rate, 0)
}

func (l *lbfgs) allowedGap() float64 { return l.share*l.value + negligibleLoss*l.totalWeight() }

// newtonIsDue reports whether L-BFGS has cost as much as a step or two of Newton's method
// would, and is still not done.
func (l *lbfgs) newtonIsDue() bool {
	return l.passes > 4*firstRound && float64(l.passes)*l.passCost() > 2*l.newtonCost()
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
		if !moved || l.affordsNewton() && l.newtonIsDue() {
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
	for l.value < lightest*math.Ln2/2 && l.value > l.allowedGap() && !workers.Of(l.Engine).Cancelled() {
		floats.Scale(2, l.at.Hi.Data)
		l.restart()
	}
}

// converged reports whether the objective is close enough to its minimum. The bound costs two
// passes, so it waits until a free estimate says that it will hold.
func (l *lbfgs) converged() (bool, error) {
	allowed := l.allowedGap()
	if l.outliers.pulledIn() { // a stage need only come near its minimum
		foreseen := floats.Dot(l.gradient.Data, l.preconditioned)
		l.leastEstimate = min(l.leastEstimate, foreseen)
		return foreseen <= allowed, nil
	}
	if l.value <= allowed {
		l.summary.Gap = new(l.value) // the minimum is not negative
		return true, nil
	}
	if l.lambda == 0 {
		// With no penalty, only the whole Hessian gives a bound. Where that is out of reach,
		// the gain that the preconditioner foresees must do.
		foreseen := floats.Dot(l.gradient.Data, l.preconditioned)
		l.leastEstimate = min(l.leastEstimate, foreseen)
		return !l.affordsNewton() && l.preconditioner.renewed && foreseen <= allowed/10, nil
	}

	estimate := l.estimateGap()
	l.leastEstimate, l.estimates = min(l.leastEstimate, estimate), append(l.estimates, estimate)
	if estimate > min(allowed, l.recheckBelow) {
		return false, nil
	}
	gap, err := l.dualityGap(l.subspace)
	if err != nil || !(gap <= allowed) {
		l.recheckBelow = estimate / 4
		return false, err
	}
	l.summary.Gap = &gap
	return true, nil
}

// estimateGap returns about what [minimization.dualityGap] would, from the gradient as it would be
// if the intercepts were at their best.
func (l *lbfgs) estimateGap() float64 {
	var squares float64
	centred := l.preconditioner.centred(l.gradient)
	for k := range centred.Rows {
		squares += l.subspace.squaresOutside(centred.Row(k)[:len(l.origin)])
	}
	estimate := squares / (4 * l.lambda)
	if l.subspace.columns != nil {
		estimate += floats.Dot(l.gradient.Data, l.preconditioned)
	}
	return estimate
}

// evaluate returns the penalized objective at a point, and sets its gradient.
func (l *lbfgs) evaluate(gradient, at linalg.Dense) float64 {
	l.passes++
	return l.objective.evaluate(gradient, at, l.loss) + addPenalty(gradient, at, l.lambda)
}

// addPenalty returns λ‖W‖², and adds its gradient. The intercepts have none.
func addPenalty(gradient, at linalg.Dense, lambda float64) (penalty float64) {
	for k := range at.Rows {
		weights := at.Row(k)[:at.Cols-1]
		penalty += lambda * floats.Dot(weights, weights)
		floats.AddScaled(gradient.Row(k)[:len(weights)], 2*lambda, weights)
	}
	return penalty
}

// step moves along the next direction, and reports whether that was downhill.
func (l *lbfgs) step() bool {
	direction, guess := l.direction(), 1.0
	startSlope := floats.Dot(l.gradient.Data, direction)
	if !(startSlope < 0) {
		return false
	}
	if len(l.pairs) == 0 {
		// No step can gain more than the whole objective, and a first one gains a small part.
		guess = min(1, 0.2*math.Sqrt(l.value/-startSlope))
	}

	var value float64
	at, gradient := l.newPoint(), l.newPoint()
	length := line(func(t float64) (float64, float64) {
		floats.AddScaledTo(at.Data, l.at.Hi.Data, t, direction)
		value = l.evaluate(gradient, at)
		return value, floats.Dot(gradient.Data, direction)
	}).search(l.value, startSlope, guess, 0.9)
	if length == 0 {
		return false
	}

	// The old gradients' memory becomes the pair's.
	preconditioned := l.preconditioner.solve(gradient)
	floats.Scale(length, direction)
	pair := curvaturePair{
		step:           direction,
		change:         floats.SubTo(l.gradient.Data, gradient.Data, l.gradient.Data),
		preconditioned: floats.SubTo(l.preconditioned, preconditioned, l.preconditioned),
	}
	pair.product = floats.Dot(pair.step, pair.change)
	if pair.product > 0 {
		l.pairs = append(l.pairs[max(len(l.pairs)+1-maxPairs, 0):], pair)
	}
	l.at.Hi, l.value, l.gradient, l.preconditioned = at, value, gradient, preconditioned
	return true
}

// direction returns −H⁻¹g by the two-loop recursion, for the H that agrees with the pairs.
// M⁻¹ is linear, so it need not be applied again.
func (l *lbfgs) direction() []float64 {
	rest, result := slices.Clone(l.gradient.Data), slices.Clone(l.preconditioned)
	amounts := make([]float64, len(l.pairs))
	for i, pair := range slices.Backward(l.pairs) {
		amounts[i] = floats.Dot(pair.step, rest) / pair.product
		floats.AddScaled(rest, -amounts[i], pair.change)
		floats.AddScaled(result, -amounts[i], pair.preconditioned)
	}
	if len(l.pairs) > 0 {
		latest := l.pairs[len(l.pairs)-1]
		floats.Scale(latest.product/floats.Dot(latest.change, latest.preconditioned), result)
	}
	for i, pair := range l.pairs {
		floats.AddScaled(result, amounts[i]-floats.Dot(pair.change, result)/pair.product, pair.step)
	}
	floats.Scale(-1, result)
	return result
}
