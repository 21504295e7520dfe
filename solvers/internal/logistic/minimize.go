package logistic

import (
	"context"
	"errors"

	"github.com/mnistridge/mnistridge/internal/ddmat"
	"github.com/mnistridge/mnistridge/internal/option"
	"github.com/mnistridge/mnistridge/solvers/internal/ladder"
)

// Softmax stops only once a bound shows that the objective is within a share of itself
// from the minimum. A problem whose iterations take no time to speak of aims at a far
// smaller share.
const (
	gapShare      = 1e-4
	smallGapShare = 1e-12
	// An objective is zero, to rounding, below this much for each unit of weight.
	negligibleLoss = 1e-12
)

const (
	// valueRounding is the share of the objective by which rounding alone may change it.
	valueRounding = 1e-13
	// definiteMargin is the share added to a diagonal, so that rounding leaves its matrix definite.
	definiteMargin = 1e-12
	// negligibleProbability is as good as zero, and still safe to multiply and divide by.
	negligibleProbability = 1e-30
)

// ErrNotConverged means that softmax could neither reach its minimum nor go on.
var ErrNotConverged = option.AlsoMends(
	errors.New("softmax cannot find its minimum, because rounding hides the way on; look for a wrong cell"),
	option.Standardize, option.LargerLambda)

// A minimization is the search for the least of Σ −w·log p + λ‖W‖².
type minimization struct {
	*objective
	descent Descent
	lambda  float64
	share   float64 // of the objective, that the gap is to be within

	at      ddmat.Matrix // a point of the objective, with low words if they were needed
	summary Result
}

// minimize runs Newton's method if that takes no time to speak of. Otherwise it runs
// L-BFGS, which hands over to Newton's method if it cannot finish soon enough.
func (d Descent) minimize(ctx context.Context, o *objective, lambda float64) (*minimization, error) {
	m := &minimization{
		objective: o, descent: d, lambda: lambda, share: gapShare,
		at: ddmat.Matrix{Hi: o.newPoint()},
	}
	o.centreOnMedians()
	if o.isSmall() || o.passCost() <= ladder.SmallWork {
		m.share = smallGapShare
	}
	if o.isSmall() {
		return m, m.runNewton(ctx)
	}
	if finished, err := m.runLBFGS(ctx); finished || err != nil {
		return m, err
	}
	return m, m.runNewton(ctx)
}

// record adds an iteration's objective to the history, and reports whether the iterations
// have reached their limit.
func (m *minimization) record(value float64) (atLimit bool) {
	const roundingRise = 10 * valueRounding
	if n := len(m.summary.History); n > 0 {
		latest := m.summary.History[n-1]
		if value <= latest*(1+roundingRise) {
			value = min(value, latest)
		}
	}
	m.descent.record(&m.summary, value)
	return m.summary.Iterations() >= m.descent.limit()
}
