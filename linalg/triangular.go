package linalg

import (
	"github.com/mnistridge/mnistridge/internal/memory"
	"github.com/mnistridge/mnistridge/internal/micro"
	"github.com/mnistridge/mnistridge/internal/tiling"
)

// A Triangular is a triangular matrix, stored in one half of a square one.
type Triangular struct {
	Stored     Dense
	Half       Half
	Unit       bool // the diagonal is taken to be ones
	Transposed bool // the matrix is the transpose of what is stored
}

// T returns the transpose.
func (t Triangular) T() Triangular {
	t.Transposed = !t.Transposed
	return t
}

// SolveLeft replaces B with T⁻¹B. A zero on T's diagonal gives infinities.
func (e Engine) SolveLeft(t Triangular, b Dense) { e.solve(t, b, false) }

// SolveRight replaces B with BT⁻¹. A zero on T's diagonal gives infinities.
func (e Engine) SolveRight(b Dense, t Triangular) { e.solve(t.T(), b, true) }

// A substitution solves AᵀX = B, for a triangular A of order n.
// Every form of triangular solve comes down to this one.
type substitution struct {
	backend  *micro.Backend
	a        View
	n        int
	backward bool // A is lower triangular
	narrow   bool // B has too few columns to repay packing A
	unit     bool

	b          Dense
	transposed bool // b holds Bᵀ
}

func (e Engine) solve(t Triangular, b Dense, transposed bool) {
	n, cols := b.Rows, b.Cols
	if transposed {
		n, cols = cols, n
	}
	t.Stored.mustBeSquare()
	b.mustBeValid()
	if t.Stored.Rows != n {
		panic(errRightSide)
	}
	if n == 0 || cols == 0 {
		return
	}
	s := substitution{
		backend: e.micro(), a: t.Stored.View(), n: n, unit: t.Unit,
		backward: (t.Half == Lower) == t.Transposed,
		b:        b, transposed: transposed,
	}
	if !t.Transposed {
		s.a = s.a.T()
	}
	sizes := s.backend.Sizes()
	s.narrow = cols <= 2*sizes.TileCols
	// A single column fills one lane of a tile, but every lane of a product with a vector.
	isLongVector := cols == 1 && n > 256
	if isLongVector || s.narrow && n > 1024 {
		s.halve(e, t)
		return
	}
	team := e.team().Worth(float64(cols) * float64(n) * float64(n/2+16))
	panels := tiling.RoundUp(tiling.CeilDiv(cols, sizes.BlockCols), team.Workers)
	width := tiling.PartSize(cols, panels, sizes.Strip)
	if width >= cols {
		s.solveColumns(0, cols)
		return
	}
	shared := s // a copy, so that a small solve allocates nothing
	team.Batches(cols, width, shared.solveColumns)
}

// halve solves each half of the unknowns by itself. The product between them
// reads most of A, and threads can share it even when B has one column.
func (s *substitution) halve(e Engine, t Triangular) {
	halves := [2][2]int{{0, s.n / 2}, {s.n / 2, s.n}}
	if s.backward {
		halves[0], halves[1] = halves[1], halves[0]
	}
	var x [2]Dense
	for i, h := range halves {
		if s.transposed {
			x[i] = s.b.Slice(0, s.b.Rows, h[0], h[1])
		} else {
			x[i] = s.b.Slice(h[0], h[1], 0, s.b.Cols)
		}
		if i == 1 {
			// B₂ ← B₂ − A₁₂ᵀX₁
			coupling := s.a.Slice(halves[0][0], halves[0][1], h[0], h[1])
			if s.transposed {
				e.MulAdd(x[1], -1, x[0].View(), coupling, 1)
			} else {
				e.MulAdd(x[1], -1, coupling.T(), x[0].View(), 1)
			}
		}
		diagonal := t
		diagonal.Stored = t.Stored.Slice(h[0], h[1], h[0], h[1])
		e.solve(diagonal, x[i], s.transposed)
	}
}

// solveColumns packs columns [j0, j1) of B. It solves them one block of rows at
// a time, and takes each block's share from the rows that remain.
func (s *substitution) solveColumns(j0, j1 int) {
	backend := s.backend
	n, cols := s.n, j1-j0
	sizes := backend.Sizes()

	// Where A's strips run across its rows, either pack them or read so few rows
	// at a time that the CPU can prefetch each.
	depth, sizeA := sizes.Depth, 0
	if !s.a.transposed && s.narrow {
		depth = 2 * streams
	} else if !s.a.transposed {
		depth /= 2
		sizeA = backend.PanelSize(micro.Float64, depth, max(n-depth, 0))
	}
	scratch := memory.Borrow(sizeA + backend.PanelSize(micro.Float64, n, cols))
	defer scratch.Release()
	x := backend.Panel(micro.Float64, scratch.Data[sizeA:], n)
	a := s.a.panel()
	b := s.b.View()
	if s.transposed {
		b = b.T()
	}
	b.pack(backend, x, 0, n, j0, j1)

	for done := 0; done < n; done += depth {
		size := min(depth, n-done)
		remaining := n - done - size
		first, rest := done, done+size // where the block starts, and where the rows that remain do
		if s.backward {
			first, rest = remaining, 0
		}
		solved := x.From(first, 0)
		step := micro.Substitution{X: solved, T: a.From(first, first), Rows: size, Cols: cols, Unit: s.unit}
		if s.backward {
			step.X, step.T = solved.ReverseRows(size), step.T.ReverseRows(size).ReverseCols(size)
		}
		backend.Substitute(&step)
		coupling := a.From(first, rest)
		if sizeA > 0 {
			coupling = backend.Panel(micro.Float64, scratch.Data[:sizeA], depth)
			s.a.pack(backend, coupling, first, first+size, rest, rest+remaining)
		}
		backend.Multiply(subtraction(backend, x.From(rest, 0), coupling, solved, remaining, cols, size))
	}
	solution := s.b.result()
	unpacking := solution.unpacking(x, tiling.Block{I1: n, J0: j0, J1: j1}, micro.Everything(), s.transposed)
	backend.Unpack(&unpacking)
}

// subtraction describes taking AᵀB from the packed panel c, padding included.
func subtraction(backend *micro.Backend, c, a, b micro.Panel, rows, cols, depth int) *micro.Product {
	return &micro.Product{
		A: a, B: b, C: c, Alpha: -1, Beta: 1, Band: micro.Everything(), Loose: true,
		Rows: rows, Cols: backend.WholeStrips(cols), Depth: depth,
	}
}
