package ridge

import (
	"math"

	"github.com/mnistridge/mnistridge/features"
	"github.com/mnistridge/mnistridge/internal/ddmat"
	"github.com/mnistridge/mnistridge/internal/ddvec"
	"github.com/mnistridge/mnistridge/internal/workers"
	"github.com/mnistridge/mnistridge/linalg/dd"
	"github.com/mnistridge/mnistridge/solvers/internal/ladder"
	"github.com/mnistridge/mnistridge/solvers/internal/scoring"
	"github.com/mnistridge/mnistridge/sums"
)

// normalEquations is the primal form for one set of sums. A penalized constant comes before the features.
type normalEquations struct {
	primal
	sums    *sums.Sums
	scaling features.Scaling // still pending: the sums are of the features without it
	origin  sums.Origin      // what X and Y are measured from
	squares dd.Float         // ‖Y‖²
}

// system returns the system whose solutions complete the fits.
func (p primal) system(s *sums.Sums, precise bool, fits []Fit) *ladder.System {
	p.m = p.mapFor(s)
	q := &normalEquations{primal: p, sums: s, scaling: p.m.Pending()}
	q.findOrigin()
	sys := q.unpenalized(precise)
	sys.LeastGrowth = q.interceptGrowth(sys.A)
	q.penalize(sys, precise)
	q.pinLevels(sys)
	if p.reader != nil && refiningPays(p.m.Size(), sys.B.Hi.Cols) {
		sys.Rows = q.residuals(sys.Penalty)
	}
	sys.Use = func(solved ladder.Solution) *ladder.Failure {
		q.use(&fits[solved.Place], solved)
		return nil
	}
	return sys
}

// findOrigin sets the origin to the means for a free intercept, or else to the scaling's own centre.
func (q *normalEquations) findOrigin() {
	if q.Intercept == FreeIntercept {
		q.origin = q.sums.Centre()
		return
	}
	for j := range q.scaling.Mean {
		q.origin.Features = append(q.origin.Features, q.scaling.Centre(j))
	}
}

// unpenalized returns the system XᵀX·W = XᵀY, and sets the sum of squares.
func (q *normalEquations) unpenalized(precise bool) *ladder.System {
	// Row 0 of each is for a column of ones, and the outputs follow. Totals has each one's sum and sum of squares.
	cross, totals := q.sums.CrossAbout(q.Engine, q.origin)
	outputs := cross.Hi.Rows - 1
	size := q.m.Size()
	first := q.constants() // the first feature's place
	n := first + size

	sys := &ladder.System{
		B:         ddmat.New(n, outputs, true),
		Cancelled: q.targetCancellation(totals),
		// A table's precise sums cost little, beside a precise factor with all its levels.
		Refinable: q.sums.Precision > sums.Float64 || q.m.Stages().OneHot() != nil,
	}
	sys.A, sys.Release = scratchSquare(n, precise)
	sys.A.MapPages(q.Engine)
	q.sums.GramAbout(q.Engine, sys.A.Slice(first, n, first, n), q.origin.Features, false)
	sys.B.Slice(first, n, 0, outputs).CopyFrom(cross.Slice(1, 1+outputs, 0, size), true)
	if q.Intercept == PenalizedIntercept {
		sys.A.Set(0, 0, q.sums.Weight())
		sys.A.Row(0).Slice(1, n).CopyFrom(cross.Row(0))
		for k := range outputs {
			sys.B.Set(0, k, totals.At(1+k, 0))
		}
	}
	switch {
	case precise: // double-double has digits to spare, and no rung above it
	case q.Intercept == PenalizedIntercept:
		sys.Dwarfed = targetDistance(totals)
	case q.Intercept == NoIntercept: // a far mean does harm only where it cancels
		sys.Dwarfed = min(targetDistance(totals), crossCancellation(sys, totals))
	}
	for k := range outputs {
		q.squares = q.squares.Add(totals.At(1+k, 1))
	}
	return sys
}

// targetCancellation returns by how much the targets shrank in moving to the origin. They were rounded as they lay
// about their shift, which may be far from most of them.
func (q *normalEquations) targetCancellation(totals ddmat.Matrix) (ratio float64) {
	if q.sums.TargetShift == nil {
		return 0
	}
	for k := 1; k < totals.Hi.Rows; k++ {
		summed := q.sums.Outputs.Hi.At(k, 1)
		if summed > 0 {
			moved := max(totals.Hi.At(k, 1), ladder.DoubleUnit*summed)
			ratio = max(ratio, math.Sqrt(summed/moved))
		}
	}
	return ratio
}

