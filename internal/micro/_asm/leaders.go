package main

// leaders turns squares on their side, so that each lane follows one row.
func (g *generator) leaders() string {
	return g.kernel("leaders", "leadersArgs", float64s, func() {
		s := g.square(noHome)
		top, second, lower := g.vector(), g.vector(), g.vector()
		best, column, one := g.vector().as(int64s), g.vector().as(int64s), g.uniform().as(int64s)
		first, out := g.get(g.field("x")), g.get(0)
		g.fill(one, 1)
		g.repeat("strip", g.get(g.field("strips")), func() {
			x, cols := g.get(first), g.get(g.field("cols"))
			g.broadcast(top, g.field("lowest"))
			g.copy(second, top)
			g.zero(best)
			g.zero(column)
			g.label("square")
			s.visit(x, g.field("step"), func(r int, row address) { g.load(s.rows[r], row) })
			columns, _ := g.transpose(s.rows, s.spare)
			for _, v := range columns {
				g.copyWhereGreater(best, column, v, top, lower)
				g.min(lower, top, v)
				g.max(second, second, lower)
				g.max(top, top, v)
				g.add(column, column, one)
				g.countDown(cols, equal, "store")
			}
			g.increase(x, g.vectorBytes)
			g.jump("square")

			g.label("store")
			g.store(indexed(g.get(g.field("best")), out, 1), best)
			g.store(indexed(g.get(g.field("top")), out, 1), top)
			g.store(indexed(g.get(g.field("second")), out, 1), second)
			g.increase(out, g.vectorBytes)
			g.increase(first, g.field("down"))
		})
	})
}
