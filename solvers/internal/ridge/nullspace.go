package ridge

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mnistridge/mnistridge/linalg/dd"
	"github.com/mnistridge/mnistridge/solvers/internal/ladder"
)

// A span is the unknowns [from, to), whose columns add up to a column of ones.
type span struct{ from, to int }

// pinLevels takes from a system the ill-conditioning that one-hot columns always bring.
//
// A category's columns add up to one, as a penalized constant does. Let v mark one such span of unknowns. Then
// Xv = 0 about a free intercept, and otherwise X(v − v′) = 0 for any other span v′. Along such a null vector u,
// A has only λ. But the solution has uᵀW = 0, since any part along u would add to the penalty and not to the fit.
// So adding α·uuᵀ to A changes no solution, and lifts that eigenvalue to the size of the others.
func (q *normalEquations) pinLevels(sys *ladder.System) {
	spans := q.wholeSpans(sys.Penalty)
	var reference span // empty about a free intercept
	switch {
	case len(spans) == 0:
		return
	case q.Intercept == PenalizedIntercept:
		reference = span{0, 1}
	case q.Intercept == NoIntercept:
		reference, spans = spans[0], spans[1:]
	}
	diagonal := make([]float64, len(sys.Penalty))
	for i := range diagonal {
		diagonal[i] = sys.A.Hi.At(i, i)
	}
	for _, own := range spans {
		// With α = 1/Σ(1/Aᵢᵢ), the new term has norm 1 once A is scaled to a unit diagonal.
		var reciprocal float64
		for _, d := range slices.Concat(diagonal[own.from:own.to], diagonal[reference.from:reference.to]) {
			reciprocal += 1 / d
		}
		if !(reciprocal > 0) {
			continue
		}
		alpha := dd.Of(1 / reciprocal)
		addToUpper(sys, own, own, alpha)
		addToUpper(sys, reference, reference, alpha)
		addToUpper(sys, reference, own, alpha.Neg())
	}
}

// wholeSpans returns the categories in which every row has a level, and whose levels are penalized as a constant is.
func (q *normalEquations) wholeSpans(penalty []float64) (spans []span) {
	encoder := q.m.Stages().OneHot()
	if encoder == nil {
		return nil
	}
	groups, first := encoder.Groups(), q.constants()
	for n := range len(groups) - 1 {
		var weight dd.Float
		isPlain := true
		for j := groups[n]; j < groups[n+1]; j++ {
			weight = weight.Add(q.sums.Cross.At(0, j))
			centre, _ := q.scaling.At(j)
			isPlain = isPlain && centre == 0 && penalty[first+j] == *q.Lambda
		}
		const rounding = 1e-24 // of the total weight, in double-double
		if isPlain && math.Abs(weight.Sub(q.sums.Weight()).Hi) <= rounding*weight.Hi {
			spans = append(spans, span{first + groups[n], first + groups[n+1]})
		}
	}
	return spans
}

// addToUpper adds a number to each element of a block that is in A's upper half.
func addToUpper(sys *ladder.System, rows, cols span, x dd.Float) {
	for i := rows.from; i < rows.to; i++ {
		row := sys.A.Row(i).Slice(max(cols.from, i), cols.to)
		if row.Lo == nil {
			floats.AddConst(x.Hi, row.Hi)
			continue
		}
		for j := range row.Hi {
			row.Set(j, row.At(j).Add(x))
		}
	}
}
