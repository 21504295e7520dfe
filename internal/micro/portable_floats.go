package micro

import (
	"unsafe"

	"github.com/x448/float16"
)

const portableWidth = 4

var portableFloats = floatKernels{
	width:   portableWidth,
	dotRows: 4,
	multiply: atEveryHeight(
		func(args *multiplyArgs) { multiplyPortable(args, 1) },
		func(args *multiplyArgs) { multiplyPortable(args, 2) },
		func(args *multiplyArgs) { multiplyPortable(args, 3) },
	),
	move: [moveModes][kinds]func(*moveArgs){
		portableMoves(moveCopy), portableMoves(moveTransposed), portableMoves(moveAdd), portableMoves(moveSum),
		{addRowsDD[float64], addRowsDD[float32], addRowsDD[float16.Float16], addRowsDD[uint8]},
	},
	scale:      scalePortable,
	exp:        expPortable,
	expColumns: expColumnsPortable,
	solve:      [homeModes]func(*solveArgs){solvePortable, solveHomePortable, solveHomePortable},
	dots: [kinds][dotOutputs]func(*dotArgs){
		portableDots[float64](), portableDots[float32](), portableDots[float16.Float16](), portableDots[uint8](),
	},
	multiplyDD: multiplyDDPortable,
	mulAddDD:   mulAddDDPortable,
}

// atEveryHeight uses full-height kernels for short tiles too.
func atEveryHeight(one, two, three func(*multiplyArgs)) [tileHeights][tileStrips]func(*multiplyArgs) {
	return [...][tileStrips]func(*multiplyArgs){{one, two, three}, {one, two, three}, {one, two, three}}
}

// at returns the address offset bytes past p.
func at[T any](p unsafe.Pointer, offset int) *T { return (*T)(unsafe.Add(p, offset)) }

func widen[T Element](x T) float64 {
	if unsafe.Sizeof(x) == 2 {
		return float64(float16.Float16(x).Float32())
	}
	return float64(x)
}

// multiplyPortable works on 4 × 2 sums at a time, which fit 16 registers.
func multiplyPortable(args *multiplyArgs, strips int) {
	for j := 0; j < strips*portableWidth; j += 2 {
		strip, lane := j/portableWidth, 8*(j%portableWidth)
		sums := sum4x2(args, unsafe.Add(args.b, strip*args.bStrip+lane))
		for r, pair := range sums[:args.rows] {
			c := at[[2]float64](args.c, r*args.cStep+strip*args.cStrip+lane)
			for n, sum := range pair {
				sum = float64(args.alpha * sum)
				if args.beta != 0 {
					sum += args.beta * c[n]
				}
				c[n] = sum
			}
		}
	}
}

func sum4x2(args *multiplyArgs, b unsafe.Pointer) [4][2]float64 {
	a0 := args.a
	a1, a2, a3 := unsafe.Add(a0, args.aLanes[1]), unsafe.Add(a0, args.aLanes[2]), unsafe.Add(a0, args.aLanes[3])
	aStep, bStep := args.aStep, args.bStep
	var s00, s01, s10, s11, s20, s21, s30, s31 float64
	for k, i, j := args.depth, 0, 0; k > 0; k, i, j = k-1, i+aStep, j+bStep {
		y0, y1 := *at[float64](b, j), *at[float64](b, j+8)
		x := *at[float64](a0, i)
		s00, s01 = s00+x*y0, s01+x*y1
		x = *at[float64](a1, i)
		s10, s11 = s10+x*y0, s11+x*y1
		x = *at[float64](a2, i)
		s20, s21 = s20+x*y0, s21+x*y1
		x = *at[float64](a3, i)
		s30, s31 = s30+x*y0, s31+x*y1
	}
	return [4][2]float64{{s00, s01}, {s10, s11}, {s20, s21}, {s30, s31}}
}

func portableMoves(mode moveMode) [kinds]func(*moveArgs) {
	return [kinds]func(*moveArgs){
		func(args *moveArgs) { movePortable[float64](args, mode) },
		func(args *moveArgs) { movePortable[float32](args, mode) },
		func(args *moveArgs) { movePortable[float16.Float16](args, mode) },
		func(args *moveArgs) { movePortable[uint8](args, mode) },
	}
}

func movePortable[T Element](args *moveArgs, mode moveMode) {
	type vector = [portableWidth]float64
	for strip := range args.strips {
		shift := at[vector](args.shift, strip*args.shiftStrip)
		dst := strip * args.dstStrip
		for r := range portableWidth {
			x, scale := at[[portableWidth]T](args.src, strip*args.srcStrip+args.srcRows[r]), args.scale[r]
			v0, v1 := float64((widen(x[0])-shift[0])*scale), float64((widen(x[1])-shift[1])*scale)
			v2, v3 := float64((widen(x[2])-shift[2])*scale), float64((widen(x[3])-shift[3])*scale)
			if mode == moveTransposed {
				*at[float64](args.dst, dst+args.dstRows[0]+8*r) = v0
				*at[float64](args.dst, dst+args.dstRows[1]+8*r) = v1
				*at[float64](args.dst, dst+args.dstRows[2]+8*r) = v2
				*at[float64](args.dst, dst+args.dstRows[3]+8*r) = v3
				continue
			}
			row := at[vector](args.dst, dst+args.dstRows[r])
			if mode == moveSum {
				row = at[vector](args.dst, dst)
			}
			if mode != moveCopy {
				v0, v1, v2, v3 = v0+row[0], v1+row[1], v2+row[2], v3+row[3]
			}
			row[0], row[1], row[2], row[3] = v0, v1, v2, v3
		}
	}
}

func scalePortable(args *scaleArgs) {
	factors := unsafe.Slice((*float64)(args.factors), args.strips*portableWidth)
	for i := range args.rows {
		dst := unsafe.Slice(at[float64](args.dst, i*args.step), len(factors))
		src := unsafe.Slice(at[float64](args.src, i*args.step), len(factors))
		for j, factor := range factors {
			dst[j] = src[j] * factor
		}
	}
}

func portableDots[T Element]() (kernels [dotOutputs]func(*dotArgs)) {
	for n := range kernels {
		kernels[n] = func(args *dotArgs) { dotsPortable[T](args, n+1) }
	}
	return kernels
}

// dotsPortable, unlike the vector kernels, takes rows of any length.
func dotsPortable[T Element](args *dotArgs, outputs int) {
	row := func(r int) []T { return unsafe.Slice(at[T](args.x, args.xRows[r]), args.length) }
	x0, x1, x2, x3 := row(0), row(1), row(2), row(3)
	for c := range outputs {
		var s0, s1, s2, s3 float64
		for k, w := range unsafe.Slice(at[float64](args.w, c*args.wRow), args.length) {
			s0, s1 = s0+widen(x0[k])*w, s1+widen(x1[k])*w
			s2, s3 = s2+widen(x2[k])*w, s3+widen(x3[k])*w
		}
		args.out[c] = [maxDotRows]float64{s0, s1, s2, s3}
	}
}
