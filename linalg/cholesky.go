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
	backend := e.micro()
	side := blockSide(backend, n)
	work := float64(n) * float64(n) * (float64(n)/6 + 10)
	work *= 8 / float64(backend.Sizes().Strip) // narrower vectors take longer
	if work < 2*parallel.WorkPerThread {
		side = n
	}
	f := &factorization{Wavefront: tiling.NewWavefront(n, side), side: side, backend: backend, a: a.View()}
	f.a.transposed = half == Lower
	if backend.HasPairedTiles() && side < n {
		f.balanced = make([]bool, f.Len())
	}
	f.scratch = memory.Borrow(f.Len() * f.panelSize())
	defer f.scratch.Release()
	goodPivots, err := f.Run(e.team().Worth(work), f.factorBlock)
	if err == nil && goodPivots < n {
		err = &PivotError{Index: goodPivots}
	}
	return u, err
}

// blockSide returns a whole number of tiles. Small blocks give threads more to share, and large ones
// move less data. The choice decides how sums round, so it ignores the thread count.
func blockSide(backend *micro.Backend, n int) int {
	if backend.HasPairedTiles() {
		return min(max(n/12/48*48, 96), 192)
	}
	return min(max(n/16/24*24, 96), 240)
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
	a       View // its upper half, in which U takes A's place
	scratch *memory.Scratch
	// With paired tiles, each block above the diagonal is balanced once it is finished.
	// This says, by block, whether that succeeded. With plain tiles it is nil.
	balanced []bool
}

func (f *factorization) panelSize() int { return f.backend.PanelSize(micro.Float64, f.side, f.side) }

func (f *factorization) storage(i, j int) []float64 {
	return f.scratch.Data[f.Index(i, j)*f.panelSize():][:f.panelSize()]
}

func (f *factorization) panel(i, j int) micro.Panel {
	return f.backend.Panel(micro.Float64, f.storage(i, j), f.side)
}

// factorBlock computes Uᵢⱼ from Uᵢᵢᵀ Uᵢⱼ = Aᵢⱼ − Σ Uₖᵢᵀ Uₖⱼ, over k < i. The panel
// gathers what is subtracted; Aᵢⱼ joins it as each row of tiles is solved.
func (f *factorization) factorBlock(i, j int) (goodPivots int) {
	for k := range i {
		f.Await(k, i)
		f.Await(k, j)
		f.subtract(k, i, j)
	}
	if i < j {
		f.Await(i, i)
	}
	b, u := f.Block(i, j), f.panel(i, j)
	original := f.a.panel().From(b.I0, b.J0)
	goodPivots = f.backend.Substitute(&micro.Substitution{
		X: u, T: f.panel(i, i), Home: &original, Rows: b.Rows(), Cols: b.Cols(),
		Fresh: i == 0, Factor: i == j,
	})
	if f.balanced != nil && i < j {
		f.balanced[f.Index(i, j)] = f.backend.Balance(u, f.side, b.Cols())
	}
	return goodPivots
}

// subtract takes Uₖᵢᵀ Uₖⱼ from the panel of block (i, j).
func (f *factorization) subtract(k, i, j int) {
	b := f.Block(i, j)
	step := subtraction(f.backend, f.panel(i, j), f.panel(k, i), f.panel(k, j), b.Rows(), b.Cols(), f.side)
	step.Band = micro.UpperTriangle().From(b.I0, b.J0)
	step.Beta = float64(min(k, 1)) // the first step overwrites the panel
	// The next B may be in another core's cache, or in none.
	if k+1 < i && f.Finished(k+1, j) {
		step.Upcoming = f.storage(k+1, j)
	} else if k+1 == i && i < j && f.Finished(i, i) {
		step.Upcoming = f.storage(i, i)
	}
	if f.balanced != nil {
		step.Balanced = f.balanced[f.Index(k, i)] && f.balanced[f.Index(k, j)]
	}
	if f.balanced != nil && !step.Balanced {
		scratch := memory.Borrow(2 * f.panelSize())
		defer scratch.Release()
		step.A = f.repack(scratch.Data, k, i)
		step.B = f.repack(scratch.Data[f.panelSize():], k, j)
	}
	f.backend.Multiply(step)
}

// repack packs a finished block of U again, for plain tiles.
func (f *factorization) repack(buffer []float64, i, j int) micro.Panel {
	b, packed := f.Block(i, j), f.backend.Panel(micro.Float64, buffer, f.side)
	f.a.pack(f.backend, packed, b.I0, b.I1, b.J0, b.J1)
	return packed
}
