package linalg

import (
	"fmt"

	"github.com/mnistridge/mnistridge/internal/memory"
	"github.com/mnistridge/mnistridge/internal/micro"
	"github.com/mnistridge/mnistridge/internal/parallel"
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
// error is a [*PivotError], and that half is left with arbitrary values. If the
// engine is cancelled the error wraps context.Canceled, and U has arbitrary values.
func (e Engine) Cholesky(a Dense, half Half) (Triangular, error) {
	a.mustBeSquare()
	n := a.Rows
	u := Triangular{Stored: a, Half: half, Transposed: half == Lower}
	if n == 0 {
		return u, nil
	}
	// Small blocks give threads more to share, and large ones move less data.
	// The choice decides how sums round, so it ignores the thread count.
	side, work := min(max(n/16/24*24, 96), 240), float64(n)*float64(n)*(float64(n)/6+10)
	work *= 8 / float64(e.micro().Sizes().Strip) // narrower vectors take longer
	if work < 2*parallel.WorkPerThread {
		side = n
	}
	f, view := &factorization{wavefront: newWavefront(n, side), backend: e.micro()}, a.View()
	view.transposed = half == Lower
	f.a = view.panel(f.backend)
	f.scratch = memory.Borrow(len(f.done) * f.backend.PanelSize(side, side))
	defer f.scratch.Release()
	return u, f.run(e.team().Worth(work), f.factorBlock)
}

// SolveCholesky replaces B with (UᵀU)⁻¹B.
func (e Engine) SolveCholesky(u Triangular, b Dense) {
	e.SolveLeft(u.T(), b)
	e.SolveLeft(u, b)
}

// A factorization holds U in square blocks. Each is packed once, and stays so.
type factorization struct {
	*wavefront
	backend *micro.Backend
	a       micro.Panel // its upper half
	scratch *memory.Scratch
}

func (f *factorization) storage(i, j int) []float64 {
	size := f.backend.PanelSize(f.side, f.side)
	return f.scratch.Data[f.index(i, j)*size:][:size]
}

func (f *factorization) panel(i, j int) micro.Panel {
	return f.backend.Panel(f.storage(i, j), f.side)
}

// factorBlock computes Uᵢⱼ from Uᵢᵢᵀ Uᵢⱼ = Aᵢⱼ − Σ Uₖᵢᵀ Uₖⱼ, over k < i. The panel
// gathers what is subtracted; Aᵢⱼ joins it as each row of tiles is solved.
func (f *factorization) factorBlock(i, j int) (goodPivots int) {
	b, u := f.block(i, j), f.panel(i, j)
	for k := range i {
		f.await(k, i)
		f.await(k, j)
		step := subtraction(f.backend, u, f.panel(k, i), f.panel(k, j), b.rows(), b.cols(), f.side)
		step.Band, step.Beta = micro.UpperTriangle().From(b.i0, b.j0), float64(min(k, 1))
		// The next B may be in another core's cache, or in none.
		if k+1 < i && f.finished(k+1, j) {
			step.Upcoming = f.storage(k+1, j)
		} else if k+1 == i && i < j && f.finished(i, i) {
			step.Upcoming = f.storage(i, i)
		}
		f.backend.Multiply(step)
	}
	if i < j {
		f.await(i, i)
	}
	home := f.a.From(b.i0, b.j0)
	return f.backend.Substitute(&micro.Substitution{X: u, T: f.panel(i, i), Home: &home, Rows: b.rows(), Cols: b.cols(), Fresh: i == 0, Factor: i == j})
}
