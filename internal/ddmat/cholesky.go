package ddmat

import (
	"github.com/mnistridge/mnistridge/internal/ddvec"
	"github.com/mnistridge/mnistridge/internal/micro"
	"github.com/mnistridge/mnistridge/internal/parallel"
	"github.com/mnistridge/mnistridge/internal/tiling"
	"github.com/mnistridge/mnistridge/internal/workers"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/linalg/dd"
)

const (
	// cost is how many float64 multiply-adds a double-double one is worth.
	cost = 6
	// blockSide is the side of a block: the kernel sums so many rows between normalizations.
	blockSide = 64
	// tileRows is how many rows a solve finishes between products.
	tileRows = 4
)

// Cholesky is [linalg.Engine.Cholesky] in double-double, on the upper half of A; the
// lower half becomes arbitrary. After a [*linalg.PivotError], the rows and columns
// before that pivot hold their own factor.
func Cholesky(e linalg.Engine, a Matrix) error { return factorBlocks(e, a, factorOrStop) }

// SkippingCholesky is [Cholesky] that goes on past a pivot that is not positive,
// as if that row and column were absent. Its row of U is zero, and the solves give its
// unknown the value zero.
func SkippingCholesky(e linalg.Engine, a Matrix) {
	_ = factorBlocks(e, a, factorOrSkip) // only cancelling can fail it, which the caller checks
}

// A pivoting says what a forward substitution does with each pivot.
type pivoting int

const (
	divide       pivoting = iota // it is already rooted
	factorOrStop                 // root it, or stop if it is not positive
	factorOrSkip                 // root it, or take it as zero
)

func factorBlocks(e linalg.Engine, a Matrix, onDiagonal pivoting) error {
	n, backend := a.Hi.Rows, workers.Kernels(e)
	if a.Hi.Cols != n {
		panic(errNotSquare)
	}
	w := tiling.NewWavefront(n, blockSide)
	team := workers.Of(e).Worth(cost * float64(n) * float64(n) * float64(n) / 6)
	// Uᵢᵢᵀ Uᵢⱼ = Aᵢⱼ − Σ Uₖᵢᵀ Uₖⱼ, over k < i.
	goodPivots, err := w.Run(team, func(i, j int) int {
		b := w.Block(i, j)
		for k := range i {
			w.Await(k, i)
			w.Await(k, j)
			uki, ukj := a.panel(k*blockSide, b.I0, false), a.panel(k*blockSide, b.J0, false)
			backend.MultiplyDD(a.panel(b.I0, b.J0, false), uki, ukj,
				b.Rows(), b.Cols(), blockSide, -1, micro.UpperTriangle().From(b.I0, b.J0))
		}
		u, x := a.Slice(b.I0, b.I1, b.I0, b.I1), a.Slice(b.I0, b.I1, b.J0, b.J1)
		if i == j {
			return substitute(backend, u, x, onDiagonal)
		}
		w.Await(i, i)
		return substitute(backend, u, x, divide)
	})
	if err == nil && goodPivots < n {
		return &linalg.PivotError{Index: goodPivots}
	}
	return err
}

// substitute solves UᵀX = B in place, and gives a zero pivot a row of zeros. When it
// factors, X is U itself. It returns the number of rows finished.
func substitute(backend *micro.Backend, u, x Matrix, mode pivoting) int {
	n, wide := x.Hi.Rows, x.padded()
	factor := mode != divide
	for top := 0; top < n; top += tileRows {
		end := min(top+tileRows, n)
		left := 0 // of U, only the vectors from the diagonal on matter
		if factor {
			left = top &^ 7
		}
		backend.MultiplyDD(x.panel(top, left, false), u.panel(0, top, false), x.panel(0, left, false),
			end-top, x.Hi.Cols-left, top, -1, micro.Everything())
		for i := top; i < end; i++ {
			pivot, row := u.At(i, i), wide.Row(i).Slice(left, wide.Hi.Cols)
			var inverse dd.Float
			switch {
			case factor && pivot.Hi > 0:
				inverse = pivot.Sqrt().Inverse()
			case mode == factorOrStop:
				return i
			case mode == divide:
				inverse = inverseOrZero(pivot)
			}
			backend.ScaleAddDD(row, ddvec.Vector{}, row, inverse)
			for below := i + 1; below < end; below++ {
				target := wide.Row(below).Slice(left, wide.Hi.Cols)
				backend.ScaleAddDD(target, target, row, u.At(i, below).Neg())
			}
		}
	}
	return n
}

// inverseOrZero inverts a pivot, unless it is one that was skipped.
func inverseOrZero(pivot dd.Float) dd.Float {
	if pivot.Hi == 0 {
		return dd.Float{}
	}
	return pivot.Inverse()
}

