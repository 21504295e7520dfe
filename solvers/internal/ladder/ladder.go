package ladder

import (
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

// The promise, and the arithmetic that must keep it.
const (
	Tolerance   = 1e-6 // six digits
	Float64Unit = 0x1p-53
	DoubleUnit  = 0x1p-104
	MinDiagonal = 1e-270 // below this, low words underflow
	MaxDiagonal = 1e290
)

const (
	maxRefinements  = 6
	refinableErrors = 1e-2 // κ times the unit, up to which refinement converges
)

// A System is A·W = B, for a symmetric A in its upper half.
type System struct {
	A, B ddmat.Matrix
	// Penalty is the part of A's diagonal that A stays semidefinite without.
	Penalty []float64
	// Summed, if not nil, is A's diagonal as it was when it was rounded.
	// Any excess over A's own has cancelled, and taken digits with it.
	Summed []float64
	// Cancelled is by how much B shrank after it was rounded.
	Cancelled float64
	// LeastGrowth is how much rounding errors grow even if A is well-conditioned.
	LeastGrowth float64
	// Refinable means that the precise system needs no pass over the rows.
	Refinable bool
	// GrowthAfter, if not nil, returns by how much errors grow as a solution is put
	// to use, and the row that is most to blame.
	GrowthAfter func(w ddmat.Matrix) (growth float64, row int)
	// Use takes each solution while A still holds its factor, on any thread. It may reject one,
	// and is called again if the next rung is tried.
	Use     func(Solution) *Failure
	Release func()

	scale []float64 // gives A a unit diagonal
	norm  float64   // of the scaled A, once it is known
}

// A Solution solves the first rows and columns of a system.
type Solution struct {
	Place     int // among the sizes
	W         ddmat.Matrix
	Explained dd.Float // the sum of B∘W
	Precision sums.Precision
}

// A Ladder builds one system, in float64 or in double-double.
type Ladder struct {
	Engine linalg.Engine
	Build  func(precise bool) (*System, error)
	// SkipFloat64 starts at the second rung. Failing at the first one sets it.
	SkipFloat64 bool
}

// A Failure says why no rung could give six digits.
type Failure struct {
	Index    int  // of the first row and column that could not be solved
	Overflow bool // its diagonal is too large for float64
}

// Climb solves the leading part of the system for each of sizes, which ascend.
// One factor serves them all. A size that was solved has a nil failure.
func (l *Ladder) Climb(sizes ...int) ([]*Failure, error) {
	if !l.SkipFloat64 {
		if failures, err := l.tryFloat64(sizes); failures != nil || err != nil {
			return failures, err
		}
		l.SkipFloat64 = true
	}
	s, err := l.Build(true)
	if err != nil {
		return nil, err
	}
	defer s.Release()
	n, overflow := s.FactorPrecisely(l.Engine)
	// Neither of these has work for a second thread. The first rows of U⁻ᵀB do not
	// depend on the rest.
	u, z := s.A.Slice(0, n, 0, n), s.B.Slice(0, n, 0, s.B.Hi.Cols)
	workers.Of(l.Engine).Worth(32*float64(n)*float64(n)).For(2, func(task int) {
		if task == 1 {
			ddmat.Forward(l.Engine, u, z)
		} else if resolved := s.Resolved(l.Engine, n, Tolerance/DoubleUnit); resolved < n {
			n, overflow = resolved, false
		}
	})
	failures := l.finish(s, sizes, n, sums.DoubleDouble)
	for i, size := range sizes {
		if size > n {
			failures[i] = &Failure{Index: n, Overflow: overflow}
		}
	}
	return failures, nil
}

// tryFloat64 returns nil if the first rung is not enough.
func (l *Ladder) tryFloat64(sizes []int) ([]*Failure, error) {
	s, err := l.Build(false)
	if err != nil {
		return nil, err
	}
	defer s.Release()
	n, u := s.A.Hi.Rows, linalg.Triangular{Stored: s.A.Hi}
	if growth := s.FactorFloat64(l.Engine, Tolerance/Float64Unit); growth > Tolerance/Float64Unit {
		if s.Refinable && len(sizes) == 1 && growth <= refinableErrors/Float64Unit {
			return l.refine(s, u, growth)
		}
		return nil, nil
	}
	s.B.Lo = linalg.Dense{}
	l.Engine.SolveLeft(u.T(), s.B.Hi)
	failures := l.finish(s, sizes, n, sums.Float64)
	if slices.ContainsFunc(failures, func(f *Failure) bool { return f != nil }) {
		return nil, nil
	}
	return failures, nil
}

// finish back-substitutes for each size up to n, once B has become U⁻ᵀB. With
// zeros below it, a size's right-hand side also suits a larger size's factor, so
// sizes go in groups that fill the vectors.
func (l *Ladder) finish(s *System, sizes []int, n int, precision sums.Precision) []*Failure {
	failures, outputs := make([]*Failure, len(sizes)), s.B.Hi.Cols
	solvable, each := sort.SearchInts(sizes, n+1), max(16/outputs, 1)
	explained := make([]dd.Float, 1+solvable) // ‖U⁻ᵀB‖² over each size's rows
	for i, from := 0, 0; i < solvable; i, from = i+1, sizes[i] {
		z := s.B.Slice(from, sizes[i], 0, outputs)
		explained[1+i] = explained[i].Add(Dot(z, z))
	}
	groups := (solvable + each - 1) / each
	workers.Of(l.Engine).Worth(32*float64(n)*float64(n)).For(groups, func(task int) {
		end := solvable - task*each // the largest first
		first := max(end-each, 0)
		w := ddmat.New(sizes[end-1], (end-first)*outputs, s.B.Precise())
		solved := make([]Solution, end-first)
		for i, size := range sizes[first:end] {
			z := s.B.Slice(0, size, 0, outputs)
			solved[i] = Solution{
				Place: first + i, W: w.Slice(0, size, i*outputs, (i+1)*outputs),
				Explained: explained[1+first+i], Precision: precision,
			}
			solved[i].W.CopyFrom(z, false)
		}
		Factor{s.A.Slice(0, w.Hi.Rows, 0, w.Hi.Rows)}.Backward(workers.Share(l.Engine, groups), w)
		for i := range solved {
			failures[first+i] = s.offer(solved[i])
		}
	})
	return failures
}

// offer passes a solution on, unless its use would cost it its six digits.
func (s *System) offer(solved Solution) *Failure {
	if s.GrowthAfter != nil {
		growth, row := s.GrowthAfter(solved.W)
		if !(growth*UnitOf(solved.Precision) <= Tolerance) {
			return &Failure{Index: row}
		}
	}
	return s.Use(solved)
}

// refine improves the float64 solution with double-double residuals, at O(n²) a
// step. It returns nil if that does not converge.
func (l *Ladder) refine(rounded *System, u linalg.Triangular, growth float64) ([]*Failure, error) {
	s, err := l.Build(true)
	if err != nil {
		return nil, err
	}
	defer s.Release()
	n, outputs := s.B.Hi.Rows, s.B.Hi.Cols
	s.scale = rounded.scale
	if growth*s.cancellation(n) > Tolerance/DoubleUnit {
		return nil, nil // the residuals would be no better than the sums
	}
	s.A.Symmetrize()
	w, step := ddmat.New(n, outputs, true), ddmat.New(n, outputs, true)
	for round := range maxRefinements {
		step.CopyFrom(s.B, false)
		if round > 0 {
			ddmat.MulAdd(l.Engine, ddmat.Product{C: step, A: s.A, B: w, Sign: -1, Transposed: true})
		}
		l.Engine.SolveCholesky(u, step.Hi)
		var change, size float64
		for i, scale := range rounded.scale {
			row := w.Hi.Row(i)
			for k, x := range step.Hi.Row(i) {
				row[k] += x
				change, size = max(change, math.Abs(x)/scale), max(size, math.Abs(row[k])/scale)
			}
		}
		if change <= Tolerance*size {
			solved := Solution{W: ddmat.Matrix{Hi: w.Hi}, Explained: Dot(s.B, w), Precision: sums.Float64}
			return []*Failure{s.offer(solved)}, nil
		}
	}
	return nil, nil
}

// Dot returns the sum of the products of two matrices' elements.
func Dot(a, b ddmat.Matrix) (sum dd.Float) {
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

// SmallWork is the multiply-adds that take no time to speak of in double-double.
const SmallWork = 4e6
