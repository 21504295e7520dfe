package micro

import (
	"unsafe"

	"github.com/mnistridge/mnistridge/internal/memory"
)

// A Product describes C = Alpha·AᵀB + Beta·C, for the elements of C in Band.
// A is Depth × Rows and B is Depth × Cols. B must be readable to the end of its
// last strip, unless [Backend.HasNarrowEdge]. C is not read if Beta is zero.
//
// Products are formed and summed in the kind of A and B. C has that kind, or is float64.
type Product struct {
	A, B, C           Panel
	Rows, Cols, Depth int
	Alpha, Beta       float64
	Band              Band
	// Loose allows writing the whole of each strip of a tile that an edge of Band crosses.
	Loose bool
	// Sparse says that A and B are packed, and that rows in which a strip of A is all
	// zero are common and may be skipped, even where B is not finite.
	Sparse bool
	// Balanced says that [Backend.Balance] has prepared A and B for paired tiles.
	Balanced bool
	// Upcoming is memory that the caller needs next, to be prefetched meanwhile.
	Upcoming []float64
}

// A tiler walks the tiles of a product.
type tiler struct {
	*Product
	backend           *Backend
	arithmetic        arithmetic
	width             int       // of a strip
	upcoming          []float64 // the part of Product.Upcoming that is yet to be prefetched
	aheadInA, stepInA int       // where the prefetching of A starts, from the tile at hand, and how it moves on
	args              multiplyArgs
	spare             *memory.Scratch // borrowed by the first spare tile
}

// Multiply computes p. Depth may be zero only if Beta is one.
func (b *Backend) Multiply(p *Product) {
	unchanged := p.Depth == 0 && p.Beta == 1
	if p.Rows <= 0 || p.Cols <= 0 || unchanged {
		return
	}
	if p.Depth <= 0 {
		panic(errBounds)
	}
	kind, w := p.A.kind, b.Strip(p.A.kind)
	t := onStack(&tiler{Product: onStack(p), backend: b, width: w, upcoming: p.Upcoming})
	switch {
	case p.C.kind == Float32 && kind == Float32:
		t.arithmetic = single
	case kind == Float32:
		t.arithmetic = mixed
	case p.C.kind == Float32:
		panic(errLayout)
	}
	p.A.check(p.Depth, p.Rows)
	p.B.checkVectors(kind, p.Depth, p.Cols, w)
	p.C.checkVectors(p.C.kind, p.Rows, p.Cols, w)
	if p.Balanced {
		b.checkBalanced(&p.A)
		b.checkBalanced(&p.B)
	}
	t.args.depth = p.Depth
	t.args.alpha, t.args.alpha32 = p.Alpha, float32(p.Alpha)
	t.args.beta, t.args.beta32 = p.Beta, float32(p.Beta)

	t.multiplyAll()
	if t.spare != nil {
		t.spare.Release()
	}
}

// multiplyStrips computes the first cols columns. Each strip of A stays in the L1 cache while B passes,
// and then while it meets the edge, if there is one.
func (t *tiler) multiplyStrips(cols int, edge *dotter) {
	p, args := t.Product, &t.args
	w, height := t.width, t.backend.floats.width
	if cols > 0 {
		p.B.check(p.Depth, roundUp(cols, w))
	}
	t.read(&p.A, &p.B)
	args.cStep, args.cStrip = p.C.step, p.C.across(w)
	t.planFetching()
	var list *[maxListed]uint32
	if cols > 0 && t.skipsZeros() {
		list = onStack(new([maxListed]uint32))
		args.list = unsafe.Pointer(list)
	}
	var kernels *tileKernels
	args.rows = 0
	for i := 0; i < p.Rows; i += height {
		if rows := min(height, p.Rows-i); rows != args.rows {
			kernels = t.setRows(rows, &p.A)
		}
		args.a = p.A.pointer(0, i)
		if list != nil {
			args.depth = listOccupiedRows(list, args.a, p.Depth, w)
			kernels = &t.backend.floats.multiplyListed
		}
		t.multiplyRow(kernels, i, cols)
		if edge != nil {
			edge.run(i, i+args.rows)
		}
	}
}