// padded returns the matrix widened to whole vectors.
func (d Matrix) padded() Matrix {
	d.Hi.Cols = tiling.RoundUp(d.Hi.Cols, 8)
	d.Lo.Cols = d.Hi.Cols
	return d
}

// solveWidth is how many columns of B are solved together.
const solveWidth = 16

// Forward replaces B with U⁻ᵀB, for U from [Cholesky]. By blocks of rows,
//
//	Uᵢᵢᵀ Xᵢ = Bᵢ − Σ Uₖᵢᵀ Xₖ, over k < i.
func Forward(e linalg.Engine, u, b Matrix) {
	backend, n := workers.Kernels(e), b.Hi.Rows
	eachBlock(e, u, b, func(x Matrix, step int, await func(step int)) {
		top := step * blockSide
		end := min(top+blockSide, n)
		for earlier := range step {
			await(earlier)
			k := earlier * blockSide
			backend.MultiplyDD(x.panel(top, 0, false), u.panel(k, top, false), x.panel(k, 0, false),
				end-top, x.Hi.Cols, blockSide, -1, micro.Everything())
		}
		substitute(backend, u.Slice(top, end, top, end), x.Slice(top, end, 0, x.Hi.Cols), divide)
	})
}

// Backward replaces B with U⁻¹B, for U from [Cholesky]. By blocks of rows, from the last,
//
//	Uᵢᵢ Xᵢ = Bᵢ − Σ Uᵢₖ Xₖ, over k > i.
func Backward(e linalg.Engine, u, b Matrix) {
	backend, n := workers.Kernels(e), b.Hi.Rows
	eachBlock(e, u, b, func(x Matrix, step int, await func(step int)) {
		end := n - step*blockSide
		top := max(end-blockSide, 0)
		for earlier := range step {
			await(earlier)
			k := n - (earlier+1)*blockSide
			backend.MultiplyDD(x.panel(top, 0, false), u.panel(k, top, true), x.panel(k, 0, false),
				end-top, x.Hi.Cols, blockSide, -1, micro.Everything())
		}
		substituteBack(backend, u.Slice(top, end, top, end), x.Slice(top, end, 0, x.Hi.Cols))
	})
}

// eachBlock schedules a triangular solve, in which each step finishes a block of rows of a few columns x.
// A step takes its terms as the earlier ones finish, so threads can share even a few columns.
func eachBlock(e linalg.Engine, u, b Matrix, solve func(x Matrix, step int, await func(step int))) {
	team, n := solvingTeam(e, u, b), b.Hi.Rows
	panels := tiling.CeilDiv(b.Hi.Cols, solveWidth)
	solved := make([]parallel.Flag, tiling.CeilDiv(n, blockSide)*panels)
	team.For(len(solved), func(task int) {
		defer solved[task].Set()
		step, panel := task/panels, task%panels
		x := b.Slice(0, n, panel*solveWidth, min((panel+1)*solveWidth, b.Hi.Cols))
		solve(x, step, func(earlier int) { solved[earlier*panels+panel].Await() })
	})
}

// substituteBack solves UX = B in place, and gives a zero pivot a row of zeros.
func substituteBack(backend *micro.Backend, u, x Matrix) {
	n, wide := x.Hi.Rows, x.padded()
	for end := n; end > 0; end -= tileRows {
		top := max(end-tileRows, 0)
		backend.MultiplyDD(x.panel(top, 0, false), u.panel(end, top, true), x.panel(end, 0, false),
			end-top, x.Hi.Cols, n-end, -1, micro.Everything())
		for i := end - 1; i >= top; i-- {
			row := wide.Row(i)
			backend.ScaleAddDD(row, ddvec.Vector{}, row, inverseOrZero(u.At(i, i)))
			for above := top; above < i; above++ {
				backend.ScaleAddDD(wide.Row(above), wide.Row(above), row, u.At(above, i).Neg())
			}
		}
	}
}

// solvingTeam checks the shapes of a solve, and returns the team that it is worth.
func solvingTeam(e linalg.Engine, u, b Matrix) parallel.Team {
	n, cols := b.Hi.Rows, b.Hi.Cols
	if u.Hi.Rows != u.Hi.Cols {
		panic(errNotSquare)
	}
	if u.Hi.Rows != n {
		panic(errRightSide)
	}
	// A few columns fill whole vectors, and their n²/2 products run at about half of a wide product's speed.
	return workers.Of(e).Worth(cost * float64(n) * float64(n) * float64(tiling.RoundUp(cols, 8)))
}
