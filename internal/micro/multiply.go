package micro

import "unsafe"

// A Product describes C = Alpha·AᵀB + Beta·C, for the elements of C in Band.
// A is Depth × Rows and B is Depth × Cols; B must be readable to the end of its
// last strip. C is not read if Beta is zero.
//
// Products are formed and summed in the kind of A and B. C has that kind, or is float64.
type Product struct {
	A, B, C           Panel
	Rows, Cols, Depth int
	Alpha, Beta       float64
	Band              Band
	// Loose allows writing the whole of each square that Band's lower edge crosses.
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
	backend    *Backend
	arithmetic arithmetic
	width      int // of a strip
	args       multiplyArgs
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
	t := tiler{Product: p, backend: b, width: w}
	switch {
	case p.C.kind == Float32 && kind == Float32:
		t.arithmetic = single
	case kind == Float32:
		t.arithmetic = mixed
	case p.C.kind == Float32:
		panic(errLayout)
	}
	p.A.check(p.Depth, p.Rows)
	p.B.checkVectors(kind, p.Depth, roundUp(p.Cols, w), w)
	p.C.checkVectors(p.C.kind, p.Rows, p.Cols, w)
	if p.Balanced {
		b.checkBalanced(&p.A)
		b.checkBalanced(&p.B)
	}
	t.args.depth = p.Depth
	t.args.alpha, t.args.alpha32 = p.Alpha, float32(p.Alpha)

	if cols := p.Cols - t.multiplyNarrowEdge(); cols > 0 {
		t.multiplyStrips(cols)
	}
}

// multiplyStrips computes the first cols columns. Each strip of A stays in the L1 cache while B passes.
func (t *tiler) multiplyStrips(cols int) {
	const fetchStep = 2 // a cache line every fourth step
	p, args := t.Product, onStack(&t.args)
	w, height := t.width, t.backend.floats.width
	t.read(&p.A, &p.B)
	t.writeToC()
	upcoming := p.Upcoming
	var list *[maxListed]uint32
	if t.skipsZeros() {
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
		args.fetch, args.fetchStep = uintptr(args.a)+uintptr(p.A.across(w)), args.aStep
		if list != nil {
			args.depth = listOccupiedRows(list, args.a, p.Depth, w)
			kernels = &t.backend.floats.multiplyListed
		}
		from, to := p.Band.Span(i, i+args.rows, cols)
		coreFrom, coreTo := p.Band.core(i, i+args.rows, cols)
		if p.Loose {
			coreFrom = 0
		}
		for j := from &^ (w - 1); j < to && from < to; {
			args.b = p.B.pointer(0, j)
			strips := (coreTo - j) >> log2(w)
			if j < coreFrom || strips <= 0 {
				t.multiplyPartly(kernels[0], i, j, min(w, cols-j))
				j += w
				continue
			}
			strips = t.tileOf(strips)
			args.c = p.C.pointer(i, j)
			kernels[strips-1](args)
			// The first tile fetched the next strip of A. The rest are free.
			args.fetchStep = 0
			if len(upcoming) > 0 {
				args.fetch, args.fetchStep = uintptr(unsafe.Pointer(&upcoming[0])), 8*fetchStep
				if (j + strips*w) < to {
					upcoming = upcoming[min(fetchStep*p.Depth, len(upcoming)):]
				}
			}
			j += strips * w
		}
	}
}

// read gives the tiles their operands' layouts.
func (t *tiler) read(a, b *Panel) {
	t.args.aStep = a.step
	t.args.bStep, t.args.bStrip = b.step, b.across(t.width)
}

// write gives the tiles their result's layout, and its factor.
func (t *tiler) write(step, strip int, beta float64) {
	t.args.cStep, t.args.cStrip = step, strip
	t.args.beta, t.args.beta32 = beta, float32(beta)
}

func (t *tiler) writeToC() { t.write(t.C.step, t.C.across(t.width), t.Beta) }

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
		return min(strips, pairedStrips)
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
