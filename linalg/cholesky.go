package linalg

import (
	"fmt"

	"github.com/mnistridge/mnistridge/internal/memory"
	"github.com/mnistridge/mnistridge/kernels"
)

// A PivotError reports that a matrix is not positive definite.
type PivotError struct {
	// Index is the first pivot, counted from zero, that was not positive.
	// In a Gram matrix, that column depends on those before it.
	Index int
}

func (e *PivotError) Error() string {
	return fmt.Sprintf("linalg: matrix is not positive definite at pivot %d", e.Index)
}

// Cholesky factors a symmetric positive definite matrix in place. The half in
// which A is stored is replaced by U or by its transpose, where
//
//	A = UᵀU
//
// and U is upper triangular. It returns U. If A is not positive definite the
// error is a [*PivotError], and that half is left with arbitrary values.
func (e Engine) Cholesky(a Dense, half Half) (Triangular, error) {
	n := a.Rows
	if a.Cols != n {
		panic(errShape)
	}
	u := Triangular{Stored: a, Half: half, Transposed: half == Lower}
	if n == 0 {
		return u, nil
	}
	// Small blocks give threads more to share, and large ones move less data.
	// The choice decides how sums round, so it ignores the thread count.
	side := 192
	if n <= 264 {
		side = n
	} else if n <= 1600 {
		side = 96
	}
	f := &factorization{wavefront: newWavefront(n, side), backend: e.Kernels(), a: a, lower: half == Lower}
	f.scratch = memory.Borrow(len(f.done) * f.backend.PanelSize(side, side))
	defer f.scratch.Release()
	if err := f.run(e.TeamFor(float64(n)*float64(n)*float64(n)/6), f.factorBlock); err != nil {
		return Triangular{}, err
	}
	return u, nil
}

// SolveCholesky replaces B with (UᵀU)⁻¹B.
func (e Engine) SolveCholesky(u Triangular, b Dense) {
	e.SolveLeft(u.T(), b)
	e.SolveLeft(u, b)
}

// A factorization holds U in square blocks. Each is packed once, and stays so.
type factorization struct {
	*wavefront
	backend *kernels.Backend
	a       Dense
	lower   bool
	scratch *memory.Scratch
}

func (f *factorization) storage(i, j int) []float64 {
	size := f.backend.PanelSize(f.side, f.side)
	return f.scratch.Data[f.index(i, j)*size:][:size]
}

func (f *factorization) panel(i, j int) kernels.Panel {
	return f.backend.Panel(f.storage(i, j), f.side)
}

// factorBlock computes Uᵢⱼ from Uᵢᵢᵀ Uᵢⱼ = Aᵢⱼ − Σ Uₖᵢᵀ Uₖⱼ, over k < i.
func (f *factorization) factorBlock(i, j int) (goodPivots int) {
	b, u, upper, view := f.block(i, j), f.panel(i, j), kernels.UpperTriangle(), f.a.View()
	if f.lower {
		view = view.T()
	}
	view.pack(f.backend, u, b.i0, b.i1, b.j0, b.j1)
	for k := range i {
		f.await(k, i)
		f.await(k, j)
		step := subtraction(f.backend, u, f.panel(k, i), f.panel(k, j), b.rows(), b.cols(), f.side)
		step.Band = upper.From(b.i0, b.j0)
		// The next B may be in another core's cache, or in none.
		if k+1 < i && f.finished(k+1, j) {
			step.Upcoming = f.storage(k+1, j)
		} else if k+1 == i && i < j && f.finished(i, i) {
			step.Upcoming = f.storage(i, i)
		}
		f.backend.Multiply(step)
	}
	if goodPivots = b.rows(); i == j {
		goodPivots = factorDiagonal(f.backend, u, b.rows())
	} else {
		f.await(i, i)
		substitute(f.backend, u, f.panel(i, i), b.rows(), b.cols(), false)
	}
	unpacking := f.a.unpacking(u, b, upper, f.lower)
	f.backend.Unpack(&unpacking)
	return goodPivots
}

// factorDiagonal factors a packed block, one row of tiles at a time.
// It returns the first pivot that is not positive, or n.
func factorDiagonal(backend *kernels.Backend, u kernels.Panel, n int) int {
	strip := backend.Sizes().Strip
	for i := 0; i < n; i += strip {
		rows, above, diagonal := min(strip, n-i), u.From(0, i), u.From(i, i)
		backend.Multiply(subtraction(backend, diagonal, above, above, rows, n-i, i))
		if pivot := kernels.FactorSquare(&diagonal, rows); pivot < rows {
			return i + pivot
		}
		right := u.From(i, i+strip)
		backend.Substitute(&right, &diagonal, rows, n-i-strip, false)
	}
	return n
}
