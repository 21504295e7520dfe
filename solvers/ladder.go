package solvers

import (
	"errors"
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/floats"

	"github.com/mnistridge/mnistridge/internal/ddmat"
	"github.com/mnistridge/mnistridge/internal/workers"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/linalg/dd"
	"github.com/mnistridge/mnistridge/sums"
)

// Normal equations square the condition number κ, so every ridge solve climbs
// one ladder until its rung promises six digits:
//
//  1. float64; with sums that are better than float64, also after refinement;
//  2. double-double;
//  3. an [UnresolvedError].
const (
	tolerance       = 1e-6
	float64Unit     = 0x1p-53
	doubleUnit      = 0x1p-104
	minDiagonal     = 1e-270 // below this, low words underflow
	maxDiagonal     = 1e290
	maxRefinements  = 6
	refinableErrors = 1e-2 // κ times the unit, up to which refinement converges
)

// A system is A·W = B, for a symmetric A in its upper half.
type system struct {
	a, b ddmat.Matrix
	// penalty is the part of A's diagonal that A stays semidefinite without.
	penalty []float64
	// summed, if not nil, is A's diagonal as it was when it was rounded.
	// Any excess over A's own has cancelled, and taken digits with it.
	summed []float64
	// cancelled is by how much B shrank after it was rounded.
	cancelled float64
	// leastGrowth is how much rounding errors grow even if A is well-conditioned.
	leastGrowth float64
	// refinable means that the precise system needs no pass over the rows.
	refinable bool
	// growthAfter, if not nil, returns by how much errors grow as a model is made from a
	// solution, and the row that is most to blame.
	growthAfter func(w ddmat.Matrix) (growth float64, row int)
	// model turns a solution into a model.
	model   func(solution) (*Model, error)
	release func()

	scale []float64 // gives A a unit diagonal
	norm  float64   // of the scaled A, once it is known
}

// A solution solves the first rows and columns of a system.
type solution struct {
	w         ddmat.Matrix
	explained dd.Float // the sum of B∘W
	precision sums.Precision
}

// A ladder builds one system, in float64 or in double-double.
type ladder struct {
	e     linalg.Engine
	build func(precise bool) (*system, error)
	// unresolved describes the first row and column that could not be solved.
	unresolved func(index int, overflow bool) error
	// skipFloat64 starts at the second rung. Failing at the first one sets it.
	skipFloat64 bool
}

// An outcome is a model, or the reason why its system is unresolved.
type outcome struct {
	model *Model
	err   error
}

// climb solves the leading part of the system for each of sizes, which ascend.
// One factor serves them all.
func (l *ladder) climb(sizes ...int) ([]outcome, error) {
	if !l.skipFloat64 {
		if outcomes, err := l.tryFloat64(sizes); outcomes != nil || err != nil {
			return outcomes, err
		}
		l.skipFloat64 = true
	}
	s, err := l.build(true)
	if err != nil {
		return nil, err
	}
	defer s.release()
	n, overflow := s.factorPrecisely(l.e)
	// Neither of these has work for a second thread. The first rows of U⁻ᵀB do not
	// depend on the rest.
	u, z := s.a.Slice(0, n, 0, n), s.b.Slice(0, n, 0, s.b.Hi.Cols)
	workers.Of(l.e).Worth(32*float64(n)*float64(n)).For(2, func(task int) {
		if task == 1 {
			ddmat.Forward(l.e, u, z)
		} else if resolved := s.resolved(l.e, n, tolerance/doubleUnit); resolved < n {
			n, overflow = resolved, false
		}
	})
	outcomes := l.finish(s, sizes, n, sums.DoubleDouble)
	for i, size := range sizes {
		if size > n {
			outcomes[i].err = l.unresolved(n, overflow)
		}
	}
	return outcomes, nil
}

// tryFloat64 returns no outcomes if the first rung is not enough.
func (l *ladder) tryFloat64(sizes []int) ([]outcome, error) {
	s, err := l.build(false)
	if err != nil {
		return nil, err
	}
	defer s.release()
	n, u := s.a.Hi.Rows, linalg.Triangular{Stored: s.a.Hi}
	if growth := s.factorFloat64(l.e, tolerance/float64Unit); growth > tolerance/float64Unit {
		if s.refinable && len(sizes) == 1 && growth <= refinableErrors/float64Unit {
			return l.refine(s, u, growth)
		}
		return nil, nil
	}
	s.b.Lo = linalg.Dense{}
	l.e.SolveLeft(u.T(), s.b.Hi)
	outcomes := l.finish(s, sizes, n, sums.Float64)
	if slices.ContainsFunc(outcomes, func(o outcome) bool { return errors.As(o.err, new(*UnresolvedError)) }) {
		return nil, nil
	}
	return outcomes, nil
}

