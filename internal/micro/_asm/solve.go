package main

import (
	"math"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

var homeModes = []string{"", "Straight", "Transposed"}

// A square is one strip's rows in registers, on their way from home and back.
type square struct {
	*generator
	rows, spare []reg.VecPhysical
	transposed  bool
	home, apart reg.Register // apart is from one stored row to the next
}

func (g *generator) square(homeMode string) *square {
	s := &square{
		generator: g, rows: g.vectors(g.width()), spare: g.vectors(g.width()),
		transposed: homeMode == "Transposed",
	}
	if s.transposed {
		s.home, s.apart = g.get(g.field("home")), g.get(g.field("homeLane"))
	} else if homeMode != "" {
		s.home, s.apart = g.get(g.field("home")), g.get(g.field("homeStep"))
	}
	return s
}

// visit calls do on each row of a square in memory.
func (s *square) visit(first operand.Op, step operand.Op, do func(r int, row operand.Mem)) {
	row := s.get(first)
	for r := range s.rows {
		do(r, operand.Mem{Base: row})
		s.ADDQ(step, row)
	}
}

func (s *square) flip() {
	if s.transposed {
		s.rows, s.spare = s.transpose(s.rows, s.spare)
	}
}

// load sets the rows to x + home.
func (s *square) load(x operand.Op) {
	if s.home == nil {
		s.visit(x, s.field("xStep"), func(r int, row operand.Mem) { s.VMOVUPD(row, s.rows[r]) })
		return
	}
	ahead := s.get(s.field("homeAhead"))
	s.visit(s.home, s.apart, func(r int, row operand.Mem) {
		s.VMOVUPD(row, s.rows[r])
		s.PREFETCHT1(mem(row.Base, ahead, 1))
	})
	s.flip()
	s.visit(x, s.field("xStep"), func(r int, row operand.Mem) { s.VADDPD(row, s.rows[r], s.rows[r]) })
}

func (g *generator) u(i, j int) operand.Mem { return g.element("u", i*maxWidth+j) }

// solve writes forward substitution.
func (g *generator) solve(homeMode string) string {
	return g.kernel("solve"+homeMode, "solveArgs", func() {
		x, s, factor := g.get(g.field("x")), g.square(homeMode), g.vector()
		g.repeat("strip", g.get(g.field("strips")), func() {
			s.load(x)
			s.visit(x, g.field("xStep"), func(r int, row operand.Mem) {
				g.Commentf("Row %d.", r)
				v := s.rows[r]
				for above, solved := range s.rows[:r] {
					g.VBROADCASTSD(g.u(above, r), factor)
					g.VFNMADD231PD(solved, factor, v)
				}
				g.VBROADCASTSD(g.element("inverse", r), factor)
				g.VMULPD(factor, v, v)
				g.VMOVUPD(v, row)
			})
			g.ADDQ(g.field("xStrip"), x)
			if s.home != nil {
				s.flip()
				s.visit(s.home, s.apart, func(r int, row operand.Mem) { g.VMOVUPD(s.rows[r], row) })
				g.ADDQ(g.field("homeStrip"), s.home)
			}
		})
	})
}

// factor writes the Cholesky factorization of one square. It eliminates before
// it scales, which keeps the slow root out of the next pivot's way.
func (g *generator) factor(homeMode string) string {
	if homeMode == "" {
		return "nil"
	}
	return g.kernel("factor"+homeMode, "solveArgs", func() {
		s, pivot, ratios, factor, one := g.square(homeMode), g.vector(), g.vector(), g.vector(), g.vector()
		s.load(g.field("x"))
		g.VMOVQ(g.get(operand.U64(math.Float64bits(1))), one.AsX())
		s.visit(g.field("x"), g.field("xStep"), func(i int, row operand.Mem) {
			g.Commentf("Pivot %d.", i)
			v := s.rows[i]
			g.VMOVUPD(v, row)
			g.VBROADCASTSD(row.Offset(8*i), pivot)
			g.VDIVPD(pivot, v, ratios)
			for r := i + 1; r < len(s.rows); r++ {
				g.VBROADCASTSD(row.Offset(8*r), factor)
				g.VFNMADD231PD(ratios, factor, s.rows[r])
			}
			root := pivot.AsX()
			g.VSQRTSD(root, root, root)
			g.VDIVSD(root, one.AsX(), factor.AsX())
			g.VMOVSD(factor.AsX(), g.element("inverse", i))
			g.VBROADCASTSD(factor.AsX(), factor)
			g.VMULPD(factor, v, v)
			g.VMOVUPD(v, row)
			g.VMOVUPD(v, g.u(i, 0))
			g.VMOVSD(root, row.Offset(8*i))
			g.VMOVSD(root, g.u(i, i))
		})
		g.Comment("Only the triangle goes home.")
		s.visit(s.home, s.apart, func(r int, row operand.Mem) {
			for c := range s.rows {
				i, j := r, c
				if s.transposed {
					i, j = c, r
				}
				if i <= j {
					g.MOVQ(g.get(g.u(i, j)), row.Offset(8*c))
				}
			}
		})
	})
}
