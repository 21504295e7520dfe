package linalg

import (
	"github.com/mnistridge/mnistridge/internal/memory"
	"github.com/mnistridge/mnistridge/internal/micro"
	"github.com/mnistridge/mnistridge/internal/tiling"
)

const (
	// smallOperand is how many elements are as quick to read in place as packed.
	smallOperand = 16 << 10
	// streams is how many rows the CPU can prefetch side by side.
	streams = 16
	// fewTiles is how many tiles may each read a row of A in place, before packing it pays.
	fewTiles = 7
)

// A layout says how a block's operands reach the kernels.
type layout struct {
	depth, width int  // of each step
	packA        bool // otherwise A is read in place
	inPlaceCols  int  // B is read in place up to here, and packed from here
	sharedB      bool // B is the packed A
}

// layout lets only the shape of the whole product choose the depth and packA, since they decide how sums round.
func (p *product) layout(b tiling.Block, depth int) layout {
	sizes := p.backend.SizesOf(p.kind)
	l := layout{depth: tiling.EvenSize(depth, sizes.Depth, sizes.Strip), sharedB: p.symmetric && b.OnDiagonal()}
	// A shallow block of B can be wider, in the same room.
	room, unit := sizes.BlockCols*sizes.Depth/max(l.depth, sizes.Depth/2), sizes.TileCols
	if p.paired {
		unit = p.cutUnit()
	}
	l.width = tiling.EvenSize(b.Cols(), room/unit*unit, unit)
	// Packing pays when the copy is used often, or when strips are scattered.
	scattered := !p.a.transposed && (p.a.stored.Stride > 128 || p.c.Cols > 2*sizes.TileCols)
	l.packA = p.symmetric || !p.a.isPlain(p.kind) || scattered || p.c.Cols > fewTiles*sizes.TileCols
	if p.symmetric || !p.b.isPlain(p.kind) || p.b.transposed {
		return l
	}
	// B is read in place if C has too few rows to repay packing it, or if it is small.
	short := p.c.Rows <= 2*p.backend.Strip(micro.Float64) && p.depth*p.c.Cols > smallOperand
	small := depth*p.b.stored.Stride <= smallOperand
	if short {
		l.depth = streams
		l.packA = true
	}
	if short || small {
		l.inPlaceCols = b.Cols() &^ (sizes.Strip - 1)
	}
	return l
}

// isOftenZero reports whether A holds bytes, which are mostly pixels or counts.
func (p *product) isOftenZero() bool {
	return p.kind == micro.Float64 && p.a.stored.Kind == micro.Uint8 && p.a.stored.Shift == nil
}

// addBlock sets c to beta·c plus what rows [from, to) of A and B give to block b.
func (p *product) addBlock(c micro.Panel, b tiling.Block, from, to int, beta float64) {
	backend, l := p.backend, p.layout(b, to-from)
	var sizeA, sizeB int
	if l.packA {
		sizeA = backend.PanelSize(p.kind, l.depth, b.Rows())
	}
	if !l.sharedB {
		sizeB = backend.PanelSize(p.kind, l.depth, l.width)
	}
	scratch := memory.Borrow(sizeA + sizeB)
	defer scratch.Release()

	sparse := p.isOftenZero() && b.Cols() >= 64 && l.inPlaceCols == 0
	step := micro.Product{Rows: b.Rows(), Alpha: p.alpha, Beta: beta, Sparse: sparse, Balanced: p.paired}
	for k := from; k < to; k += l.depth {
		step.Depth = min(l.depth, to-k)
		hasA := true
		if l.packA {
			step.A = backend.Panel(p.kind, scratch.Data[:sizeA], l.depth)
			hasA = p.pack(step.A, &p.a, k, k+step.Depth, b.I0, b.I1)
		} else {
			step.A = p.a.panel().From(k, b.I0)
		}
		for j := 0; j < b.Cols(); j += step.Cols {
			step.Cols = min(l.width, b.Cols()-j)
			hasB := true
			switch {
			case l.sharedB:
				step.B = step.A.From(0, j)
			case j < l.inPlaceCols:
				step.B, step.Cols = p.b.panel().From(k, b.J0), l.inPlaceCols
			default:
				step.B = backend.Panel(p.kind, scratch.Data[sizeA:], l.depth)
				hasB = p.pack(step.B, &p.b, k, k+step.Depth, b.J0+j, b.J0+j+step.Cols)
			}
			step.C, step.Band = c.From(0, j), p.band.From(b.I0, b.J0+j)
			if hasA && hasB {
				backend.Multiply(&step)
			} else {
				columns := tiling.Block{I0: b.I0, I1: b.I1, J0: b.J0 + j, J1: b.J0 + j + step.Cols}
				p.addCells(step.C, columns, k, k+step.Depth, step.Beta)
			}
		}
		step.Beta = 1
	}
}

// pack stores rows [i0, i1) and columns [j0, j1) of an operand as the tiles need them.
// It fails if those are paired, and a column cannot be balanced.
func (p *product) pack(dst micro.Panel, operand *View, i0, i1, j0, j1 int) (ok bool) {
	operand.pack(p.backend, dst, i0, i1, j0, j1)
	return !p.paired || p.backend.Balance(dst, i1-i0, j1-j0)
}

// addCells is addBlock for a step with columns that cannot be balanced. Only the cells
// that have such a column take plain tiles.
func (p *product) addCells(c micro.Panel, b tiling.Block, from, to int, beta float64) {
	side := p.cutUnit()
	if b.Rows() <= side && b.Cols() <= side {
		plain := *p
		plain.paired = false
		plain.addBlock(c, b, from, to, beta)
		return
	}
	for _, cell := range tiling.Cut(b.Rows(), b.Cols(), side, side, p.band.From(b.I0, b.J0)) {
		inC := tiling.Block{I0: b.I0 + cell.I0, I1: b.I0 + cell.I1, J0: b.J0 + cell.J0, J1: b.J0 + cell.J1}
		p.addBlock(c.From(cell.I0, cell.J0), inC, from, to, beta)
	}
}
