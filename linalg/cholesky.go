package linalg

import (
	"fmt"

	"github.com/mnistridge/mnistridge/internal/memory"
	"github.com/mnistridge/mnistridge/internal/micro"
	"github.com/mnistridge/mnistridge/internal/parallel"
	"github.com/mnistridge/mnistridge/internal/tiling"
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
	side := min(max(n/16/24*24, 96), 240)
	work := float64(n) * float64(n) * (float64(n)/6 + 10)
	work *= 8 / float64(e.micro().Sizes().Strip) // narrower vectors take longer
	if work < 2*parallel.WorkPerThread {
		side = n
	}
	f := &factorization{Wavefront: tiling.NewWavefront(n, side), side: side, backend: e.micro()}
	view := a.View()
	view.transposed = half == Lower
	f.a = view.panel(f.backend)
	f.scratch = memory.Borrow(f.Len() * f.backend.PanelSize(side, side))
	defer f.scratch.Release()
	goodPivots, err := f.Run(e.team().Worth(work), f.factorBlock)
	if err == nil && goodPivots < n {
		err = &PivotError{Index: goodPivots}
	}
	return u, err
}

// SolveCholesky replaces B with (UᵀU)⁻¹B.
func (e Engine) SolveCholesky(u Triangular, b Dense) {
	e.SolveLeft(u.T(), b)
	e.SolveLeft(u, b)
}

// A factorization holds U in square blocks. Each is packed once, and stays so.
type factorization struct {
	*tiling.Wavefront
	side    int // of a block
	backend *micro.Backend
	a       micro.Panel // its upper half
	scratch *memory.Scratch
}

func (f *factorization) storage(i, j int) []float64 {
	size := f.backend.PanelSize(f.side, f.side)
	return f.scratch.Data[f.Index(i, j)*size:][:size]
}

func (f *factorization) panel(i, j int) micro.Panel {
	return f.backend.Panel(f.storage(i, j), f.side)
}

// factorBlock computes Uᵢⱼ from Uᵢᵢᵀ Uᵢⱼ = Aᵢⱼ − Σ Uₖᵢᵀ Uₖⱼ, over k < i. The panel
// gathers what is subtracted; Aᵢⱼ joins it as each row of tiles is solved.
func (f *factorization) factorBlock(i, j int) (goodPivots int) {
	b, u := f.Block(i, j), f.panel(i, j)
	for k := range i {
		f.Await(k, i)
		f.Await(k, j)
		step := subtraction(f.backend, u, f.panel(k, i), f.panel(k, j), b.Rows(), b.Cols(), f.side)
		step.Band = micro.UpperTriangle().From(b.I0, b.J0)
		step.Beta = float64(min(k, 1)) // the first step overwrites the panel
		// The next B may be in another core's cache, or in none.
		if k+1 < i && f.Finished(k+1, j) {
			step.Upcoming = f.storage(k+1, j)
		} else if k+1 == i && i < j && f.Finished(i, i) {
			step.Upcoming = f.storage(i, i)
		}
		f.backend.Multiply(step)
	}
	if i < j {
		f.Await(i, i)
	}
	original := f.a.From(b.I0, b.J0)
	return f.backend.Substitute(&micro.Substitution{
		X: u, T: f.panel(i, i), Home: &original, Rows: b.Rows(), Cols: b.Cols(),
		Fresh: i == 0, Factor: i == j,
	})
}
