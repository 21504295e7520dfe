package kernels

import (
	"math"
	"unsafe"
)

// expConstants are the operands of the vector kernel, in the order that it uses them.
var expConstants = [...]float64{
	-709, 709, math.Log2E,
	0x1.8p52 + 1023,                             // adding it rounds to an integer n, and leaves n + 1023 in the low bits
	0x1.62e42feep-1, math.Ln2 - 0x1.62e42feep-1, // ln 2, in two parts
	// The Taylor series, from its 13th term; the remainder is at most ln 2 / 2.
	1. / 6227020800, 1. / 479001600, 1. / 39916800, 1. / 3628800, 1. / 362880, 1. / 40320, 1. / 5040,
	1. / 720, 1. / 120, 1. / 24, 1. / 6, 1. / 2, 1, 1,
}

// Exp replaces each x with eˣ, to within two units in the last place. Below −708
// the result may be zero, and above 709 it may be that for 709.
func (b *Backend) Exp(x []float64) {
	whole := len(x) &^ (b.floats.width - 1)
	if whole > 0 {
		b.floats.exp(onStack(&expArgs{x: unsafe.Pointer(&x[0]), constants: unsafe.Pointer(&expConstants), vectors: whole >> log2(b.floats.width)}))
	}
	if whole < len(x) {
		last := onStack(new([maxWidth]float64))
		copy(last[:], x[whole:])
		b.floats.exp(onStack(&expArgs{x: unsafe.Pointer(last), constants: unsafe.Pointer(&expConstants), vectors: 1}))
		copy(x[whole:], last[:])
	}
}

func expPortable(args *expArgs) {
	x := unsafe.Slice((*float64)(args.x), args.vectors*portableWidth)
	for i := range x {
		x[i] = math.Exp(x[i])
	}
}
