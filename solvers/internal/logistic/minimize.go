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
	if n := len(m.summary.History); n > 0 && value <= m.summary.History[n-1]*(1+1e-12) {
		value = min(value, m.summary.History[n-1]) // any rise is rounding
	}
	m.descent.record(&m.summary, value)
	return m.summary.Iterations() >= m.descent.limit()
}

// totalWeight returns the weight of all the rows.
func (o *objective) totalWeight() float64 { return o.rows.Sums.Weight().Hi }

// The costs below are in multiply-adds. Moving an element costs about eight, and an
// exponential some forty in a vector and four hundred alone.

// passCost is the cost of the objective and its gradient.
func (o *objective) passCost() float64 {
	n, size, classes := float64(o.rows.Len()), float64(len(o.origin)), float64(o.rows.Outputs())
	return n * (2*size*(classes+16) + 80*classes + 400)
}

// gramCost is the cost of summing so many rows' Gram matrix.
func (o *objective) gramCost(rows int) float64 {
	size := float64(len(o.origin) + 1)
	return float64(rows) * (size*size/2 + 16*size + 40)
}

// unknowns returns the order of the Hessian, in which one class's weights are fixed.
func (o *objective) unknowns() float64 {
	return float64(o.rows.Outputs()-1) * float64(len(o.origin)+1)
}

// newtonCost is the cost of one step of Newton's method.
func (o *objective) newtonCost() float64 {
	n, classes, unknowns := o.rows.Len(), float64(o.rows.Outputs()), o.unknowns()
	pairs := classes * (classes - 1) / 2
	return pairs*(o.gramCost(n)+1e5) + unknowns*unknowns*(unknowns/6+200) + 1600*float64(n)*classes
}

// newtonBytes is the memory that Newton's method needs, in float64.
func (o *objective) newtonBytes() float64 {
	n, size, classes := float64(o.rows.Len()), float64(len(o.origin)+8), float64(o.rows.Outputs()+8)
	return 8*n*(size+5*classes) + 20*o.unknowns()*o.unknowns()
}

// affordsNewton reports whether the weights are few enough for Newton's method at all.
func (o *objective) affordsNewton() bool {
	const maxUnknowns = 4096
	return o.unknowns() <= maxUnknowns && o.newtonBytes() <= o.MemoryLimit()
}

// isSmall reports whether a step of Newton's method takes no more than about a millisecond.
func (o *objective) isSmall() bool { return o.newtonCost() <= 6e7 && o.affordsNewton() }
