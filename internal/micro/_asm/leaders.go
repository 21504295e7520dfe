package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// leaders turns squares on their side, so that each lane follows one row.
func (g *generator) leaders() string {
	const greater = 0x1e
	return g.kernel("leaders", "leadersArgs", func() {
		s, vectors := g.square(""), g.vectors(6)
		best, top, second, column, one, lower := vectors[0], vectors[1], vectors[2], vectors[3], vectors[4], vectors[5]
		first, out := g.get(g.field("x")), g.zeroed()
		g.VMOVQ(g.get(operand.U64(1)), one.AsX())
		g.VPBROADCASTQ(one.AsX(), one)
		g.repeat("strip", g.get(g.field("strips")), func() {
			x, cols := g.get(first), g.get(g.field("cols"))
			g.VBROADCASTSD(g.field("lowest"), top)
			g.VMOVAPD(top, second)
			g.VXORPD(best, best, best)
			g.VXORPD(column, column, column)
			g.Label("square")
			s.visit(x, g.field("step"), func(r int, row operand.Mem) { g.VMOVUPD(row, s.rows[r]) })
			columns, _ := g.transpose(s.rows, s.spare)
			for _, v := range columns {
				if g.wide() {
					g.VCMPPD(imm(greater), top, v, reg.K1)
					g.VMOVAPD(column, reg.K1, best)
				} else {
					g.VCMPPD(imm(greater), top, v, lower)
					g.VBLENDVPD(lower, column, best, best)
				}
				g.VMINPD(v, top, lower)
				g.VMAXPD(lower, second, second)
				g.VMAXPD(v, top, top)
				g.VPADDQ(one, column, column)
				g.DECQ(cols)
				g.JZ(operand.LabelRef("store"))
			}
			g.ADDQ(imm(g.vectorBytes), x)
			g.JMP(operand.LabelRef("square"))

			g.Label("store")
			for n, name := range []string{"best", "top", "second"} {
				g.VMOVUPD(vectors[n], mem(g.get(g.field(name)), out, 1))
			}
			g.ADDQ(imm(g.vectorBytes), out)
			g.ADDQ(g.field("down"), first)
		})
	})
}
