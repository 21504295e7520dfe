package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// exp writes eˣ = 2ⁿ·eʳ, for x = n·ln 2 + r. Its constants are in kernels/exp.go.
func (g *generator) exp() string {
	const terms = 14
	return g.kernel("exp", "expArgs", func() {
		x, constants, used := g.get(g.field("x")), g.get(g.field("constants")), 0
		r, n, power, sum, constant := g.vector(), g.vector(), g.vector(), g.vector(), g.vector()
		next := func(v reg.VecPhysical) reg.VecPhysical {
			g.VBROADCASTSD(operand.Mem{Base: constants, Disp: 8 * used}, v)
			used++
			return v
		}
		g.repeat("vector", g.get(g.field("vectors")), func() {
			g.VMAXPD(operand.Mem{Base: x}, next(constant), r) // in this order, a NaN passes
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
			g.VMOVUPD(sum, operand.Mem{Base: x})
			g.ADDQ(imm(g.vectorBytes), x)
		})
	})
}
