package ladder

import (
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
	Tolerance   = 1e-6     // six digits
	Float64Unit = 0x1p-53  // the relative error of one rounding
	DoubleUnit  = 0x1p-104 // the same in double-double
	MinDiagonal = 1e-270   // below this, low words underflow
	MaxDiagonal = 1e290    // above this, sums and products may overflow
)

// The most that rounding errors may grow on each rung.
const (
	maxFloat64Growth = Tolerance / Float64Unit
	maxDoubleGrowth  = Tolerance / DoubleUnit
	// Each step of refinement multiplies the error by κ times the unit, so up to here it gains two digits.
	maxRefinableGrowth = 1e-2 / Float64Unit
	// The first rung's residuals are in float64, and are then good for two digits beyond the promise.
	maxSingleRungGrowth = maxFloat64Growth / 100
)

// A Rung names the way in which a system was solved.
type Rung string

// The rungs, from the cheapest.
const (
	RefinedFloat32 Rung = "float32, refined"
	Float64        Rung = "float64"
	RefinedFloat64 Rung = "float64, refined"
	DoubleDouble   Rung = "double-double"
)

// Precision returns that of the rung's solutions.
func (r Rung) Precision() sums.Precision {
	if r == DoubleDouble {
		return sums.DoubleDouble
	}
	return sums.Float64
}

// SmallWork is how many multiply-adds take no time to speak of in double-double.
const SmallWork = 4e6

// groupColumns is how many right-hand sides fill the vectors of a triangular solve.
const groupColumns = 16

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
	// Dwarfed is by how much one unknown may exceed the others, which need six digits of their own.
	Dwarfed float64
	// LeastGrowth is how much rounding errors grow even if A is well-conditioned.
	LeastGrowth float64
	// Refinable means that the precise system needs no pass over the rows.
	Refinable bool
	// Rows, if not nil, takes residuals from the rows themselves.
	Rows Residuals
	// GrowthAfter, if not nil, returns by how much errors grow as a solution is put
	// to use, and the row that is most to blame.
	GrowthAfter func(w ddmat.Matrix) (growth float64, row int)
	// Use takes each solution while A still holds its factor, on any thread. It may reject one,
	// and is called again if the next rung is tried.
	Use func(Solution) *Failure
	// Release frees A, once its rung is over.
	Release func()

	scale []float64 // gives A a unit diagonal
	norm  float64   // of the scaled A, once it is known
}

// A Solution solves the first rows and columns of a system.
type Solution struct {
	Place     int // among the sizes
	W         ddmat.Matrix
	Explained dd.Float // the sum of B∘W
	Rung      Rung
}

// A Ladder builds one system, in float64 or in double-double.
type Ladder struct {
	Engine linalg.Engine
	Build  func(precise bool) (*System, error)
	// BuildSingle, if not nil, sums A in float32, for a system of one size. It returns nil if that would not pay.
	BuildSingle func() (*System, error)
	// SkipFloat64 starts at double-double. Failing at the earlier rungs sets it.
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
		failures, err := l.ClimbCheaply(sizes...)
		if failures != nil || err != nil {
			return failures, err
		}
	}
	l.SkipFloat64 = true
	return l.solvePrecisely(sizes)
}

// ClimbCheaply is [Ladder.Climb] on the rungs below double-double. It returns nil if they are not enough.
func (l *Ladder) ClimbCheaply(sizes ...int) ([]*Failure, error) {
	failures, err := l.trySingle()
	if failures != nil || err != nil {
		return failures, err
	}
	return l.tryFloat64(sizes)
}

// solvePrecisely is the last rung.
func (l *Ladder) solvePrecisely(sizes []int) ([]*Failure, error) {
	s, err := l.Build(true)
	if err != nil {
		return nil, err
	}
	defer s.Release()
	factored, overflow := s.FactorPrecisely(l.Engine)

	// Neither the condition estimate nor the forward solve has work for a second thread, so they run side by side.
	// The first rows of U⁻ᵀB do not depend on the rest, so they hold however many are resolved.
	u := s.A.Slice(0, factored, 0, factored)
	b := s.B.Slice(0, factored, 0, s.B.Hi.Cols)
	resolved := factored
	workers.Of(l.Engine).Worth(solveWork(factored)).For(2, func(task int) {
		if task == 0 {
			resolved = s.Resolved(l.Engine, factored, maxDoubleGrowth)
		} else {
			ddmat.Forward(l.Engine, u, b)
		}
	})

	failures := l.finish(s, sizes, resolved, DoubleDouble)
	for i, size := range sizes {
		if size > resolved {
			failures[i] = &Failure{Index: resolved, Overflow: overflow && resolved == factored}
		}
	}
	return failures, nil
}

