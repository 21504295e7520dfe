package main

import "fmt"

// dots writes dot products of rows in their stored type with rows of weights.
func (g *generator) dots(stored element, outputs int) string {
	return g.kernel(fmt.Sprintf("dots%dx%d%s", g.dotRows, outputs, stored.name), "dotArgs", float64s, func() {
		width := g.lanes(float64s)
		index, last := g.get(0), g.get(g.field("length"))
		g.decrease(last, width)
		xs := each(g.dotRows, func(r int) address {
			return indexed(g.sum(g.field("x"), g.item("xRows", r)), index, stored.size)
		})
		ws := []address{indexed(g.get(g.field("w")), index, 8)}
		for len(ws) < outputs {
			ws = append(ws, indexed(g.sum(ws[len(ws)-1].base, g.field("wRow")), index, 8))
		}
		sums, values := g.zeros(outputs, g.dotRows), g.vectors(g.dotRows)
		weight, keep := g.vector(), g.vector()
		step := func(masked bool) {
			load := func(v vector, stored element, src address) {
				g.loadFrom(v, stored, src)
				if masked {
					g.and(v, v, keep)
				}
			}
			for r, v := range values {
				load(v, stored, xs[r])
			}
			for c, w := range ws {
				load(weight, float64s, w)
				for r, v := range values {
					g.mulAdd(sums[c][r], weight, v)
				}
			}
		}

		ahead := g.get(g.field("ahead"))
		g.label("step")
		for _, x := range xs {
			g.prefetch(level1, indexed(x.base, ahead, stored.size))
		}
		g.increase(ahead, width)
		step(false)
		g.increase(index, width)
		g.jumpIf(index, atMost, last, "step")

		g.comment("The last vector overlaps the one before; mask what was counted.")
		g.jumpIf(index, equal, g.field("length"), "reduce")
		g.set(index, last)
		g.load(keep, at(g.get(g.field("keep"))))
		step(true)

		g.label("reduce")
		for c, row := range sums {
			for r := 0; r < len(row); r += 2 {
				g.storeTotals(g.item("out", c*maxDotRows+r), row[r], row[r+1], weight)
			}
		}
	})
}
