package ladder

import (
	"errors"
	"math"
	"math/rand/v2"
	"sort"

	"gonum.org/v1/gonum/floats"

	"github.com/mnistridge/mnistridge/internal/ddmat"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/sums"
)

// equilibrate finds the scale that gives A a unit diagonal. It stops at the first diagonal element that is out of
// range, and returns how many came before it.
func (s *System) equilibrate() int {
	s.scale = make([]float64, s.A.Hi.Rows)
	for i := range s.scale {
		diagonal := s.A.Hi.At(i, i)
		inRange := diagonal > MinDiagonal && diagonal < MaxDiagonal
		if !inRange {
			return i
		}
		s.scale[i] = 1 / math.Sqrt(diagonal)
	}
	return len(s.scale)
}

// findNorm finds the 1-norm of A's first n rows and columns, before they are factored.
func (s *System) findNorm(e linalg.Engine, n int) {
	s.norm = e.SymmetricNorm(s.A.Hi.Slice(0, n, 0, n), linalg.Upper, s.scale)
}

// inverseBound bounds the norm of the scaled A's inverse, from the penalty alone.
func (s *System) inverseBound(n int) (bound float64) {
	for i, scale := range s.scale[:n] {
		bound = max(bound, 1/(s.Penalty[i]*scale*scale))
	}
	return bound
}

// UnitOf returns the relative rounding error of sums.
func UnitOf(precision sums.Precision) float64 {
	if precision == sums.Float64 {
		return Float64Unit
	}
	return DoubleUnit // exact sums are centred in double-double
}

// RoundingExcess returns the rounding error of sums as a multiple of a solve's own.
func RoundingExcess(precision sums.Precision, preciseSolve bool) float64 {
	if preciseSolve {
		return UnitOf(precision) / DoubleUnit
	}
	return UnitOf(precision) / Float64Unit
}

// cancellation returns by how much the first n rows of the system shrank after they were rounded.
func (s *System) cancellation(n int) float64 {
	cancelled := max(s.Cancelled, 1)
	if s.Summed == nil {
		return cancelled
	}
	for i := range n {
		cancelled = max(cancelled, s.Summed[i]*s.scale[i]*s.scale[i])
	}
	return cancelled
}

// errorGrowth returns by how much rounding errors grow, given a condition number.
func (s *System) errorGrowth(n int, condition float64) float64 {
	return max(condition*s.cancellation(n)*max(s.Dwarfed, 1), s.LeastGrowth)
}

// pivotBound bounds the 1-norm of the scaled A's inverse, from its factor. The eigenvalues sum to n, so all but
// the least have a product below e. Hence the least is above det A / e, and the 1-norm is below e√n / det A.
// That is close enough only for a few columns, where an estimate would cost more than the solve.
func (s *System) pivotBound(n int) float64 {
	const negligible = 1e-40
	determinant := 1.0
	for i, scale := range s.scale[:n] {
		pivot := s.A.Hi.At(i, i) * scale
		determinant *= pivot * pivot
		if !(determinant > negligible) {
			return math.Inf(1)
		}
	}
	return math.E * math.Sqrt(float64(n)) / determinant
}

// From minTraceOrder on, drawing random numbers costs little beside a solve.
const minTraceOrder = 256

// traceBound bounds the 1-norm of the scaled A's inverse by √n times its trace, which is the mean of ‖U⁻ᵀg‖² for
// normal g. That takes one solve, where an estimate of the norm takes about ten. The mean of eight falls short
// by more than the margin about once in 10⁵ times, and only if one eigenvalue is all of the trace.
func (s *System) traceBound(e linalg.Engine, u linalg.Triangular) float64 {
	const probes, margin = 8, 30
	n := u.Stored.Rows
	g, random := linalg.NewDense(n, probes), rand.New(rand.NewPCG(1, 2))
	for i := range g.Data {
		g.Data[i] = random.NormFloat64() / s.scale[i/probes]
	}
	e.SolveLeft(u.T(), g)
	return margin * math.Sqrt(float64(n)) * floats.Dot(g.Data, g.Data) / probes
}

// Growth returns by how much rounding errors grow in a solve with the first n rows and columns of the factored A.
// It estimates the condition number only if the bounds from the penalty, the pivots and the trace are above enough.
func (s *System) Growth(e linalg.Engine, n int, enough float64) float64 {
	norm := s.norm
	if norm == 0 {
		norm = float64(n) // no element of the scaled A exceeds 1
	}
	bound := s.errorGrowth(n, norm*min(s.inverseBound(n), s.pivotBound(n)))
	if bound <= enough {
		return bound
	}
	u := linalg.Triangular{Stored: s.A.Hi.Slice(0, n, 0, n)}
	if n >= minTraceOrder {
		if bound := s.errorGrowth(n, norm*s.traceBound(e, u)); bound <= enough {
			return bound
		}
	}
	growth := s.errorGrowth(n, e.Condition(u, norm, s.scale))
	if math.IsNaN(growth) {
		return math.Inf(1)
	}
	return growth
}

// FactorFloat64 replaces A with its Cholesky factor, and returns [System.Growth].
// That is infinite if there is no factor.
func (s *System) FactorFloat64(e linalg.Engine, enough float64) (growth float64) {
	n := s.A.Hi.Rows
	if s.equilibrate() < n {
		return math.Inf(1)
	}
	if s.errorGrowth(n, s.inverseBound(n)*float64(n)) > enough {
		s.findNorm(e, n)
	}
	if _, err := e.Cholesky(s.A.Hi, linalg.Upper); err != nil {
		return math.Inf(1)
	}
	return s.Growth(e, n, enough)
}

// FactorPrecisely replaces as many of A's first rows and columns as it can with their
// double-double factor. It returns how many, and whether an overflow stopped it.
func (s *System) FactorPrecisely(e linalg.Engine) (n int, overflow bool) {
	n = s.equilibrate()
	// Rounding errors differ in sign, so they add up as a row's 2-norm, and the root
	// of the 1-norm bounds that. Only on the last rung is it worth being so exact.
	s.findNorm(e, n)
	s.norm = math.Sqrt(s.norm)
	err := ddmat.Cholesky(e, s.A.Slice(0, n, 0, n))
	if pivot, ok := errors.AsType[*linalg.PivotError](err); ok {
		return pivot.Index, false
	}
	if n == s.A.Hi.Rows {
		return n, false
	}
	return n, !(s.A.Hi.At(n, n) < MaxDiagonal) // NaN comes from an overflow too
}

// Resolved returns how many of the n factored rows and columns keep the growth of errors
// within a limit. That growth only rises with their number.
func (s *System) Resolved(e linalg.Engine, n int, limit float64) int {
	fails := func(size int) bool { return !(s.Growth(e, size, limit) <= limit) }
	if n == 0 || !fails(n) {
		return n
	}
	return sort.Search(n-1, func(i int) bool { return fails(i + 1) })
}
