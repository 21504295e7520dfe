package main

// A moveMode is named for what a move kernel does with each square.
type moveMode string

const (
	moveCopy       moveMode = "copy"
	moveTransposed moveMode = "transpose"
	moveAdd        moveMode = "add"
	moveSum        moveMode = "sum"
	moveSquares    moveMode = "sumSquares"
)

// move writes the kernel behind packing, unpacking and row sums. It works on squares of
// float64, whatever the types that it reads and writes.
func (g *generator) move(mode moveMode, from, to element) string {
	name := string(mode) + from.name
	if to != float64s {
		name += "To" + to.name
	}
	return g.kernel(name, "moveArgs", float64s, func() {
		src, dst, shift := g.get(g.field("src")), g.get(g.field("dst")), g.get(g.field("shift"))
		srcAhead, dstAhead := g.sum(src, g.field("srcAhead")), g.sum(dst, g.field("dstAhead"))
		dstStrip := g.get(g.field("dstStrip"))
		square, spare, centre := g.vectors(g.side()), g.vectors(g.side()), g.vector()
		scales := g.rowScales()
		adds := mode == moveAdd || mode == moveSum || mode == moveSquares
		// Rows of totals stay in the cache. Only an unpacked sum is added to rows that may not be.
		fetchesDst := !adds || mode == moveAdd && from == to

		g.repeat("square", g.get(g.field("strips")), func() {
			g.load(centre, at(shift))
			for r, v := range square {
				offset := g.get(g.item("srcRows", r))
				g.prefetch(level1, indexed(srcAhead, offset, 1))
				g.loadFrom(v, from, indexed(src, offset, 1))
				g.sub(v, v, centre)
				g.mul(v, v, scales[r])
			}
			switch mode {
			case moveTransposed:
				square, spare = g.transpose(square, spare)
			case moveSum:
				square = g.addUp(square)
			case moveSquares:
				for _, v := range square {
					g.mul(v, v, v)
				}
				square = g.addUp(square)
			}
			g.comment("Store the square.")
			for r, v := range square {
				offset := g.get(g.item("dstRows", r))
				if fetchesDst {
					g.prefetch(level1, indexed(dstAhead, offset, 1))
				}
				if adds {
					g.loadFrom(spare[0], to, indexed(dst, offset, 1))
					g.add(v, v, spare[0])
				}
				g.storeAs(indexed(dst, offset, 1), to, v)
			}
			g.increase(src, g.field("srcStrip"))
			g.increase(srcAhead, g.field("srcStrip"))
			g.increase(shift, g.field("shiftStrip"))
			g.increase(dst, dstStrip)
			g.increase(dstAhead, dstStrip)
			if to != float64s {
				g.toggle(dstStrip, g.field("dstToggle"))
			}
		})
	})
}

func (g *generator) rowScales() []vector {
	return each(g.side(), func(r int) vector { return g.broadcastNew(g.factor(), g.item("scale", r)) })
}

// addUp adds rows in pairs until one is left.
func (g *generator) addUp(rows []vector) []vector {
	for len(rows) > 1 {
		half := len(rows) / 2
		for r, v := range rows[half:] {
			g.add(rows[r], rows[r], v)
		}
		rows = rows[:half]
	}
	return rows
}

// fetch writes the kernel that prefetches a run of cache lines.
func (g *generator) fetch() string {
	return g.kernel("fetch", "fetchArgs", float64s, func() {
		line := g.get(g.field("start"))
		g.repeat("line", g.get(g.field("lines")), func() {
			g.prefetch(level2, at(line))
			g.increase(line, cacheLine)
		})
	})
}

// scale writes the kernel that multiplies rows by one vector of factors.
func (g *generator) scale() string {
	return g.kernel("scale", "scaleArgs", float64s, func() {
		dst, src, factors := g.get(g.field("dst")), g.get(g.field("src")), g.get(g.field("factors"))
		x, multiple := g.vector(), g.vector()
		g.repeat("row", g.get(g.field("rows")), func() {
			column := g.get(0)
			g.repeat("strip", g.get(g.field("strips")), func() {
				g.load(x, indexed(src, column, 1))
				g.load(multiple, indexed(factors, column, 1))
				g.mul(x, x, multiple)
				g.store(indexed(dst, column, 1), x)
				g.increase(column, g.vectorBytes)
			})
			g.increase(src, g.field("step"))
			g.increase(dst, g.field("step"))
		})
	})
}