// targetDistance returns the largest ratio of an output's root mean square to its spread. A penalized
// intercept is one of the unknowns, and is about so much larger than the rest.
func targetDistance(totals ddmat.Matrix) (ratio float64) {
	weight := totals.At(0, 0)
	for k := 1; k < totals.Hi.Rows; k++ {
		sum, squares := totals.At(k, 0), totals.At(k, 1)
		if squares.Hi > 0 {
			scatter := squares.Sub(sum.Mul(sum.Div(weight))).Hi
			ratio = max(ratio, math.Sqrt(squares.Hi/max(scatter, ladder.DoubleUnit*squares.Hi)))
		}
	}
	return ratio
}

// crossCancellation returns by how much XᵀY falls short of the terms that it sums. That is the
// largest ratio of an output's norm ‖y‖ to its longest projection on a column, |xᵀy|/‖x‖.
func crossCancellation(sys *ladder.System, totals ddmat.Matrix) (ratio float64) {
	longest := make([]float64, sys.B.Hi.Cols)
	for j := range sys.B.Hi.Rows {
		if norm := math.Sqrt(sys.A.Hi.At(j, j)); norm > 0 {
			for k, product := range sys.B.Hi.Row(j) {
				longest[k] = max(longest[k], math.Abs(product)/norm)
			}
		}
	}
	for k, projection := range longest {
		if squares := totals.Hi.At(1+k, 1); squares > 0 {
			ratio = max(ratio, math.Sqrt(squares)/projection)
		}
	}
	return ratio
}

// interceptGrowth returns by how much the errors in float64 sums grow as scores cancel against the intercept.
// That is the largest ratio of a feature's mean to its spread.
func (q *normalEquations) interceptGrowth(gram ddmat.Matrix) (growth float64) {
	if q.sums.Precision != sums.Float64 || q.origin.Features == nil {
		return 0
	}
	const margin = 4
	for j, mean := range q.origin.Features[:q.m.Size()] {
		i := q.constants() + j
		scatter := gram.Hi.At(i, i)
		if scatter > 0 {
			growth = max(growth, margin*math.Abs(mean.Hi)*math.Sqrt(q.sums.Weight().Hi/scatter))
		}
	}
	return growth
}

// penalize adds λS² to the diagonal, and records how large that was when it was rounded.
func (q *normalEquations) penalize(sys *ladder.System, precise bool) {
	n := sys.A.Hi.Rows
	sys.Penalty = make([]float64, n)
	sys.Summed = make([]float64, n)
	excess := ladder.RoundingExcess(q.sums.Precision, precise)
	first := q.constants()
	for i := range n {
		penalty := dd.Of(*q.Lambda)
		if i >= first {
			j := i - first
			_, divisor := q.scaling.At(j)
			penalty = penalty.Mul(dd.Product(divisor, divisor))
			sys.Summed[i] = excess * q.sums.Gram.Hi.At(j, j)
			if q.sums.Peaks != nil {
				sys.Summed[i] = max(sys.Summed[i], excess*q.sums.Peaks[j])
			}
		}
		sys.A.Set(i, i, sys.A.At(i, i).Add(penalty))
		sys.Penalty[i] = penalty.Hi
	}
}

// use completes a fit from its solution.
func (q *normalEquations) use(fit *Fit, solved ladder.Solution) {
	outputs := solved.W.Hi.Cols
	definition := scoring.Define(scoring.Linear, q.sums.Schema, withOrder(q.m, fit.Order), q.sums.Classes)
	q.complete(fit, definition, q.sums.Schema.Rows, formSolution{
		Solution:   solved,
		weights:    q.scaledWeights(solved.W),
		constant:   solved.W.Row(0),
		centre:     q.origin,
		objective:  q.objective(solved),
		outputSize: math.Sqrt(q.squares.Hi / q.sums.Weight().Hi / float64(outputs)),
	})
}

// scaledWeights returns (SW)ᵀ without any constant: the weights on the scaled features.
func (q *normalEquations) scaledWeights(w ddmat.Matrix) ddmat.Matrix {
	columns, outputs := w.Hi.Rows, w.Hi.Cols
	weights := ddmat.New(outputs, columns-q.constants(), w.Precise())
	weights.CopyFrom(w.Slice(q.constants(), columns, 0, outputs), true)
	if q.scaling.Divisor == nil {
		return weights
	}
	divisors := ddvec.Vector{Hi: q.scaling.Divisor}
	for k := range outputs {
		workers.Kernels(q.Engine).MulAddDD(weights.Row(k), ddvec.Vector{}, weights.Row(k), divisors)
	}
	return weights
}

// objective returns ‖Y‖² − Σ XᵀY∘W, or nil if the fit is so close that only rounding is left of that.
func (q *normalEquations) objective(solved ladder.Solution) *float64 {
	const leastShare = 1e-9 // of ‖Y‖², at which float64 still has six digits of the difference
	objective := max(q.squares.Sub(solved.Explained).Hi, 0)
	if solved.Rung != ladder.DoubleDouble && objective < leastShare*q.squares.Hi {
		return nil
	}
	return &objective
}
