package micro

import (
	"unsafe"

	"github.com/mnistridge/mnistridge/internal/ddvec"
	"github.com/mnistridge/mnistridge/linalg/dd"
)

// MulAddDD sets z[i] = w[i] + x[i]·y[i]. Z may be one of the inputs.
func (b *Backend) MulAddDD(z, w, x, y ddvec.Vector) {
	b.mulAddDD(&z, &w, &x, &y, 8*b.floats.width)
}

// ScaleAddDD sets z[i] = w[i] + x[i]·y. Z may be one of the inputs.
func (b *Backend) ScaleAddDD(z, w, x ddvec.Vector, y dd.Float) {
	words := onStack(new([2][maxWidth]float64))
	for i := range maxWidth {
		words[0][i], words[1][i] = y.Hi, y.Lo
	}
	b.mulAddDD(&z, &w, &x, &ddvec.Vector{Hi: words[0][:], Lo: words[1][:]}, 0)
}

func (b *Backend) mulAddDD(z, w, x, y *ddvec.Vector, yStep int) {
	n, width := len(z.Hi), b.floats.width
	args := onStack(&ddArgs{vectors: n >> log2(width)})
	if args.vectors > 0 {
		discard := onStack(new([maxWidth]float64))
		step := 8 * width
		args.point(0, z.Hi, n, step)
		args.point(1, z.Lo, n, step)
		args.point(2, w.Hi, n, step)
		args.point(3, w.Lo, n, step)
		args.point(4, x.Hi, n, step)
		args.point(5, x.Lo, n, step)
		args.point(6, y.Hi, max(n*min(yStep, 1), 1), yStep)
		args.point(7, y.Lo, max(n*min(yStep, 1), 1), yStep)
		if z.Lo == nil {
			args.arrays[1] = unsafe.Pointer(discard)
		}
		b.floats.mulAddDD(args)
	}
	for i := n &^ (width - 1); i < n; i++ {
		product := elementOf(x, i).Mul(elementOf(y, i*min(yStep, 1)))
		z.Set(i, elementOf(w, i).Add(product))
	}
}

// elementOf is v.At(i), without the copy of v that makes a short vector's loop slow.
func elementOf(v *ddvec.Vector, i int) dd.Float {
	return dd.Float{Hi: wordOf(v.Hi, i), Lo: wordOf(v.Lo, i)}
}

func wordOf(words []float64, i int) float64 {
	if words == nil {
		return 0
	}
	return words[i]
}

// point aims one of the kernel's arrays at n words, or at zeros if there are none.
func (args *ddArgs) point(array int, words []float64, n, step int) {
	if words == nil {
		args.arrays[array] = unsafe.Pointer(&zeros)
		return
	}
	args.arrays[array], args.steps[array] = unsafe.Pointer(&words[:n:len(words)][0]), step
}

// A DDPanel is a strided matrix of double-doubles, whose element (i, j) is
// at i·Step + j·Lane in both arrays.
type DDPanel struct {
	ddvec.Vector
	Step, Lane int
}

func (p *DDPanel) check(rows, cols int) (hi, lo unsafe.Pointer) {
	last := (rows-1)*p.Step + (cols-1)*p.Lane
	if p.Step < 0 || p.Lane < 0 || last >= min(len(p.Hi), len(p.Lo)) {
		panic(errBounds)
	}
	return unsafe.Pointer(&p.Hi[0]), unsafe.Pointer(&p.Lo[0])
}

// MultiplyDD adds sign·leftᵀ·right to every tile of C that touches band, where sign
// is 1 or −1. Left is depth × rows. Right and C are row-major,
// and are accessed to the end of their last strips.
func (b *Backend) MultiplyDD(c, left, right DDPanel, rows, cols, depth int, sign float64, band Band) {
	if rows <= 0 || cols <= 0 || depth <= 0 {
		return
	}
	w := b.floats.width
	if right.Lane != 1 || c.Lane != 1 {
		panic(errLayout)
	}
	aHi, aLo := left.check(depth, rows)
	bHi, bLo := right.check(depth, roundUp(cols, w))
	cHi, cLo := c.check(rows, roundUp(cols, w))

	// The kernel normalizes its sums only at the end, so a long run loses bits.
	const maxRun = 64
	args := onStack(&ddMultiplyArgs{aStep: 8 * left.Step, bStep: 8 * right.Step, cStep: 8 * c.Step, sign: sign})
	for k := 0; k < depth; k += maxRun {
		args.depth = min(maxRun, depth-k)
		for i := 0; i < rows; i += ddRows {
			args.rows = min(ddRows, rows-i)
			from, to := band.Span(i, i+args.rows, cols)
			if from >= to {
				continue
			}
			from &^= w - 1
			args.strips = roundUp(to-from, w) >> log2(w)
			spaceOut(args.aLanes[:], args.rows, 8*left.Lane)
			inA := 8 * (k*left.Step + i*left.Lane)
			inB := 8 * (k*right.Step + from)
			inC := 8 * (i*c.Step + from)
			args.a, args.aLow = unsafe.Add(aHi, inA), unsafe.Add(aLo, inA)
			args.b, args.bLow = unsafe.Add(bHi, inB), unsafe.Add(bLo, inB)
			args.c, args.cLow = unsafe.Add(cHi, inC), unsafe.Add(cLo, inC)
			b.floats.multiplyDD(args)
		}
	}
}

// AddDD adds x to z.
func (b *Backend) AddDD(z, x ddvec.Vector) { b.ScaleAddDD(z, z, x, dd.Of(1)) }

// DotDD returns Σ x[i]·y[i].
func (b *Backend) DotDD(x, y ddvec.Vector) (sum dd.Float) {
	const lanes = 64
	words := onStack(new([2][lanes]float64))
	partial := ddvec.Vector{Hi: words[0][:], Lo: words[1][:]}
	for from := 0; from < len(x.Hi); from += lanes {
		to := min(from+lanes, len(x.Hi))
		b.MulAddDD(partial.Slice(0, to-from), partial.Slice(0, to-from), x.Slice(from, to), y.Slice(from, to))
	}
	for i := range min(lanes, len(x.Hi)) {
		sum = sum.Add(partial.At(i))
	}
	return sum
}
