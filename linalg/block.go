package linalg

import (
	"github.com/mnistridge/mnistridge/internal/memory"
	"github.com/mnistridge/mnistridge/internal/micro"
	"github.com/mnistridge/mnistridge/internal/tiling"
)

const (
	// smallOperand is how many elements are as quick to read in place as packed.
	smallOperand = 16 << 10
	// cachedOperand is how many elements stay in the L2 cache.
	cachedOperand = 64 << 10
	// streams is how many rows the CPU can prefetch side by side.
	streams = 16
	// fewTiles is how many tiles may each read a row of A in place, before packing it pays.
	fewTiles = 7
)

// A layout says how a block's operands reach the kernels.
type layout struct {
	depth, width int  // of each step
	trim         int  // is taken from the first step's width
	packA        bool // otherwise A is read in place
	inPlaceCols  int  // B is read in place up to here; a partial strip is packed, unless its tiles are narrow
	sparse       bool // rows of zeros in A are skipped
	sharedB      bool // B is the packed A
}

// layout lets only the shape of the whole product choose the depth, packA and sparse, since they change results.
func (p *product) layout(b tiling.Block, depth int) layout {
	sizes := p.sizes()
	l := layout{depth: tiling.EvenSize(depth, sizes.Depth, sizes.Strip), sharedB: p.symmetric && b.OnDiagonal()}
	// A shallow block of B can be wider, in the same room.
	room := sizes.BlockCols * sizes.Depth / max(l.depth, sizes.Depth/2)
	unit := sizes.TileCols
	if p.paired {
		unit = p.cutUnit()
	}
	l.width = tiling.EvenSize(b.Cols(), room/unit*unit, unit)
	// Paired tiles are two strips wide. An odd strip goes where the upper half has the fewest rows.
	if p.paired && l.sharedB && p.band == micro.UpperTriangle() {
		strips := (b.Cols() + sizes.Strip/2 - 1) / sizes.Strip // not counting a narrow edge
		l.trim = strips % 2 * sizes.Strip
	}
	// Packing pays when the copy is used often, or when strips are scattered.
	scattered := !p.a.transposed && (p.a.stored.Stride > 128 || p.c.Cols > 2*sizes.TileCols)
	l.packA = p.symmetric || !p.a.isPlain(p.kind) || scattered || p.c.Cols > fewTiles*sizes.TileCols
	l.sparse = p.isOftenZero() && p.c.Cols >= 64
	if p.symmetric || !p.b.isPlain(p.kind) || p.b.transposed {
		return l
	}
	// B is read in place if C has too few rows to repay packing it, or if it is small.
	short := p.c.Rows <= 2*p.backend.Strip(micro.Float64) && p.depth*p.c.Cols > smallOperand
	small := p.depth*p.b.stored.Stride <= smallOperand
	if short {
		l.depth = streams
		l.packA = true
		if p.depth*p.c.Cols <= cachedOperand { // no prefetching is needed, and deeper steps store C less often
			l.depth = tiling.EvenSize(depth, 4*streams, sizes.Strip)
		}
	}
	if short || small {
		l.sparse = false
		l.inPlaceCols = b.Cols() &^ (sizes.Strip - 1)
	}
	return l
}

// sizes returns the back end's tile shapes and cache blocks for this product.
func (p *product) sizes() micro.Sizes {
	sizes := p.backend.SizesOf(p.kind)
	// Paired float32 tiles are so quick that draining them into float64 counts, so they go twice as deep.
	if p.symmetric && p.kind != p.c.Kind && p.backend.HasPairedTiles() {
		sizes.Depth *= 2
		sizes.BlockCols /= 2
	}
	return sizes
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

	step := micro.Product{
		Rows: b.Rows(), Alpha: p.alpha, Beta: beta, Loose: p.loose, Sparse: l.sparse, Balanced: p.paired,
	}
	for k := from; k < to; k += l.depth {
		step.Depth = min(l.depth, to-k)
		isReadyA := true
		if l.packA {
			step.A = backend.Panel(p.kind, scratch.Data[:sizeA], l.depth)
			isReadyA = p.pack(step.A, &p.a, k, k+step.Depth, b.I0, b.I1)
		} else {
			step.A = p.a.panel().From(k, b.I0)
		}
		for j := 0; j < b.Cols(); j += step.Cols {
			step.Cols = min(l.width, b.Cols()-j)
			if j == 0 && step.Cols < b.Cols() {
				step.Cols -= l.trim
			}
			step.C, step.Band = c.From(0, j), p.band.From(b.I0, b.J0+j)
			isReadyB := true
			switch {
			case l.sharedB:
				step.B = step.A.From(0, j)
			case j < l.inPlaceCols:
				step.B, step.Cols = p.b.panel().From(k, b.J0), b.Cols()
				if !backend.HasNarrowEdge(&step) {
					step.Cols = l.inPlaceCols
				}
			default:
				step.B = backend.Panel(p.kind, scratch.Data[sizeA:], l.depth)
				isReadyB = p.pack(step.B, &p.b, k, k+step.Depth, b.J0+j, b.J0+j+step.Cols)
			}
			if isReadyA && isReadyB {
				backend.Multiply(&step)
			} else {
				columns := tiling.Block{I0: b.I0, I1: b.I1, J0: b.J0 + j, J1: b.J0 + j + step.Cols}
				p.addBySpans(&step, columns, k)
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

// addBySpans does a step again, from row k, because it has columns that cannot be balanced. Only where a strip
// of A or of B has such a column are the tiles plain. So that choice does not depend on how C is cut up.
// The step is no deeper than a layout allows, so each part is again one step.
func (p *product) addBySpans(step *micro.Product, b tiling.Block, k int) {
	for _, rows := range p.spans(step.A, b.Rows()) {
		for _, cols := range p.spans(step.B, b.Cols()) {
			part := *p
			part.paired = rows.balanced && cols.balanced
			block := tiling.Block{I0: b.I0 + rows.from, I1: b.I0 + rows.to, J0: b.J0 + cols.from, J1: b.J0 + cols.to}
			part.addBlock(step.C.From(rows.from, cols.from), block, k, k+step.Depth, step.Beta)
		}
	}
}

// A span is strips of which all, or none, could be balanced.
type span struct {
	from, to int
	balanced bool
}

func (p *product) spans(packed micro.Panel, cols int) (spans []span) {
	strip := p.backend.Strip(p.kind)
	for from := 0; from < cols; from += strip {
		to := min(from+strip, cols)
		balanced := p.backend.IsBalanced(packed, from, to)
		if last := len(spans) - 1; last >= 0 && spans[last].balanced == balanced {
			spans[last].to = to
		} else {
			spans = append(spans, span{from, to, balanced})
		}
	}
	return spans
}
