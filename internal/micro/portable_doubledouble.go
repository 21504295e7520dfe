package micro

import (
	"unsafe"

	"github.com/mnistridge/mnistridge/linalg/dd"
)

func ddAt(hi, lo unsafe.Pointer, offset int) dd.Float {
	return dd.Float{Hi: *at[float64](hi, offset), Lo: *at[float64](lo, offset)}
}

func multiplyDDPortable(args *ddMultiplyArgs) {
	for r, lane := range args.aLanes[:args.rows] {
		for column := 0; column < 8*portableWidth*args.strips; column += 8 {
			var hi, lo float64
			for k := range args.depth {
				x, y := ddAt(args.a, args.aLow, k*args.aStep+lane), ddAt(args.b, args.bLow, k*args.bStep+column)
				product := dd.Product(x.Hi, y.Hi)
				sum := dd.Sum(hi, product.Hi)
				hi, lo = sum.Hi, lo+(sum.Lo+product.Lo+(x.Hi*y.Lo+x.Lo*y.Hi))
			}
			inC := r*args.cStep + column
			c := ddAt(args.c, args.cLow, inC).Add(dd.Float{Hi: args.sign * hi, Lo: args.sign * lo})
			*at[float64](args.c, inC), *at[float64](args.cLow, inC) = c.Hi, c.Lo
		}
	}
}

func mulAddDDPortable(args *ddArgs) {
	for vector := range args.vectors {
		var words [8]*[portableWidth]float64
		for n := range words {
			words[n] = at[[portableWidth]float64](args.arrays[n], vector*args.steps[n])
		}
		for i := range portableWidth {
			w := dd.Float{Hi: words[2][i], Lo: words[3][i]}
			x := dd.Float{Hi: words[4][i], Lo: words[5][i]}
			y := dd.Float{Hi: words[6][i], Lo: words[7][i]}
			z := w.Add(x.Mul(y))
			words[0][i], words[1][i] = z.Hi, z.Lo
		}
	}
}

func addRowsDD[T Element](args *moveArgs) {
	type vector = [portableWidth]float64
	for strip := range args.strips {
		for r := range portableWidth {
			dst := strip*args.dstStrip + args.dstRows[r]
			high, low := at[vector](args.dst, dst), at[vector](args.dst, dst+args.dstLow)
			for lane, x := range at[[portableWidth]T](args.src, strip*args.srcStrip+args.srcRows[r]) {
				product := dd.Product(widen(x), args.scale[r])
				sum := dd.Sum(high[lane], product.Hi)
				high[lane] = sum.Hi
				low[lane] += sum.Lo + product.Lo
			}
		}
	}
}
