package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// exponential returns eˣ = 2ⁿ·eʳ, for x = n·ln 2 + r. Its constants are in ../exp.go.
func (g *generator) exponential(x operand.Op, constants reg.Register) reg.VecPhysical {
	const terms = 14
	r, n, power := g.vector(), g.vector(), g.vector()
	sum, constant := g.vector(), g.vector()
	used := 0 // constants loaded so far
	next := func(v reg.VecPhysical) reg.VecPhysical {
		g.VBROADCASTSD(operand.Mem{Base: constants, Disp: 8 * used}, v)
		used++
		return v
	}
	g.VMAXPD(x, next(constant), r) // in this order, a NaN passes
	g.VMINPD(r, next(constant), r)
	g.VMULPD(next(constant), r, n)
	g.VADDPD(next(constant), n, power)
	g.VSUBPD(constant, power, n)
	g.VPSLLQ(imm(52), power, power)
	g.VFNMADD231PD(next(constant), n, r)
	g.VFNMADD231PD(next(constant), n, r)
	next(sum)
	for range terms - 1 {
		g.VFMADD213PD(next(constant), r, sum)
	}
	g.VMULPD(power, sum, sum)
	return sum
}

func (g *generator) exp() string {
	return g.kernel("exp", "expArgs", func() {
		x, constants := operand.Mem{Base: g.get(g.field("x"))}, g.get(g.field("constants"))
		g.repeat("vector", g.get(g.field("vectors")), func() {
			g.VMOVUPD(g.exponential(x, constants), x)
			g.ADDQ(imm(g.vectorBytes), x.Base)
		})
	})
}

// expColumns goes down each strip twice: for its highest elements, and then for
// the exponentials.
func (g *generator) expColumns() string {
	return g.kernel("expColumns", "expColumnsArgs", func() {
		column, constants := g.zeroed(), g.get(g.field("constants"))
		top, total, v := g.vector(), g.vector(), g.vector()
		down := func(label string, do func(x operand.Mem)) {
			x, offset := mem(g.get(g.field("x")), column, 1), g.get(g.field("offsets"))
			g.repeat(label, g.get(g.field("rows")), func() {
				g.VBROADCASTSD(operand.Mem{Base: offset}, v)
				g.VADDPD(x, v, v)
				do(x)
				g.ADDQ(imm(8), offset)
				g.ADDQ(g.field("step"), x.Base)
			})
		}
		g.repeat("strip", g.get(g.field("strips")), func() {
			g.VBROADCASTSD(g.field("lowest"), top)
			down("highest", func(operand.Mem) { g.VMAXPD(v, top, top) })
			g.VXORPD(total, total, total)
			down("exponentials", func(x operand.Mem) {
				g.VSUBPD(top, v, v)
				power := g.exponential(v, constants)
				g.VMOVUPD(power, x)
				g.VADDPD(power, total, total)
			})
			g.VMOVUPD(top, mem(g.get(g.field("tops")), column, 1))
			g.VMOVUPD(total, mem(g.get(g.field("totals")), column, 1))
			g.ADDQ(imm(g.vectorBytes), column)
		})
	})
}
