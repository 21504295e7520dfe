package linalg

import (
	"fmt"
	"sync/atomic"

	"github.com/mnistridge/mnistridge/internal/memory"
	"github.com/mnistridge/mnistridge/internal/parallel"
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
	f := newFactorization(e.Kernels(), a, half)
	defer f.scratch.Release()

	// Blocks are handed out row by row, so each needs only earlier ones.
	// Nothing waits for a whole step: later blocks start as their inputs finish.
	e.team(float64(n)*float64(n)*float64(n)/6).For(len(f.done), func(task int) {
		i := 0
		for f.index(i+1, i+1) <= task && i+1 < f.blocks {
			i++
		}
		f.factorBlock(i, i+task-f.index(i, i))
		f.done[task].Store(true)
	})
	if failed := int(f.failed.Load()); failed > 0 {
		return Triangular{}, &PivotError{Index: failed - 1}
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
	backend *kernels.Backend
	a       Dense
	lower   bool
	side    int // of a block
	blocks  int // along the diagonal
	scratch *memory.Scratch
	done    []atomic.Bool
	failed  atomic.Int64 // one more than the pivot that failed
}

func newFactorization(backend *kernels.Backend, a Dense, half Half) *factorization {
	// Small blocks give threads more to share, and large ones move less data.
	// The choice decides how sums round, so it ignores the thread count.
	side := 192
	switch n := a.Rows; {
	case n <= 264:
		side = n
	case n <= 1600:
		side = 96
	}
	f := &factorization{backend: backend, a: a, lower: half == Lower, side: side, blocks: ceilDiv(a.Rows, side)}
	f.done = make([]atomic.Bool, f.blocks*(f.blocks+1)/2)
	f.scratch = memory.Borrow(len(f.done) * backend.PanelSize(side, side))
	return f
}

// index numbers the blocks with i ≤ j, row by row.
func (f *factorization) index(i, j int) int { return i*f.blocks - i*(i+1)/2 + j }

func (f *factorization) panel(i, j int) kernels.Panel {
	size := f.backend.PanelSize(f.side, f.side)
	return f.backend.Panel(f.scratch.Data[f.index(i, j)*size:][:size], f.side)
}

// await returns block (i, j) once it is finished.
func (f *factorization) await(i, j int) kernels.Panel {
	parallel.Await(f.done[f.index(i, j)].Load)
	return f.panel(i, j)
}

// factorBlock computes Uᵢⱼ from Uᵢᵢᵀ Uᵢⱼ = Aᵢⱼ − Σ Uₖᵢᵀ Uₖⱼ, over k < i.
func (f *factorization) factorBlock(i, j int) {
	if f.failed.Load() > 0 {
		return
	}
	n, view := f.a.Rows, f.a.View()
	if f.lower {
		view = view.T()
	}
	b := block{i * f.side, min((i+1)*f.side, n), j * f.side, min((j+1)*f.side, n)}
	u, upper := f.panel(i, j), kernels.UpperTriangle()
	view.pack(f.backend, u, b.i0, b.i1, b.j0, b.j1)
	for k := range i {
		subtractProduct(f.backend, u, f.await(k, i), f.await(k, j), b.rows(), b.cols(), f.side, upper.From(b.i0, b.j0))
	}
	if i < j {
		substitute(f.backend, u, f.await(i, i), b.rows(), b.cols(), false)
	} else if pivot := factorDiagonal(f.backend, u, b.rows()); pivot < b.rows() {
		// Every earlier diagonal block has finished, so the first failure wins.
		f.failed.CompareAndSwap(0, int64(b.i0+pivot+1))
	}
	unpacking := f.a.unpacking(u, b, upper, f.lower)
	f.backend.Unpack(&unpacking)
}

// factorDiagonal factors a packed block, one row of tiles at a time.
// It returns the first pivot that is not positive, or n.
func factorDiagonal(backend *kernels.Backend, u kernels.Panel, n int) int {
	strip := backend.Sizes().Strip
	for i := 0; i < n; i += strip {
		rows, above, diagonal := min(strip, n-i), u.From(0, i), u.From(i, i)
		subtractProduct(backend, diagonal, above, above, rows, n-i, i, kernels.Everything())
		if pivot := kernels.FactorSquare(&diagonal, rows); pivot < rows {
			return i + pivot
		}
		right := u.From(i, i+strip)
		backend.Substitute(&right, &diagonal, rows, n-i-strip, false)
	}
	return n
}