// finish back-substitutes for each size up to n, once B has become U⁻ᵀB. With
// zeros below it, a size's right-hand side also suits a larger size's factor, so
// sizes go in groups that fill the vectors.
func (l *ladder) finish(s *system, sizes []int, n int, precision sums.Precision) []outcome {
	outcomes, outputs := make([]outcome, len(sizes)), s.b.Hi.Cols
	solvable, each := sort.SearchInts(sizes, n+1), max(16/outputs, 1)
	explained := make([]dd.Float, 1+solvable) // ‖U⁻ᵀB‖² over each size's rows
	for i, from := 0, 0; i < solvable; i, from = i+1, sizes[i] {
		z := s.b.Slice(from, sizes[i], 0, outputs)
		explained[1+i] = explained[i].Add(dot(z, z))
	}
	groups := (solvable + each - 1) / each
	workers.Of(l.e).Worth(32*float64(n)*float64(n)).For(groups, func(task int) {
		end := solvable - task*each // the largest first
		first := max(end-each, 0)
		w := ddmat.New(sizes[end-1], (end-first)*outputs, s.b.Precise())
		solved := make([]solution, end-first)
		for i, size := range sizes[first:end] {
			z := s.b.Slice(0, size, 0, outputs)
			solved[i] = solution{w: w.Slice(0, size, i*outputs, (i+1)*outputs), explained: explained[1+first+i], precision: precision}
			solved[i].w.CopyFrom(z, false)
		}
		choleskyFactor{s.a.Slice(0, w.Hi.Rows, 0, w.Hi.Rows)}.backward(workers.Share(l.e, groups), w)
		for i := range solved {
			outcomes[first+i] = l.outcomeOf(s, solved[i])
		}
	})
	return outcomes
}

// outcomeOf makes a solution's model, unless that would cost it its six digits.
func (l *ladder) outcomeOf(s *system, solved solution) outcome {
	if s.growthAfter != nil {
		if growth, row := s.growthAfter(solved.w); !(growth*unitOf(solved.precision) <= tolerance) {
			return outcome{err: l.unresolved(row, false)}
		}
	}
	model, err := s.model(solved)
	return outcome{model, err}
}

// refine improves the float64 solution with double-double residuals, at O(n²) a
// step. It returns no outcome if that does not converge.
func (l *ladder) refine(rounded *system, u linalg.Triangular, growth float64) ([]outcome, error) {
	s, err := l.build(true)
	if err != nil {
		return nil, err
	}
	defer s.release()
	n, outputs := s.b.Hi.Rows, s.b.Hi.Cols
	s.scale = rounded.scale
	if growth*s.cancellation(n) > tolerance/doubleUnit {
		return nil, nil // the residuals would be no better than the sums
	}
	s.a.Symmetrize()
	w, step := ddmat.New(n, outputs, true), ddmat.New(n, outputs, true)
	for round := range maxRefinements {
		step.CopyFrom(s.b, false)
		if round > 0 {
			ddmat.MulAdd(l.e, ddmat.Product{C: step, A: s.a, B: w, Sign: -1, Transposed: true})
		}
		l.e.SolveCholesky(u, step.Hi)
		var change, size float64
		for i, scale := range rounded.scale {
			row := w.Hi.Row(i)
			for k, x := range step.Hi.Row(i) {
				row[k] += x
				change, size = max(change, math.Abs(x)/scale), max(size, math.Abs(row[k])/scale)
			}
		}
		if change <= tolerance*size {
			model, err := s.model(solution{w: ddmat.Matrix{Hi: w.Hi}, explained: dot(s.b, w), precision: sums.Float64})
			return []outcome{{model, err}}, nil
		}
	}
	return nil, nil
}

// dot returns the sum of the products of two matrices' elements.
func dot(a, b ddmat.Matrix) (sum dd.Float) {
	for i := range a.Hi.Rows {
		x, y := a.Row(i), b.Row(i)
		if x.Lo == nil {
			sum = sum.Add(dd.Of(floats.Dot(x.Hi, y.Hi)))
			continue
		}
		for j := range x.Hi {
			sum = sum.Add(x.At(j).Mul(y.At(j)))
		}
	}
	return sum
}
