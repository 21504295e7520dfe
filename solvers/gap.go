package solvers

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/mnistridge/mnistridge/linalg"
)

// dualityGap bounds how far the objective is above its minimum, given its gradient, for λ > 0.
//
// Let P be the rows' probabilities, and Q any others under which each class's total weight
// is what it is in the labels Y. Then Q is feasible in the dual problem, and the gap is
//
//	Σ w·KL(Q‖P) + ‖Xᵀw(Q − Y) + 2λW‖² / 4λ
//
// Here Q is P as a Newton step d in the intercepts alone would change it, to first order:
// qₖ = pₖ(1 + dₖ − p·d). That has the right totals, and its divergence is at most dᵀHd.
// The bound is infinite if some such qₖ could be negative.
func (m *minimization) dualityGap(gradient linalg.Dense) (float64, error) {
	classes, size := gradient.Rows, gradient.Cols-1
	work := fmt.Sprintf("softmax with %d classes", classes)
	if err := m.CheckMemory(12*float64(classes)*float64(classes), work); err != nil {
		return 0, err
	}
	slopes := gradient.Slice(0, classes, size, size+1).View().Clone().Data
	step, found := m.interceptStep(slopes)
	if !found || !(floats.Max(step)-floats.Min(step) <= 1) {
		return math.Inf(1), nil
	}

	corrected := m.newPoint()
	m.evaluate(corrected, m.at.Hi, func(b batch) float64 {
		weightedProbabilities(b)
		meanStep := b.spare[0][:len(b.classes)]
		clear(meanStep)
		for k, d := range step {
			floats.AddScaled(meanStep, d, b.scores.Row(k))
		}
		floats.Div(meanStep, b.weights)
		for k, d := range step {
			row := b.scores.Row(k)
			for i := range row {
				row[i] *= 1 + d - meanStep[i]
			}
		}
		subtractLabels(b)
		return 0
	})
	addPenalty(corrected, m.at.Hi, m.lambda)

	gap := math.Abs(floats.Dot(slopes, step))
	for k := range classes {
		weights := corrected.Row(k)[:size]
		gap += floats.Dot(weights, weights) / (4 * m.lambda)
	}
	return gap, nil
}

// interceptStep solves Hd = −g for the intercepts alone, with the last one fixed.
// Their Hessian is Σ w·(diag(p) − ppᵀ), each of whose rows sums to zero.
func (m *minimization) interceptStep(slopes []float64) (step []float64, found bool) {
	e, classes := m.Engine, len(slopes)
	hessian := linalg.NewDense(classes, classes)
	m.eachProbabilities(m.at.Hi, func(b batch) {
		roots := b.spare[0]
		for i, weight := range b.weights {
			roots[i] = 1 / math.Sqrt(weight)
		}
		b.backend.ScaleColumns(b.scores.Data, b.scores.Data, roots, classes, b.scores.Cols, b.scores.Stride)
		e.GramAdd(hessian, linalg.Upper, -1, b.scores.View().T(), 1)
	})
	diagonal := make([]float64, classes)
	for k := range classes {
		beyond := hessian.Row(k)[k+1:]
		floats.Sub(diagonal[k+1:], beyond)
		hessian.Row(k)[k] = (diagonal[k]-floats.Sum(beyond))*(1+1e-12) + minDiagonal
	}
	u, err := e.Cholesky(hessian.Slice(0, classes-1, 0, classes-1), linalg.Upper)
	if err != nil {
		return nil, false
	}
	step = make([]float64, classes)
	floats.ScaleTo(step[:classes-1], -1, slopes[:classes-1])
	e.SolveCholesky(u, linalg.Dense{Rows: classes - 1, Cols: 1, Stride: 1, Data: step})
	return step, true
}