// solveWork estimates the operations in a triangular solve of order n, to judge whether threads are worth starting.
func solveWork(n int) float64 { return 2 * groupColumns * float64(n) * float64(n) }

// trySingle is the first rung. It returns nil if that is not enough.
func (l *Ladder) trySingle() ([]*Failure, error) {
	if l.BuildSingle == nil {
		return nil, nil
	}
	s, err := l.BuildSingle()
	if s == nil {
		return nil, err
	}
	defer s.Release()
	if s.FactorFloat64(l.Engine, maxSingleRungGrowth) > maxSingleRungGrowth {
		return nil, nil
	}
	return l.refineByRows(s, RefinedFloat32)
}

// tryFloat64 has the rungs that share a float64 factor. It returns nil if they are not enough.
func (l *Ladder) tryFloat64(sizes []int) ([]*Failure, error) {
	s, err := l.Build(false)
	if err != nil {
		return nil, err
	}
	defer s.Release()
	growth := s.FactorFloat64(l.Engine, maxFloat64Growth)
	u := linalg.Triangular{Stored: s.A.Hi}
	if growth > maxFloat64Growth {
		switch {
		case len(sizes) > 1 || growth > maxRefinableGrowth:
		case s.Refinable:
			return l.refine(s, u, growth)
		case s.Rows != nil && s.LeastGrowth <= maxFloat64Growth && s.Dwarfed <= maxDwarfedByRows:
			return l.refineByRows(s, RefinedFloat64)
		}
		return nil, nil
	}
	s.B.Lo = linalg.Dense{}
	l.Engine.SolveLeft(u.T(), s.B.Hi)
	failures := l.finish(s, sizes, s.A.Hi.Rows, Float64)
	if slices.ContainsFunc(failures, func(f *Failure) bool { return f != nil }) {
		return nil, nil
	}
	return failures, nil
}

// finish back-substitutes for each size up to n, once B has become U⁻ᵀB, and offers the solutions.
// The sizes go in groups that fill the vectors.
func (l *Ladder) finish(s *System, sizes []int, n int, rung Rung) []*Failure {
	solvable := sort.SearchInts(sizes, n+1)
	explained := s.explained(sizes[:solvable])
	perGroup := max(groupColumns/s.B.Hi.Cols, 1)
	groups := (solvable + perGroup - 1) / perGroup

	team := workers.Of(l.Engine).Worth(float64(groups) * solveWork(n))
	solutions := make([]ddmat.Matrix, solvable)
	team.For(groups, func(group int) {
		end := solvable - group*perGroup // the largest first
		first := max(end-perGroup, 0)
		copy(solutions[first:], s.backSubstitute(workers.Share(l.Engine, groups), sizes[first:end]))
	})
	failures := make([]*Failure, len(sizes))
	team.For(solvable, func(task int) {
		place := solvable - 1 - task
		failures[place] = s.offer(Solution{Place: place, W: solutions[place], Explained: explained[place], Rung: rung})
	})
	return failures
}

// explained returns the sum of B∘W for each size, once B has become Z = U⁻ᵀB. That is ‖Z‖² over the size's rows.
func (s *System) explained(sizes []int) []dd.Float {
	explained := make([]dd.Float, len(sizes))
	var sum dd.Float
	from := 0
	for i, size := range sizes {
		z := s.B.Slice(from, size, 0, s.B.Hi.Cols)
		sum = sum.Add(Dot(z, z))
		explained[i] = sum
		from = size
	}
	return explained
}

// backSubstitute returns W = U⁻¹Z for each size, once B has become Z. With zeros below it, a size's Z also suits
// a larger size's factor, so one solve serves them all.
func (s *System) backSubstitute(e linalg.Engine, sizes []int) []ddmat.Matrix {
	outputs := s.B.Hi.Cols
	largest := sizes[len(sizes)-1]
	sideBySide := ddmat.New(largest, len(sizes)*outputs, s.B.Precise())
	solutions := make([]ddmat.Matrix, len(sizes))
	for i, size := range sizes {
		solutions[i] = sideBySide.Slice(0, size, i*outputs, (i+1)*outputs)
		solutions[i].CopyFrom(s.B.Slice(0, size, 0, outputs), false)
	}
	Factor{U: s.A.Slice(0, largest, 0, largest)}.Backward(e, sideBySide)
	return solutions
}

// offer passes a solution on, unless its use would cost it its six digits.
func (s *System) offer(solved Solution) *Failure {
	if s.GrowthAfter != nil {
		growth, row := s.GrowthAfter(solved.W)
		if !(growth*UnitOf(solved.Rung.Precision()) <= Tolerance) {
			return &Failure{Index: row}
		}
	}
	return s.Use(solved)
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
