package micro

import "unsafe"

// A Product describes C = Alpha·AᵀB + Beta·C, for the elements of C in Band.
// A is Depth × Rows and B is Depth × Cols; B must be readable to the end of its
// last strip. C is not read if Beta is zero.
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
	// Upcoming is memory that the caller needs next, to be prefetched meanwhile.
	Upcoming []float64
}

// Multiply computes p. Each strip of A stays in the L1 cache while B passes.
// Depth may be zero only if Beta is one.
func (b *Backend) Multiply(p *Product) {
	unchanged := p.Depth == 0 && p.Beta == 1
	if p.Rows <= 0 || p.Cols <= 0 || unchanged {
		return
	}
	if p.Depth <= 0 {
		panic(errBounds)
	}
	w := b.floats.width
	p.A.check(p.Depth, p.Rows)
	p.B.checkVectors(p.Depth, roundUp(p.Cols, w), w)
	p.C.checkVectors(p.Rows, p.Cols, w)

	args := onStack(&multiplyArgs{
		aStep: 8 * p.A.step,
		bStep: 8 * p.B.step, bStrip: 8 * p.B.strip,
		cStep: 8 * p.C.step, cStrip: 8 * p.C.strip,
		depth: p.Depth, alpha: p.Alpha, beta: p.Beta,
	})
	const fetchStep = 2 // a cache line every fourth step
	upcoming := p.Upcoming
	var list *[maxListed]uint32
	packed := p.A.step == w && p.B.step == w
	sparse := p.Sparse && packed && b.floats.multiplyListed[0] != nil && p.Depth <= maxListed
	if sparse {
		list = onStack(new([maxListed]uint32))
		args.list = unsafe.Pointer(list)
	}
	var kernels *[tileStrips]func(*multiplyArgs)
	for i := 0; i < p.Rows; i += w {
		if rows := min(w, p.Rows-i); rows != args.rows {
			args.rows, kernels = rows, b.floats.tilesOf(rows)
			spaceOut(args.aLanes[:w], rows, 8*p.A.lane)
		}
		args.a = p.A.pointer(0, i)
		args.fetch, args.fetchStep = uintptr(args.a)+uintptr(8*p.A.strip), args.aStep
		if sparse {
			args.depth = listOccupiedRows(list, p.A.data[p.A.index(0, i):][:p.Depth*w], w)
			kernels = &b.floats.multiplyListed
		}
		from, to := p.Band.Span(i, i+args.rows, p.Cols)
		coreFrom, coreTo := p.Band.core(i, i+args.rows, p.Cols)
		if p.Loose {
			coreFrom = 0
		}
		for j := from &^ (w - 1); j < to && from < to; {
			args.b = p.B.pointer(0, j)
			strips := (coreTo - j) >> p.B.log
			if j < coreFrom || strips <= 0 {
				b.multiplyEdge(kernels[0], args, p, i, j)
				j += w
				continue
			}
			strips = tileOf(strips)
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

// tileOf returns how many of the strips that remain go in the next tile.
func tileOf(strips int) int {
	if strips == tileStrips+1 {
		return 2 // a lone strip runs slower
	}
	return min(strips, tileStrips)
}

const maxListed = 512

// listOccupiedRows lists the offsets of a strip's rows that are not all zero, or
// else of the first, and returns how many it listed.
func listOccupiedRows(list *[maxListed]uint32, strip []float64, width int) (count int) {
	words := unsafe.Slice((*uint64)(unsafe.Pointer(&strip[0])), len(strip))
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

// tilesOf returns the shortest kernels that have so many rows.
func (k *floatKernels) tilesOf(rows int) *[tileStrips]func(*multiplyArgs) {
	switch {
	case rows == 1:
		return &k.multiply[0]
	case rows <= k.width/2:
		return &k.multiply[1]
	}
	return &k.multiply[2]
}

// multiplyEdge computes a square of which only part may be written.
func (b *Backend) multiplyEdge(kernel func(*multiplyArgs), args *multiplyArgs, p *Product, i, j int) {
	var square [maxWidth][maxWidth]float64
	args.c, args.cStep = unsafe.Pointer(onStack(&square)), 8*maxWidth
	args.beta = 0
	kernel(args)
	args.c, args.cStep = nil, 8*p.C.step
	args.beta = p.Beta

	band, cols := p.Band.From(i, j), min(b.floats.width, p.Cols-j)
	corner, beta := p.C.index(i, j), p.Beta
	for r := range args.rows {
		from, to := band.Span(r, r+1, cols)
		if from >= to {
			continue
		}
		sums := square[r][from:to]
		row := p.C.data[corner+r*p.C.step+from:][:len(sums)]
		for c, sum := range sums {
			if beta != 0 {
				sum += float64(beta * row[c])
			}
			row[c] = sum
		}
	}
}