// multiplyRow computes one row of tiles.
func (t *tiler) multiplyRow(kernels *tileKernels, i, cols int) {
	p, args := t.Product, &t.args
	w, log := t.width, log2(t.width)
	from, to := p.Band.Span(i, i+args.rows, cols)
	coreFrom, coreTo := p.Band.core(i, i+args.rows, cols)
	if p.Loose {
		coreFrom, coreTo = 0, cols
	}
	for tile, j := 0, from&^(w-1); j < to && from < to; tile++ {
		strips := 1
		inBand, inCore := (to-j+w-1)>>log, (coreTo-j)>>log // strips
		switch {
		case t.Balanced: // a lone strip is so slow that it pays to copy a whole one
			strips = t.tileOf(inBand)
		case j >= coreFrom && inCore > 0:
			strips = t.tileOf(min(inCore, inBand))
		}
		t.setFetch(tile)
		args.b = p.B.pointer(0, j)
		if j >= coreFrom && j+strips*w <= coreTo {
			args.c = p.C.pointer(i, j)
			kernels[strips-1](args)
		} else {
			t.multiplySpare(spareTile{i: i, j: j, rows: args.rows, cols: min(strips*w, cols-j)}, kernels[strips-1])
		}
		j += strips * w
	}
}

// planFetching follows A down its next strip. But if a tile's columns lie one after another,
// it takes them in that order, and leads by enough to hide the memory's delay.
func (t *tiler) planFetching() {
	const lead = 4 << 10
	t.aheadInA, t.stepInA = t.A.across(t.width), t.A.step
	if t.A.step == t.A.kind.Size() && t.A.lane < (t.Depth+8)*t.A.step {
		t.aheadInA = max(t.aheadInA, lead)
		t.stepInA = t.A.step * t.backend.floats.width
	}
}

// setFetch says what a row's tile prefetches. The next strip of A comes first: it takes one plain
// tile, or three paired ones. The rest are free for what is upcoming.
func (t *tiler) setFetch(tile int) {
	const step = 2 // a cache line every fourth step
	args := &t.args
	switch {
	case tile == 0 || t.Balanced && tile < 3:
		args.fetch = uintptr(args.a) + uintptr(t.aheadInA+tile*args.aStep)
		args.fetchStep = t.stepInA
	case len(t.upcoming) > 0:
		args.fetch, args.fetchStep = uintptr(unsafe.Pointer(&t.upcoming[0])), 8*step
		t.upcoming = t.upcoming[min(step*t.Depth, len(t.upcoming)):]
	default:
		args.fetch, args.fetchStep = uintptr(args.a), 0
	}
}

// read gives the tiles their operands' layouts.
func (t *tiler) read(a, b *Panel) {
	t.args.aStep = a.step
	t.args.bStep, t.args.bStrip = b.step, b.across(t.width)
}

// setRows prepares for tiles of so many columns of a, and returns the shortest kernels that have as many rows.
func (t *tiler) setRows(rows int, a *Panel) *tileKernels {
	t.args.rows = rows
	if t.Balanced {
		return &t.backend.paired.multiply[t.arithmetic]
	}
	floats := t.backend.floats
	spaceOut(t.args.aLanes[:floats.width], rows, a.lane)
	return floats.tilesOf(t.arithmetic, rows)
}

// tilesOf returns the shortest plain kernels that have so many rows.
func (k *floatKernels) tilesOf(a arithmetic, rows int) *tileKernels {
	switch {
	case rows == 1:
		return &k.multiply[a][0]
	case rows <= k.width/2:
		return &k.multiply[a][1]
	}
	return &k.multiply[a][2]
}

// tileOf returns how many of the strips that remain go in the next tile.
func (t *tiler) tileOf(strips int) int {
	if t.Balanced {
		return pairedStrips - strips%pairedStrips // an odd strip goes first
	}
	return plainTileOf(strips)
}

func plainTileOf(strips int) int {
	if strips == tileStrips+1 {
		return 2 // a lone strip runs slower
	}
	return min(strips, tileStrips)
}

const maxListed = 512

func (t *tiler) skipsZeros() bool {
	hasKernels := t.arithmetic == double && t.backend.floats.multiplyListed[0] != nil
	return t.Sparse && hasKernels && t.A.isPacked() && t.B.isPacked() && t.Depth <= maxListed
}

// listOccupiedRows lists the offsets of a strip's rows that are not all zero, or
// else of the first, and returns how many it listed.
func listOccupiedRows(list *[maxListed]uint32, strip unsafe.Pointer, rows, width int) (count int) {
	words := unsafe.Slice((*uint64)(strip), rows*width)
	for k := 0; k < len(words); k += width {
		first, last := (*[4]uint64)(words[k:]), (*[4]uint64)(words[k+width-4:])
		bits := first[0] | first[1] | first[2] | first[3] | last[0] | last[1] | last[2] | last[3]
		list[count%maxListed] = uint32(8 * k)
		count += int((bits | -bits) >> 63)
	}
	if count == 0 {
		list[0] = 0
	}
	return max(count, 1)
}
