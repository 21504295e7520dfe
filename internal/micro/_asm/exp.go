package main

// exponential returns eˣ = 2ⁿ·eʳ, for x = n·ln 2 + r, and spoils x. Its constants are in ../exp.go.
func (g *generator) exponential(x vector, constants register) vector {
	const terms = 14
	r, n, power := x, g.vector(), g.vector()
	sum, constant := g.vector(), g.vector()
	used := 0 // constants loaded so far
	next := func(v vector) vector {
		g.load(v, at(constants).plus(8*maxWidth*used))
		used++
		return v
	}
	g.max(r, next(constant), x)
	g.min(r, next(constant), r)
	g.mul(n, r, next(constant))
	g.add(power, n, next(constant))
	g.sub(n, power, constant)
	g.shiftLeft(power.as(int64s), power, 52)
	g.mulSub(r, n, next(constant))
	g.mulSub(r, n, next(constant))

	g.comment("Horner's rule.")
	next(sum)
	for range terms - 1 {
		g.mulAdd(next(constant), sum, r)
		sum, constant = constant, sum
	}
	g.mul(sum, sum, power)
	return sum
}

func (g *generator) exp() string {
	return g.kernel("exp", "expArgs", float64s, func() {
		x, constants, v := g.get(g.field("x")), g.get(g.field("constants")), g.vector()
		g.repeat("vector", g.get(g.field("vectors")), func() {
			g.load(v, at(x))
			g.store(at(x), g.exponential(v, constants))
			g.increase(x, g.vectorBytes)
		})
	})
}

// expColumns goes down each strip twice: for its highest elements, and then for
// the exponentials.
func (g *generator) expColumns() string {
	return g.kernel("expColumns", "expColumnsArgs", float64s, func() {
		column, constants := g.get(0), g.get(g.field("constants"))
		top, total, z, offset := g.vector(), g.vector(), g.vector(), g.uniform()
		down := func(label string, do func(x address)) {
			row, offsets := g.get(g.field("x")), g.get(g.field("offsets"))
			x := indexed(row, column, 1)
			g.repeat(label, g.get(g.field("rows")), func() {
				g.broadcast(offset, at(offsets))
				g.load(z, x)
				g.add(z, offset, z)
				do(x)
				g.increase(offsets, 8)
				g.increase(row, g.field("step"))
			})
		}
		g.repeat("strip", g.get(g.field("strips")), func() {
			g.broadcast(top, g.field("lowest"))
			down("highest", func(address) { g.max(top, top, z) })
			g.zero(total)
			down("exponentials", func(x address) {
				g.sub(z, z, top)
				power := g.exponential(z, constants)
				g.store(x, power)
				g.add(total, total, power)
			})
			g.store(indexed(g.get(g.field("tops")), column, 1), top)
			g.store(indexed(g.get(g.field("totals")), column, 1), total)
			g.increase(column, g.vectorBytes)
		})
	})
}
