package solvers

import (
	"errors"
	"fmt"
	"math"
	"sort"

	"github.com/mnistridge/mnistridge/internal/ddmat"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/sums"
)

// equilibrate finds the scale, and returns how much of A's diagonal is in range.
func (s *system) equilibrate() int {
	s.scale = make([]float64, s.a.Hi.Rows)
	for i := range s.scale {
		diagonal := s.a.Hi.At(i, i)
		if !(diagonal > minDiagonal && diagonal < maxDiagonal) {
			return i
		}
		s.scale[i] = 1 / math.Sqrt(diagonal)
	}
	return len(s.scale)
}

// measure finds the norm of A's first n rows and columns, before they are factored.
func (s *system) measure(n int) {
	s.norm = linalg.SymmetricNorm(s.a.Hi.Slice(0, n, 0, n), linalg.Upper, s.scale)
}

// inverseBound bounds the norm of the scaled A's inverse, from the penalty alone.
func (s *system) inverseBound(n int) (bound float64) {
	for i, scale := range s.scale[:n] {
		bound = max(bound, 1/(s.penalty[i]*scale*scale))
	}
	return bound
}

// unitOf returns the relative rounding error of sums.
func unitOf(precision sums.Precision) float64 {
	if precision == sums.Float64 {
		return float64Unit
	}
	return doubleUnit // exact sums are centred in double-double
}

// roundingExcess returns the rounding error of sums as a multiple of a solve's own.
func roundingExcess(precision sums.Precision, preciseSolve bool) float64 {
	if preciseSolve {
		return unitOf(precision) / doubleUnit
	}
	return unitOf(precision) / float64Unit
}

// cancellation returns by how much the first n rows of the system shrank after they were rounded.
func (s *system) cancellation(n int) float64 {
	cancelled := max(s.cancelled, 1)
	for i := 0; s.summed != nil && i < n; i++ {
		cancelled = max(cancelled, s.summed[i]*s.scale[i]*s.scale[i])
	}
	return cancelled
}

// errorGrowth returns by how much rounding errors grow, given a condition number.
func (s *system) errorGrowth(n int, condition float64) float64 {
	return max(condition*s.cancellation(n), s.leastGrowth)
}

// growth returns errorGrowth for the first n rows and columns of the factored A.
// It spares the estimate if the penalty already keeps it below enough.
func (s *system) growth(e linalg.Engine, n int, enough float64) float64 {
	norm := s.norm
	if norm == 0 {
		norm = float64(n) // no element of the scaled A exceeds 1
	}
	if growth := s.errorGrowth(n, norm*s.inverseBound(n)); growth <= enough {
		return growth
	}
	growth := s.errorGrowth(n, e.Condition(linalg.Triangular{Stored: s.a.Hi.Slice(0, n, 0, n)}, norm, s.scale))
	if math.IsNaN(growth) {
		return math.Inf(1)
	}
	return growth
}

// factorFloat64 replaces A with its Cholesky factor, and returns [system.growth].
// That is infinite if there is no factor.
func (s *system) factorFloat64(e linalg.Engine, enough float64) (growth float64) {
	n := s.a.Hi.Rows
	if s.equilibrate() < n {
		return math.Inf(1)
	}
	if s.errorGrowth(n, s.inverseBound(n)*float64(n)) > enough {
		s.measure(n)
	}
	if _, err := e.Cholesky(s.a.Hi, linalg.Upper); err != nil {
		return math.Inf(1)
	}
	return s.growth(e, n, enough)
}

// factorPrecisely replaces as many of A's first rows and columns as it can with their
// double-double factor. It returns how many, and whether an overflow stopped it.
func (s *system) factorPrecisely(e linalg.Engine) (n int, overflow bool) {
	n = s.equilibrate()
	// Rounding errors differ in sign, so they add up as a row's 2-norm, and the root
	// of the 1-norm bounds that. Only on the last rung is it worth being so exact.
	s.measure(n)
	s.norm = math.Sqrt(s.norm)
	if failure, ok := errors.AsType[*linalg.PivotError](ddmat.Cholesky(e, s.a.Slice(0, n, 0, n))); ok {
		return failure.Index, false
	}
	return n, n < s.a.Hi.Rows && !(s.a.Hi.At(n, n) < maxDiagonal)
}

// resolved returns how many of the n factored rows and columns keep the growth of errors
// within a limit. That growth only rises with their number.
func (s *system) resolved(e linalg.Engine, n int, limit float64) int {
	fails := func(size int) bool { return !(s.growth(e, size, limit) <= limit) }
	if n == 0 || !fails(n) {
		return n
	}
	return sort.Search(n-1, func(i int) bool { return fails(i + 1) })
}

// An UnresolvedError means that not even double-double arithmetic can promise six
// digits of a ridge solution. No other λ or basis is tried in its place.
type UnresolvedError struct {
	// Where names the first column that cannot be told from those before it or,
	// in the dual form, the first row.
	Where    string
	Lambda   float64
	Overflow bool // its sums are too large for float64
	Standard bool // the inputs were already standardized
}

func (e *UnresolvedError) Error() string {
	remedy := "use --scale standard, a larger --lambda or fewer features"
	if e.Standard {
		remedy = "use a larger --lambda or fewer features"
	}
	switch {
	case e.Overflow:
		return fmt.Sprintf("the sums for %s overflow float64; use --scale standard or a lower --order", e.Where)
	case e.Lambda == 0:
		return fmt.Sprintf("%s is constant or depends on those before it, so the weights are not unique; use a --lambda above 0", e.Where)
	}
	return fmt.Sprintf("%s is too close to those before it to solve for, even in double-double; %s", e.Where, remedy)
}
