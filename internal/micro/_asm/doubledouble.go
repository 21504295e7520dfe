package main

// A dd is a vector of double-doubles.
type dd struct{ hi, lo vector }

func (g *generator) dd() dd { return dd{g.vector(), g.vector()} }

// A ddUnit does double-double arithmetic, in registers of its own.
type ddUnit struct {
	*generator
	total, part, rest, one vector
}

func (g *generator) ddUnit() ddUnit {
	return ddUnit{generator: g, total: g.vector(), part: g.vector(), rest: g.vector(), one: g.constant(1)}
}

// addProduct adds x·y to sum in ten instructions, and leaves sum unnormalized.
func (u ddUnit) addProduct(sum, x, y dd) {
	u.addToHigh(sum, x.hi, y.hi)
	u.mulSub(u.part, x.hi, y.lo)
	u.mulAdd(u.rest, x.lo, y.hi)
	u.addToLow(sum)
}

// addToHigh adds x·y to the high word. It is Knuth's two-sum, with the product's error
// folded into one of its terms: what the sum loses is rest − part.
func (u ddUnit) addToHigh(sum dd, x, y vector) {
	u.mul(u.total, x, y)
	u.add(u.total, u.total, sum.hi)
	u.sub(u.part, u.total, sum.hi) // what the total got from the product
	u.sub(u.rest, u.total, u.part)
	u.sub(u.rest, sum.hi, u.rest) // what it lost of the old sum
	u.copy(sum.hi, u.total)
	u.mulSub(u.part, x, y) // what it got beyond the product
}

// addToLow adds what the high word lost.
func (u ddUnit) addToLow(sum dd) {
	u.mulSub(u.rest, u.part, u.one) // a difference, but the adders are busier than the multipliers
	u.add(sum.lo, sum.lo, u.rest)
}

// twoSum replaces x with its rounded sum and that sum's exact error.
func (u ddUnit) twoSum(x dd) {
	u.add(u.total, x.lo, x.hi)
	u.sub(u.part, u.total, x.hi)
	u.sub(x.lo, x.lo, u.part)
	u.sub(u.part, u.total, u.part)
	u.sub(u.part, x.hi, u.part)
	u.add(x.lo, x.lo, u.part)
	u.copy(x.hi, u.total)
}

// multiplyDD writes a row of double-double tiles.
func (g *generator) multiplyDD() string {
	return g.kernel("multiplyDD", "ddMultiplyArgs", float64s, func() {
		column, unit := g.get(0), g.ddUnit()
		// start returns the strip's place in an array, and the distance to its low words.
		start := func(name string) (hi, toLow register) {
			toLow = g.get(g.field(name + "Low"))
			g.decrease(toLow, g.field(name))
			return g.sum(column, g.field(name)), toLow
		}
		g.repeat("strip", g.get(g.field("strips")), func() {
			words := g.zeros(ddRows, 2)
			sums := each(ddRows, func(r int) dd { return dd{words[r][0], words[r][1]} })
			g.briefly(func() {
				x, y := dd{g.factor(), g.factor()}, g.dd()
				a, aLow := g.get(g.field("a")), g.get(g.field("aLow"))
				b, toLow := start("b")
				lanes := each(ddRows, func(r int) register { return g.get(g.item("aLanes", r)) })
				g.repeat("step", g.get(g.field("depth")), func() {
					g.load(y.hi, at(b))
					g.load(y.lo, indexed(b, toLow, 1))
					for r, sum := range sums {
						g.broadcast(x.hi, indexed(a, lanes[r], 1))
						g.broadcast(x.lo, indexed(aLow, lanes[r], 1))
						unit.addProduct(sum, x, y)
					}
					g.increase(a, g.field("aStep"))
					g.increase(aLow, g.field("aStep"))
					g.increase(b, g.field("bStep"))
				})
			})

			g.comment("C += sign·sums, for as many rows as C has.")
			c, toLow := start("c")
			rows := g.get(g.field("rows"))
			x, low, sign := g.dd(), g.vector(), g.broadcastNew(g.factor(), g.field("sign"))
			for _, sum := range sums {
				g.load(x.hi, at(c))
				g.mul(x.lo, sum.hi, sign)
				unit.twoSum(x)
				g.load(low, indexed(c, toLow, 1))
				g.mulAdd(low, sum.lo, sign)
				g.add(x.lo, x.lo, low)
				unit.twoSum(x)
				g.store(at(c), x.hi)
				g.store(indexed(c, toLow, 1), x.lo)
				g.increase(c, g.field("cStep"))
				g.countDown(rows, equal, "next")
			}
			g.label("next")
			g.increase(column, g.vectorBytes)
		})
	})
}

// mulAddDD writes the element-wise double-double kernel.
func (g *generator) mulAddDD() string {
	return g.kernel("mulAddDD", "ddArgs", float64s, func() {
		arrays := each(8, func(n int) register { return g.get(g.item("arrays", n)) })
		sum, x, y, unit := g.dd(), g.dd(), g.dd(), g.ddUnit()
		g.repeat("vector", g.get(g.field("vectors")), func() {
			for n, input := range []dd{sum, x, y} {
				g.load(input.hi, at(arrays[2*n+2]))
				g.load(input.lo, at(arrays[2*n+3]))
			}
			unit.addProduct(sum, x, y)
			unit.twoSum(sum)
			g.store(at(arrays[0]), sum.hi)
			g.store(at(arrays[1]), sum.lo)
			for n, array := range arrays {
				g.increase(array, g.item("steps", n))
			}
		})
	})
}

// addRowsDD writes the kernel that adds rows, times their scales, to double-doubles.
func (g *generator) addRowsDD(stored element) string {
	return g.kernel("addRowsDD"+stored.name, "moveArgs", float64s, func() {
		src, dst := g.get(g.field("src")), g.get(g.field("dst"))
		srcAhead, dstLow := g.sum(src, g.field("srcAhead")), g.sum(dst, g.field("dstLow"))
		scales, sum, x, unit := g.rowScales(), g.dd(), g.vector(), g.ddUnit()
		g.repeat("square", g.get(g.field("strips")), func() {
			for r, scale := range scales {
				from, to := g.get(g.item("srcRows", r)), g.get(g.item("dstRows", r))
				g.prefetch(level1, indexed(srcAhead, from, 1))
				g.loadFrom(x, stored, indexed(src, from, 1))
				g.load(sum.hi, indexed(dst, to, 1))
				g.load(sum.lo, indexed(dstLow, to, 1))
				unit.addToHigh(sum, x, scale)
				unit.addToLow(sum)
				g.store(indexed(dst, to, 1), sum.hi)
				g.store(indexed(dstLow, to, 1), sum.lo)
			}
			g.increase(src, g.field("srcStrip"))
			g.increase(srcAhead, g.field("srcStrip"))
			g.increase(dst, g.field("dstStrip"))
			g.increase(dstLow, g.field("dstStrip"))
		})
	})
}
