package logistic

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/mnistridge/mnistridge/internal/budget"
)

// dualityGap bounds how far the objective is above its minimum, for λ > 0.
//
// Let P be the rows' probabilities, and Q any others under which each class's total weight
// is what it is in the labels Y. Then Q is feasible in the dual problem, and the gap is
//
//	Σ w·KL(Q‖P) + ‖Xᵀw(Q − Y) + 2λW‖² / 4λ
//
// Here Q is P as a Newton step d in the subspace alone would change it, to first order:
// qₖ = pₖ(1 + δₖ − p·δ), where δ is the change in a row's scores. That has the right totals, and
// dᵀHd covers both its divergence and the subspace's part of the norm. The bound is infinite if
// some qₖ is negative.
func (m *minimization) dualityGap(s subspace) (float64, error) {
	classes, size := m.at.Hi.Rows, len(m.origin)
	work := fmt.Sprintf("softmax with %d classes", classes)
	if err := m.CheckMemory(budget.DualityGap(s.rank(), classes), work); err != nil {
		return 0, err
	}
	step, gap := m.stepWithin(s)
	if math.IsInf(gap, 1) {
		return gap, nil
	}

	corrected := m.newPoint()
	negatives := m.evaluate(corrected, m.at.Hi, func(b batch) float64 {
		weightedProbabilities(b)
		count := s.correct(b, step)
		subtractLabels(b)
		return count
	})
	if negatives > 0 {
		return math.Inf(1), nil
	}
	addPenalty(corrected, m.at.Hi, m.lambda)
	for k := range classes {
		gap += s.squaresOutside(corrected.Row(k)[:size]) / (4 * m.lambda)
	}
	return gap, nil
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
