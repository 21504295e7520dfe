package main

import "fmt"

// A homeMode is named for how a solve kernel's second matrix is stored.
type homeMode string

const (
	noHome         homeMode = ""
	straightHome   homeMode = "Straight"
	transposedHome homeMode = "Transposed"
)

// A square is one strip's rows in registers, on their way from home and back.
type square struct {
	*generator
	rows, spare []vector
	mode        homeMode
	home, apart register // apart is from one stored row to the next
}

func (g *generator) square(mode homeMode) *square {
	s := &square{generator: g, rows: g.vectors(g.side()), spare: g.vectors(g.side()), mode: mode}
	switch mode {
	case straightHome:
		s.home, s.apart = g.get(g.field("home")), g.get(g.field("homeStep"))
	case transposedHome:
		s.home, s.apart = g.get(g.field("home")), g.get(g.field("homeLane"))
	}
	return s
}

// visit calls do on each row of a square in memory.
func (s *square) visit(first, step integer, do func(r int, row address)) {
	row := s.get(first)
	for r := range s.rows {
		do(r, at(row))
		s.increase(row, step)
	}
}

func (s *square) flip() {
	if s.mode == transposedHome {
		s.rows, s.spare = s.transpose(s.rows, s.spare)
	}
}

// gather sets the rows to x + home.
func (s *square) gather(x integer) {
	if s.mode == noHome {
		s.visit(x, s.field("xStep"), func(r int, row address) { s.load(s.rows[r], row) })
		return
	}
	ahead := s.get(s.field("homeAhead"))
	s.visit(s.home, s.apart, func(r int, row address) {
		s.load(s.rows[r], row)
		s.prefetch(level2, indexed(row.base, ahead, 1))
	})
	s.flip()
	s.visit(x, s.field("xStep"), func(r int, row address) {
		s.load(s.spare[r], row)
		s.add(s.rows[r], s.rows[r], s.spare[r])
	})
}

func (g *generator) u(i, j int) address { return g.item("u", i*maxWidth+j) }

// solve writes forward substitution.
func (g *generator) solve(mode homeMode) string {
	return g.kernel("solve"+string(mode), "solveArgs", float64s, func() {
		x, s, multiple := g.get(g.field("x")), g.square(mode), g.factor()
		g.repeat("strip", g.get(g.field("strips")), func() {
			s.gather(x)
			s.visit(x, g.field("xStep"), func(r int, row address) {
				g.comment(fmt.Sprintf("Row %d.", r))
				v := s.rows[r]
				for above, solved := range s.rows[:r] {
					g.broadcast(multiple, g.u(above, r))
					g.mulSub(v, solved, multiple)
				}
				g.broadcast(multiple, g.item("inverse", r))
				g.mul(v, v, multiple)
				g.store(row, v)
			})
			g.increase(x, g.field("xStrip"))
			if mode != noHome {
				s.flip()
				s.visit(s.home, s.apart, func(r int, row address) { g.store(row, s.rows[r]) })
				g.increase(s.home, g.field("homeStrip"))
			}
		})
	})
}

// factorSquare writes the Cholesky factorization of one square. It eliminates before
// it scales, which keeps the slow root out of the next pivot's way.
func (g *generator) factorSquare(mode homeMode) string {
	if mode == noHome {
		return "nil"
	}
	return g.kernel("factor"+string(mode), "solveArgs", float64s, func() {
		s, ratios, multiple := g.square(mode), g.vector(), g.factor()
		pivot, inverse, one := g.uniform(), g.uniform().firstLane(), g.constant(1)
		s.gather(g.field("x"))
		s.visit(g.field("x"), g.field("xStep"), func(i int, row address) {
			g.comment(fmt.Sprintf("Pivot %d.", i))
			v := s.rows[i]
			g.store(row, v)
			g.broadcast(pivot, row.plus(8*i))
			g.div(ratios, v, pivot)
			for r := i + 1; r < len(s.rows); r++ {
				g.broadcast(multiple, row.plus(8*r))
				g.mulSub(s.rows[r], ratios, multiple)
			}
			root := pivot.firstLane()
			g.sqrt(root, root)
			g.div(inverse, one.firstLane(), root)
			g.store(g.item("inverse", i), inverse)
			g.broadcast(multiple, g.item("inverse", i))
			g.mul(v, v, multiple)
			g.store(row, v)
			g.store(g.u(i, 0), v)
			g.store(row.plus(8*i), root)
			g.store(g.u(i, i), root)
		})
		g.comment("Only the triangle goes home.")
		s.visit(s.home, s.apart, func(r int, row address) {
			for c := range s.rows {
				i, j := r, c
				if mode == transposedHome {
					i, j = c, r
				}
				if i <= j {
					g.save(row.plus(8*c), g.get(g.u(i, j)))
				}
			}
		})
	})
}
