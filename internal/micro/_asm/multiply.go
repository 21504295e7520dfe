package main

import "fmt"

// An arithmetic is the type in which a tile multiplies and sums, and the type of C.
type arithmetic struct {
	name        string
	sum, result element
}

// multiply writes the plain tile: each step loads one row of B, and adds its
// multiples by one row of A to the sums.
func (g *generator) multiply(a arithmetic, rows, strips int) string {
	name := fmt.Sprintf("multiply%s%dx%d", a.name, rows, strips*g.lanes(a.sum))
	return g.kernel(name, "multiplyArgs", a.sum, func() {
		g.prefetchTile(a, strips)
		left, fetch := g.get(g.field("a")), g.get(g.field("fetch"))
		right, bStep, bStrip := g.get(g.field("b")), g.get(g.field("bStep")), g.get(g.field("bStrip"))
		rowOfA := []address{at(left)}
		for r := 1; r < rows; r++ {
			rowOfA = append(rowOfA, indexed(left, g.get(g.item("aLanes", r)), 1))
		}
		rowOfB := each(strips, func(s int) address { return indexed(right, bStrip, s) })
		depth := g.get(g.field("depth"))
		sums := g.zeros(rows, strips)
		step := func() {
			g.addOuterProduct(sums, rowOfA, rowOfB)
			g.prefetch(level2, at(fetch))
			g.increase(fetch, g.field("fetchStep"))
			g.increase(left, g.field("aStep"))
			g.increase(right, bStep)
		}
		if rows == g.side() && strips > 1 {
			const unrolled = 4
			g.repeatBy(unrolled, "steps", depth, func() {
				for range unrolled {
					step()
				}
			})
		}
		g.repeatBy(1, "step", depth, step)
		g.storeTile(sums, a.result)
	})
}

// multiplyListed writes the tile that visits only some rows of two packed panels.
func (g *generator) multiplyListed(strips int) string {
	rows, a := g.side(), arithmetics[0]
	return g.kernel(fmt.Sprintf("multiplyListed%dx%d", rows, strips*rows), "multiplyArgs", a.sum, func() {
		g.prefetchTile(a, strips)
		left, list, offset := g.get(g.field("a")), g.get(g.field("list")), g.newRegister()
		rowOfA := each(rows, func(r int) address { return indexed(left, offset, 1).plus(a.sum.size * r) })
		rowOfB := g.stripsOfB(strips, offset)
		sums := g.zeros(rows, strips)
		g.repeat("step", g.get(g.field("depth")), func() {
			g.setUint32(offset, at(list))
			g.increase(list, 4)
			g.addOuterProduct(sums, rowOfA, rowOfB)
		})
		g.storeTile(sums, a.result)
	})
}

// stripsOfB addresses the same offset in each strip of B.
func (g *generator) stripsOfB(strips int, offset register) []address {
	b := []address{indexed(g.get(g.field("b")), offset, 1)}
	for len(b) < strips {
		b = append(b, indexed(g.sum(b[len(b)-1].base, g.field("bStrip")), offset, 1))
	}
	return b
}

func (g *generator) prefetchTile(a arithmetic, strips int) {
	g.comment("Fetch C while the sums are formed.")
	c, cStrip := g.get(g.field("c")), g.get(g.field("cStrip"))
	stripBytes := g.lanes(a.sum) * a.result.size
	g.repeat("prefetch", g.get(g.field("rows")), func() {
		for s := range strips {
			for line := 0; line < stripBytes; line += cacheLine {
				g.prefetch(level1, indexed(c, cStrip, s).plus(line))
			}
		}
		g.prefetch(level1, indexed(c, cStrip, strips-1).plus(stripBytes-a.result.size))
		g.increase(c, g.field("cStep"))
	})
}

// addOuterProduct adds a[r]·b[s] to sums[r][s], for elements a and vectors b.
func (g *generator) addOuterProduct(sums [][]vector, a, b []address) {
	g.briefly(func() {
		row, multiple := g.vectors(len(b)), g.factor()
		for s, v := range row {
			g.load(v, b[s])
		}
		for r, lane := range a {
			g.broadcast(multiple, lane)
			for s, v := range row {
				g.mulAdd(sums[r][s], v, multiple)
			}
		}
	})
}

func (g *generator) storeTile(sums [][]vector, result element) {
	g.comment("C = alpha·sums + beta·C, for as many rows as C has.")
	c, cStep, cStrip := g.get(g.field("c")), g.get(g.field("cStep")), g.get(g.field("cStrip"))
	rows, betaBits := g.get(g.field("rows")), g.get(g.field("beta"))
	suffix := ""
	if result == float32s {
		suffix = "32"
	}
	alpha := g.broadcastNew(g.factor().as(result), g.field("alpha"+suffix))
	beta := g.broadcastNew(g.factor().as(result), g.field("beta"+suffix))
	old, widened := g.vector().as(result), g.vector().as(result)

	g.increase(betaBits, betaBits) // drops the sign
	g.jumpIf(betaBits, equal, 0, "overwrite")
	for _, label := range []string{"update", "overwrite"} {
		put := func(dst address, v vector) {
			g.mul(v, v, alpha)
			if label == "update" {
				g.load(old, dst)
				g.mulAdd(v, old, beta)
			}
			g.store(dst, v)
		}
		g.label(label)
		for _, row := range sums {
			for s, v := range row {
				dst := indexed(c, cStrip, s)
				if v.element == result {
					put(dst, v)
					continue
				}
				for half := range 2 {
					g.widenHalf(widened, v, half)
					put(dst.plus(half*g.vectorBytes), widened)
				}
			}
			g.increase(c, cStep)
			g.countDown(rows, equal, "done")
		}
	}
	g.label("done")
}
