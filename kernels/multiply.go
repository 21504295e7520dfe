package kernels

import "unsafe"

// A Product describes C = Alpha·AᵀB + Beta·C, for the elements of C in Band.
// A is Depth × Rows and B is Depth × Cols; B must be readable to the end of its
// last strip. C is not read if Beta is zero.
type Product struct {
	A, B, C           Panel
	Rows, Cols, Depth int
	Alpha, Beta       float64
	Band              Band
}

// Multiply computes p. Each strip of A stays in the L1 cache while B passes.
// Depth must be positive.
func (b *Backend) Multiply(p *Product) {
	if p.Rows <= 0 || p.Cols <= 0 {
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
	for i := 0; i < p.Rows; i += w {
		if rows := min(w, p.Rows-i); rows != args.rows {
			args.rows = rows
			spaceOut(args.aLanes[:w], rows, 8*p.A.lane)
		}
		args.a = p.A.pointer(0, i)
		from, to := p.Band.Span(i, i+args.rows, p.Cols)
		coreFrom, coreTo := p.Band.core(i, i+args.rows, p.Cols)
		for j := from &^ (w - 1); j < to && from < to; {
			args.b = p.B.pointer(0, j)
			strips := (coreTo - j) >> p.B.log
			if j < coreFrom || strips <= 0 {
				b.multiplyEdge(args, p, i, j)
				j += w
				continue
			}
			if strips == tileStrips+1 {
				strips = 2 // a lone strip runs slower
			}
			strips = min(strips, tileStrips)
			args.c = p.C.pointer(i, j)
			b.floats.multiply[strips-1](args)
			j += strips * w
		}
	}
}

// multiplyEdge computes a square of which only part may be written.
func (b *Backend) multiplyEdge(args *multiplyArgs, p *Product, i, j int) {
	var square [maxWidth][maxWidth]float64
	args.c, args.cStep, args.beta = unsafe.Pointer(onStack(&square)), 8*maxWidth, 0
	b.floats.multiply[0](args)
	args.c, args.cStep, args.beta = nil, 8*p.C.step, p.Beta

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
