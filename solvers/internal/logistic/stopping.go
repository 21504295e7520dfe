package logistic

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// allowedGap returns how far above its minimum the objective may be left.
func (l *lbfgs) allowedGap() float64 { return l.share*l.value + negligibleLoss*l.totalWeight() }

// converged reports whether the objective is close enough to its minimum.
func (l *lbfgs) converged() (bool, error) {
	allowed := l.allowedGap()
	switch {
	case l.outliers.pulledIn(): // a stage need only come near its minimum
		return l.foreseeGain() <= allowed, nil
	case l.value <= allowed:
		l.summary.Gap = new(l.value) // the minimum is not negative
		return true, nil
	case l.lambda == 0:
		// With no penalty, only the whole Hessian gives a bound. Where that is out of reach,
		// the gain that the preconditioner foresees must do, with a margin.
		const margin = 10
		foreseen := l.foreseeGain()
		return !l.affordsNewton() && l.preconditioner.renewed && foreseen <= allowed/margin, nil
	}
	return l.provesGap(allowed)
}

// foreseeGain returns gᵀM⁻¹g, and notes it as an estimate of the gap.
func (l *lbfgs) foreseeGain() float64 {
	foreseen := floats.Dot(l.gradient.Data, l.preconditioned)
	l.leastEstimate = min(l.leastEstimate, foreseen)
	return foreseen
}

// provesGap reports whether the duality gap is within what is allowed. That bound costs two passes,
// so it waits until a free estimate says that it will hold.
func (l *lbfgs) provesGap(allowed float64) (bool, error) {
	const fallBeforeRecheck = 4 // of the estimate, once it has proved too hopeful
	estimate := l.estimateGap()
	l.leastEstimate = min(l.leastEstimate, estimate)
	l.estimates = append(l.estimates, estimate)
	if estimate > min(allowed, l.recheckBelow) {
		return false, nil
	}
	gap, err := l.dualityGap(l.subspace)
	if err != nil || !(gap <= allowed) {
		l.recheckBelow = estimate / fallBeforeRecheck
		return false, err
	}
	l.summary.Gap = &gap
	return true, nil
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

// newtonIsDue reports whether L-BFGS has cost as much as a step or two of Newton's method
// would, and is still not done.
func (l *lbfgs) newtonIsDue() bool {
	return l.passes > 4*firstRound && float64(l.passes)*l.passCost() > 2*l.newtonCost()
}
