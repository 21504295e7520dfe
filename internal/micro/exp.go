package micro

import (
	"math"
	"unsafe"
)

// expConstants are the operands of the vector kernel, in the order that it uses them.
var expConstants = asVectors([expConstantCount]float64{
	-709, 709, math.Log2E,
	// Adding this rounds to an integer n, and leaves n + 1023 in the low bits.
	0x1.8p52 + 1023,
	0x1.62e42feep-1, math.Ln2 - 0x1.62e42feep-1, // ln 2, in two parts
	// The Taylor series, from its 13th term; the remainder is at most ln 2 / 2.
	1. / 6227020800, 1. / 479001600, 1. / 39916800, 1. / 3628800, 1. / 362880, 1. / 40320, 1. / 5040,
	1. / 720, 1. / 120, 1. / 24, 1. / 6, 1. / 2, 1, 1,
})

const expConstantCount = 20

// asVectors repeats each constant in every lane, since NEON loads a vector faster than it broadcasts.
func asVectors(constants [expConstantCount]float64) (vectors [expConstantCount][maxWidth]float64) {
	for i, constant := range constants {
		for lane := range maxWidth {
			vectors[i][lane] = constant
		}
	}
	return vectors
}

// Exp replaces each x with eˣ, to within two units in the last place. Below −708
// the result may be zero, and above 709 it may be that for 709.
func (b *Backend) Exp(x []float64) {
	whole := len(x) &^ (b.floats.width - 1)
	if whole > 0 {
		b.floats.exp(onStack(&expArgs{
			x: unsafe.Pointer(&x[0]), constants: unsafe.Pointer(&expConstants), vectors: whole >> log2(b.floats.width),
		}))
	}
	if whole < len(x) {
		last := onStack(new([maxWidth]float64))
		copy(last[:], x[whole:])
		b.floats.exp(onStack(&expArgs{x: unsafe.Pointer(last), constants: unsafe.Pointer(&expConstants), vectors: 1}))
		copy(x[whole:], last[:])
	}
}

// ExpColumns does most of a softmax down each column of x, whose rows are stride
// apart. With z[k][j] = x[k][j] + offsets[k], it sets tops[j] to column j's highest z,
// x[k][j] to exp(z[k][j] − tops[j]), and totals[j] to the sum of those. It reads and
// writes to the end of the last strip.
func (b *Backend) ExpColumns(x, offsets, tops, totals []float64, cols, stride int) {
	if len(offsets) == 0 || cols <= 0 {
		return
	}
	cols = b.WholeStrips(cols)
	if stride < cols || (len(offsets)-1)*stride+cols > len(x) || cols > min(len(tops), len(totals)) {
		panic(errBounds)
	}
	b.floats.expColumns(onStack(&expColumnsArgs{
		x: unsafe.Pointer(&x[0]), offsets: unsafe.Pointer(&offsets[0]),
		tops: unsafe.Pointer(&tops[0]), totals: unsafe.Pointer(&totals[0]),
		constants: unsafe.Pointer(&expConstants), lowest: math.Inf(-1),
		step: 8 * stride, rows: len(offsets), strips: cols >> log2(b.floats.width),
	}))
}

func expColumnsPortable(args *expColumnsArgs) {
	offsets := unsafe.Slice((*float64)(args.offsets), args.rows)
	for j := range args.strips * portableWidth {
		top, total := args.lowest, 0.0
		for k, offset := range offsets {
			top = max(top, *at[float64](args.x, k*args.step+8*j)+offset)
		}
		for k, offset := range offsets {
			x := at[float64](args.x, k*args.step+8*j)
			*x = math.Exp(*x + offset - top)
			total += *x
		}
		*at[float64](args.tops, 8*j), *at[float64](args.totals, 8*j) = top, total
	}
}

func expPortable(args *expArgs) {
	x := unsafe.Slice((*float64)(args.x), args.vectors*portableWidth)
	for i := range x {
		x[i] = math.Exp(x[i])
	}
}
