package micro

import (
	"unsafe"

	"github.com/x448/float16"
)

const portableWidth = 4

var portableFloats = floatKernels{
	width:   portableWidth,
	dotRows: 4,
	multiply: [arithmetics][tileHeights]tileKernels{
		portableTiles[float64, float64](), portableTiles[float32, float32](), portableTiles[float32, float64](),
	},
	move:       [panelKinds][moveModes]moveKernels{portableMoves[float64](), portableMoves[float32]()},
	scale:      scalePortable,
	exp:        expPortable,
	expColumns: expColumnsPortable,
	solve:      [homeModes]func(*solveArgs){solvePortable, solveHomePortable, solveHomePortable},
	dots: [kinds][dotOutputs]func(*dotArgs){
		portableDots[float64](), portableDots[float32](), portableDots[float16.Float16](),
		portableDots[uint8](), portableDots[int8](),
	},
	addRowsDD: moveKernels{
		addRowsDD[float64], addRowsDD[float32], addRowsDD[float16.Float16], addRowsDD[uint8], addRowsDD[int8],
	},
	multiplyDD: multiplyDDPortable,
	mulAddDD:   mulAddDDPortable,
}

// portableTiles sum in S, for a C of type R. They use full-height kernels for short tiles too.
func portableTiles[S, R float64 | float32]() [tileHeights]tileKernels {
	var kernels tileKernels
	for n := range kernels {
		kernels[n] = func(args *multiplyArgs) { multiplyPortable[S, R](args, n+1) }
	}
	return [...]tileKernels{kernels, kernels, kernels}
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
func multiplyPortable[S, R float64 | float32](args *multiplyArgs, strips int) {
	sumSize, resultSize := int(unsafe.Sizeof(S(0))), int(unsafe.Sizeof(R(0)))
	alpha, beta := R(args.alpha), R(args.beta)
	for strip := range strips {
		for j := 0; j < 8*portableWidth/sumSize; j += 2 {
			sums := sum4x2[S](args, unsafe.Add(args.b, strip*args.bStrip+j*sumSize))
			for r, pair := range sums[:args.rows] {
				c := at[[2]R](args.c, r*args.cStep+strip*args.cStrip+j*resultSize)
				for n, sum := range pair {
					scaled := R(alpha * R(sum)) //nolint:unconvert // it stops Go from fusing the sum
					if args.beta != 0 {
						scaled += beta * c[n]
					}
					c[n] = scaled
				}
			}
		}
	}
}

func sum4x2[S float64 | float32](args *multiplyArgs, b unsafe.Pointer) [4][2]S {
	a0 := args.a
	a1, a2, a3 := unsafe.Add(a0, args.aLanes[1]), unsafe.Add(a0, args.aLanes[2]), unsafe.Add(a0, args.aLanes[3])
	aStep, bStep := args.aStep, args.bStep
	var s00, s01, s10, s11, s20, s21, s30, s31 S
	for k, i, j := args.depth, 0, 0; k > 0; k, i, j = k-1, i+aStep, j+bStep {
		y := (*[2]S)(unsafe.Add(b, j))
		y0, y1 := y[0], y[1]
		x := *(*S)(unsafe.Add(a0, i))
		s00, s01 = s00+x*y0, s01+x*y1
		x = *(*S)(unsafe.Add(a1, i))
		s10, s11 = s10+x*y0, s11+x*y1
		x = *(*S)(unsafe.Add(a2, i))
		s20, s21 = s20+x*y0, s21+x*y1
		x = *(*S)(unsafe.Add(a3, i))
		s30, s31 = s30+x*y0, s31+x*y1
	}
	return [4][2]S{{s00, s01}, {s10, s11}, {s20, s21}, {s30, s31}}
}

func portableMoves[D float64 | float32]() (kernels [moveModes]moveKernels) {
	for mode := range moveModes {
		kernels[mode] = moveKernels{
			func(args *moveArgs) { movePortable[float64, D](args, mode) },
			func(args *moveArgs) { movePortable[float32, D](args, mode) },
			func(args *moveArgs) { movePortable[float16.Float16, D](args, mode) },
			func(args *moveArgs) { movePortable[uint8, D](args, mode) },
			func(args *moveArgs) { movePortable[int8, D](args, mode) },
		}
	}
	return kernels
}

func movePortable[T Element, D float64 | float32](args *moveArgs, mode moveMode) {
	size := int(unsafe.Sizeof(D(0)))
	dst, dstStrip := 0, args.dstStrip
	for strip := range args.strips {
		shift := at[[portableWidth]float64](args.shift, strip*args.shiftStrip)
		for r := range portableWidth {
			x, scale := at[[portableWidth]T](args.src, strip*args.srcStrip+args.srcRows[r]), args.scale[r]
			v0, v1 := float64((widen(x[0])-shift[0])*scale), float64((widen(x[1])-shift[1])*scale)
			v2, v3 := float64((widen(x[2])-shift[2])*scale), float64((widen(x[3])-shift[3])*scale)
			if mode == moveTransposed {
				*at[D](args.dst, dst+args.dstRows[0]+size*r) = D(v0)
				*at[D](args.dst, dst+args.dstRows[1]+size*r) = D(v1)
				*at[D](args.dst, dst+args.dstRows[2]+size*r) = D(v2)
				*at[D](args.dst, dst+args.dstRows[3]+size*r) = D(v3)
				continue
			}
			row := at[[portableWidth]D](args.dst, dst+args.dstRows[r])
			if mode == moveSquares {
				v0, v1, v2, v3 = float64(v0*v0), float64(v1*v1), float64(v2*v2), float64(v3*v3)
			}
			if mode == moveSum || mode == moveSquares {
				row = at[[portableWidth]D](args.dst, dst)
			}
			if mode != moveCopy {
				v0, v1 = v0+float64(row[0]), v1+float64(row[1])
				v2, v3 = v2+float64(row[2]), v3+float64(row[3])
			}
			row[0], row[1], row[2], row[3] = D(v0), D(v1), D(v2), D(v3)
		}
		dst += dstStrip
		dstStrip ^= args.dstToggle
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
