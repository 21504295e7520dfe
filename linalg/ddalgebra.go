package linalg

import (
	"github.com/mnistridge/mnistridge/internal/micro"
	"github.com/mnistridge/mnistridge/linalg/dd"
)

const (
	// ddCost is how many float64 multiply-adds a double-double one is worth.
	ddCost = 6
	// ddBlock is the side of a block: the kernel sums so many rows between normalizations.
	ddBlock = 64
	// ddTileRows is how many rows a solve finishes between products.
	ddTileRows = 4
)

// A DDProduct describes C += Sign·AᵀB in double-double.
type DDProduct struct {
	C, A, B    DD
	Sign       float64 // 1 or −1
	Transposed bool    // A holds Aᵀ, which makes the product an ordinary one
	Upper      bool    // only C's upper triangle matters
}

// MulAddDD computes p.
func (e Engine) MulAddDD(p DDProduct) {
	depth, rows, cols := p.A.Hi.Rows, p.A.Hi.Cols, p.B.Hi.Cols
	if p.Transposed {
		depth, rows = rows, depth
	}
	if p.B.Hi.Rows != depth || p.C.Hi.Rows != rows || p.C.Hi.Cols != cols {
		panic(errShape)
	}
	backend, band := e.micro(), micro.Everything()
	if p.Upper {
		band = micro.UpperTriangle()
	}
	blocks := tile(rows, cols, ddBlock, 2*ddBlock, band)
	e.team().Worth(ddCost*float64(rows)*float64(roundUp(cols, 8))*float64(depth)).For(len(blocks), func(task int) {
		b := blocks[task]
		backend.MultiplyPairs(p.C.panel(b.i0, b.j0, false), p.A.panel(0, b.i0, p.Transposed), p.B.panel(0, b.j0, false),
			b.rows(), b.cols(), depth, p.Sign, band.From(b.i0, b.j0))
	})
}

// CholeskyDD is [Engine.Cholesky] in double-double, on the upper half of A; the
// lower half becomes arbitrary. After a [*PivotError], the rows and columns
// before that pivot hold their own factor.
func (e Engine) CholeskyDD(a DD) error { return e.choleskyDD(a, factorOrStop) }

// SkippingCholeskyDD is [Engine.CholeskyDD] that goes on past a pivot that is not positive,
// as if that row and column were absent. Its row of U is zero, and the solves give its
// unknown the value zero.
func (e Engine) SkippingCholeskyDD(a DD) {
	_ = e.choleskyDD(a, factorOrSkip) // only cancelling can fail it, which the caller checks
}

// A pivoting says what a forward substitution does with each pivot.
type pivoting int

const (
	divide       pivoting = iota // it is already rooted
	factorOrStop                 // root it, or stop if it is not positive
	factorOrSkip                 // root it, or take it as zero
)

func (e Engine) choleskyDD(a DD, onDiagonal pivoting) error {
	n, backend := a.Hi.Rows, e.micro()
	if a.Hi.Cols != n {
		panic(errShape)
	}
	w := newWavefront(n, ddBlock)
	return w.run(e.team().Worth(ddCost*float64(n)*float64(n)*float64(n)/6), func(i, j int) int {
		b := w.block(i, j)
		for k := range i {
			w.await(k, i)
			w.await(k, j)
			backend.MultiplyPairs(a.panel(b.i0, b.j0, false), a.panel(k*ddBlock, b.i0, false), a.panel(k*ddBlock, b.j0, false),
				b.rows(), b.cols(), ddBlock, -1, micro.UpperTriangle().From(b.i0, b.j0))
		}
		u, x := a.Slice(b.i0, b.i1, b.i0, b.i1), a.Slice(b.i0, b.i1, b.j0, b.j1)
		if i == j {
			return forwardDD(backend, u, x, onDiagonal)
		}
		w.await(i, i)
		return forwardDD(backend, u, x, divide)
	})
}

// forwardDD solves UᵀX = B in place, and gives a zero pivot a row of zeros. When it
// factors, X is U itself. It returns the number of rows finished.
func forwardDD(backend *micro.Backend, u, x DD, mode pivoting) int {
	n, wide, factor := x.Hi.Rows, x.padded(), mode != divide
	for top := 0; top < n; top += ddTileRows {
		end, left := min(top+ddTileRows, n), 0
		if factor {
			left = top &^ 7
		}
		backend.MultiplyPairs(x.panel(top, left, false), u.panel(0, top, false), x.panel(0, left, false),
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
			backend.ScaleAddPairs(row, dd.Vector{}, row, inverse)
			for below := i + 1; below < end; below++ {
				target := wide.Row(below).Slice(left, wide.Hi.Cols)
				backend.ScaleAddPairs(target, target, row, u.At(i, below).Neg())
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
func (d DD) padded() DD {
	d.Hi.Cols = roundUp(d.Hi.Cols, 8)
	d.Lo.Cols = d.Hi.Cols
	return d
}

// ForwardDD replaces B with U⁻ᵀB, for U from [Engine.CholeskyDD].
func (e Engine) ForwardDD(u, b DD) {
	e.eachColumnBlock(u, b, func(x DD) { forwardDD(e.micro(), u, x, divide) })
}

// BackwardDD replaces B with U⁻¹B, for U from [Engine.CholeskyDD].
func (e Engine) BackwardDD(u, b DD) {
	backend, n := e.micro(), b.Hi.Rows
	e.eachColumnBlock(u, b, func(x DD) {
		wide := x.padded()
		for end := n; end > 0; end -= ddTileRows {
			top := max(end-ddTileRows, 0)
			backend.MultiplyPairs(x.panel(top, 0, false), u.panel(end, top, true), x.panel(end, 0, false),
				end-top, x.Hi.Cols, n-end, -1, micro.Everything())
			for i := end - 1; i >= top; i-- {
				row := wide.Row(i)
				backend.ScaleAddPairs(row, dd.Vector{}, row, inverseOrZero(u.At(i, i)))
				for above := top; above < i; above++ {
					backend.ScaleAddPairs(wide.Row(above), wide.Row(above), row, u.At(above, i).Neg())
				}
			}
		}
	})
}

func (e Engine) eachColumnBlock(u, b DD, solve func(x DD)) {
	n, cols := b.Hi.Rows, b.Hi.Cols
	if u.Hi.Rows != n || u.Hi.Cols != n {
		panic(errShape)
	}
	const width = 16
	e.team().Worth(ddCost*float64(n)*float64(n)*float64(cols)/2).Batches(cols, width, func(from, to int) {
		solve(b.Slice(0, n, from, to))
	})
}
