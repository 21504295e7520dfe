package main

import (
	"math"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// A pair is a vector of double-doubles.
type pair struct{ hi, lo reg.VecPhysical }

func (g *generator) pair() pair { return pair{g.vector(), g.vector()} }

// spare returns three scratch registers, and one that holds ones.
func (g *generator) spare() []reg.VecPhysical {
	spare, bits := g.vectors(4), g.get(operand.U64(math.Float64bits(1)))
	g.VMOVQ(bits, spare[3].AsX())
	g.VBROADCASTSD(spare[3].AsX(), spare[3])
	return spare
}

// addProduct adds x·y to sum in ten instructions, and leaves sum unnormalized.
// It is Knuth's two-sum, with the product's error folded into one of its terms.
// X and y may both lack their low words.
func (g *generator) addProduct(sum, x, y pair, spare []reg.VecPhysical) {
	total, part, rest, one := spare[0], spare[1], spare[2], spare[3]
	g.VMULPD(x.hi, y.hi, total)
	g.VADDPD(sum.hi, total, total)
	g.VSUBPD(sum.hi, total, part) // what the total got from the product
	g.VSUBPD(part, total, rest)
	g.VSUBPD(rest, sum.hi, rest) // what it lost of the old sum
	g.VMOVAPD(total, sum.hi)
	g.VFMSUB231PD(x.hi, y.hi, part) // what it lost of the product
	if x.lo != nil {
		g.VFMADD231PD(x.hi, y.lo, part)
		g.VFMADD231PD(x.lo, y.hi, rest)
	}
	g.VFMADD231PD(part, one, rest) // a sum, but the adders are busier than the multipliers
	g.VADDPD(rest, sum.lo, sum.lo)
}

// twoSum replaces p with its rounded sum and that sum's exact error.
func (g *generator) twoSum(p pair, spare []reg.VecPhysical) {
	total, part := spare[0], spare[1]
	g.VADDPD(p.hi, p.lo, total)
	g.VSUBPD(p.hi, total, part)
	g.VSUBPD(part, p.lo, p.lo)
	g.VSUBPD(part, total, part)
	g.VSUBPD(part, p.hi, part)
	g.VADDPD(part, p.lo, p.lo)
	g.VMOVAPD(total, p.hi)
}

// multiplyDD writes a row of double-double tiles.
func (g *generator) multiplyDD() string {
	return g.kernel("multiplyDD", "ddMultiplyArgs", func() {
		column := g.zeroed()
		// start returns an array's first address, and the distance to its low words.
		start := func(name string) (hi, toLow reg.GPVirtual) {
			hi, toLow = g.get(g.field(name)), g.get(g.field(name+"Low"))
			g.SUBQ(hi, toLow)
			return hi, toLow
		}
		g.repeat("strip", g.get(g.field("strips")), func() {
			sums := g.sums(ddRows, 2)
			x, y, spare := g.pair(), g.pair(), g.spare()
			a, aLow := g.get(g.field("a")), g.get(g.field("aLow"))
			b, toLow := start("b")
			g.ADDQ(column, b)
			lanes := each(ddRows, func(r int) reg.GPVirtual { return g.get(g.element("aLanes", r)) })
			g.repeat("step", g.get(g.field("depth")), func() {
				g.VMOVUPD(operand.Mem{Base: b}, y.hi)
				g.VMOVUPD(mem(b, toLow, 1), y.lo)
				for r, sum := range sums {
					g.VBROADCASTSD(mem(a, lanes[r], 1), x.hi)
					g.VBROADCASTSD(mem(aLow, lanes[r], 1), x.lo)
					g.addProduct(pair{sum[0], sum[1]}, x, y, spare)
				}
				g.ADDQ(g.field("aStep"), a)
				g.ADDQ(g.field("aStep"), aLow)
				g.ADDQ(g.field("bStep"), b)
			})

			g.Comment("C += sign·sums, for as many rows as C has.")
			c, toLow := start("c")
			g.ADDQ(column, c)
			rows, sign := g.get(g.field("rows")), y.hi
			g.VBROADCASTSD(g.field("sign"), sign)
			for _, sum := range sums {
				g.VMOVUPD(operand.Mem{Base: c}, x.hi)
				g.VMULPD(sum[0], sign, x.lo)
				g.twoSum(x, spare)
				g.VFMADD213PD(mem(c, toLow, 1), sign, sum[1])
				g.VADDPD(sum[1], x.lo, x.lo)
				g.twoSum(x, spare)
				g.VMOVUPD(x.hi, operand.Mem{Base: c})
				g.VMOVUPD(x.lo, mem(c, toLow, 1))
				g.ADDQ(g.field("cStep"), c)
				g.DECQ(rows)
				g.JZ(operand.LabelRef("next"))
			}
			g.Label("next")
			g.ADDQ(imm(g.vectorBytes), column)
		})
	})
}

// mulAddDD writes the element-wise double-double kernel.
func (g *generator) mulAddDD() string {
	return g.kernel("mulAddDD", "ddArgs", func() {
		arrays := each(8, func(n int) operand.Mem { return operand.Mem{Base: g.get(g.element("arrays", n))} })
		sum, x, y, spare := g.pair(), g.pair(), g.pair(), g.spare()
		g.repeat("vector", g.get(g.field("vectors")), func() {
			for n, p := range []pair{sum, x, y} {
				g.VMOVUPD(arrays[2*n+2], p.hi)
				g.VMOVUPD(arrays[2*n+3], p.lo)
			}
			g.addProduct(sum, x, y, spare)
			g.twoSum(sum, spare)
			g.VMOVUPD(sum.hi, arrays[0])
			g.VMOVUPD(sum.lo, arrays[1])
			for n, array := range arrays {
				g.ADDQ(g.element("steps", n), array.Base)
			}
		})
	})
}

// addRowsDD writes the move kernel that adds rows, times their scales, to double-doubles.
func (g *generator) addRowsDD(name string, k kind) string {
	return g.kernel(name, "moveArgs", func() {
		src, dst, dstLow := g.get(g.field("src")), g.get(g.field("dst")), g.get(g.field("dst"))
		srcAhead := g.get(src)
		g.ADDQ(g.field("srcAhead"), srcAhead)
		g.ADDQ(g.field("dstLow"), dstLow)
		scales, sum, x, spare := g.vectors(g.width()), g.pair(), g.vector(), g.spare()
		for r, v := range scales {
			g.VBROADCASTSD(g.element("scale", r), v)
		}
		g.repeat("square", g.get(g.field("strips")), func() {
			for r, scale := range scales {
				from, to := g.get(g.element("srcRows", r)), g.get(g.element("dstRows", r))
				g.PREFETCHT0(mem(srcAhead, from, 1))
				g.widen(k, mem(src, from, 1), x)
				g.VMOVUPD(mem(dst, to, 1), sum.hi)
				g.VMOVUPD(mem(dstLow, to, 1), sum.lo)
				g.addProduct(sum, pair{hi: x}, pair{hi: scale}, spare)
				g.VMOVUPD(sum.hi, mem(dst, to, 1))
				g.VMOVUPD(sum.lo, mem(dstLow, to, 1))
			}
			g.ADDQ(g.field("srcStrip"), src)
			g.ADDQ(g.field("srcStrip"), srcAhead)
			g.ADDQ(g.field("dstStrip"), dst)
			g.ADDQ(g.field("dstStrip"), dstLow)
		})
	})
}
