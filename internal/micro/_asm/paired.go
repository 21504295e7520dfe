package main

import (
	"fmt"
	"math"
)

// triple is the rows that a paired tile takes at a time: two paired, and one plain.
const triple = 3

// multiplyPaired writes the tile that ../paired.go explains. For each three rows it adds
//
//	(a₀ + b₁)(a₁ + b₀) + a₂b₂
//
// to sums that start from the two columns' corrections.
func (g *generator) multiplyPaired(a arithmetic, strips int) string {
	rows := g.side()
	name := fmt.Sprintf("multiplyPaired%s%dx%d", a.name, rows, strips*g.lanes(a.sum))
	return g.kernel(name, "multiplyArgs", a.sum, func() {
		g.prefetchTile(a, strips)
		left, fetch := g.get(g.field("a")), g.get(g.field("fetch"))
		right, bStrip := g.get(g.field("b")), g.get(g.field("bStrip"))
		rowOfA := func(k int) []address {
			return each(rows, func(r int) address { return at(left).plus(k*g.vectorBytes + r*a.sum.size) })
		}
		rowOfB := func(k int) []address {
			return each(strips, func(s int) address { return indexed(right, bStrip, s).plus(k * g.vectorBytes) })
		}
		advance := func(steps int) {
			g.increase(left, steps*g.vectorBytes)
			g.increase(right, steps*g.vectorBytes)
		}
		sums := each(rows, func(int) []vector { return g.vectors(strips) })

		g.comment("Start from the corrections.")
		g.eachCell(sums, rowOfA(correctionRow), rowOfB(correctionRow), g.add)
		depth, fetchStep := g.get(g.field("depth")), g.get(g.field("fetchStep"))
		g.multiplyBy(fetchStep, triple)
		g.repeatBy(triple, "triple", depth, func() {
			g.addPairedProduct(sums, each(triple, rowOfA), each(triple, rowOfB))
			// The loads leave room for no more than one prefetch.
			g.prefetch(level2, at(fetch))
			g.increase(fetch, fetchStep)
			advance(triple)
		})
		g.repeatBy(1, "step", depth, func() {
			g.addOuterProduct(sums, rowOfA(0), rowOfB(0))
			advance(1)
		})

		g.comment("Undo the balancing.")
		g.set(left, g.field("a"))
		g.set(right, g.field("b"))
		g.eachCell(sums, rowOfA(unitRow), rowOfB(unitRow), func(sum, unitOfA, unitOfB vector) {
			g.mul(sum, sum, unitOfA)
			g.mul(sum, sum, unitOfB)
		})
		g.storeTile(sums, a.result)
	})
}

// eachCell calls do on each sum, with its row's element of a and its strip's vector of b.
func (g *generator) eachCell(sums [][]vector, a, b []address, do func(sum, a, b vector)) {
	g.briefly(func() {
		row, lane := g.vectors(len(b)), g.uniform()
		for s, v := range row {
			g.load(v, b[s])
		}
		for r := range a {
			g.broadcast(lane, a[r])
			for s, v := range row {
				do(sums[r][s], lane, v)
			}
		}
	})
}

// addPairedProduct takes three rows of A and of B. The plain product goes first,
// and so covers the wait for the two additions.
func (g *generator) addPairedProduct(sums [][]vector, rowsOfA, rowsOfB [][]address) {
	g.briefly(func() {
		strips := len(sums[0])
		a := each(triple, func(int) vector { return g.uniform() })
		b := each(triple, func(int) []vector { return g.vectors(strips) })
		first, second := g.vector(), g.vector()
		for k, row := range b {
			for s, v := range row {
				g.load(v, rowsOfB[k][s])
			}
		}
		for r, row := range sums {
			for k, v := range a {
				g.broadcast(v, rowsOfA[k][r])
			}
			for s, sum := range row {
				g.add(first, a[0], b[1][s])
				g.add(second, a[1], b[0][s])
				g.mulAdd(sum, a[2], b[2][s])
				g.mulAdd(sum, first, second)
			}
		}
	})
}

// balance writes the kernel that prepares a packed panel for paired tiles. It goes down each
// strip twice: to measure its columns, and then to scale them.
func (g *generator) balance(e element) string {
	return g.kernel("balance"+e.name, "balanceArgs", e, func() {
		strip := g.get(g.field("x"))
		one, exponentBits := g.constant(1), g.constant(math.Inf(1))
		leastUnit := g.constant(0x1p-1000) // stands in for a unit of zero, whose reciprocal would be infinite
		if e == float32s {
			g.fill(leastUnit, uint64(math.Float32bits(0x1p-100)))
		}
		g.repeat("strip", g.get(g.field("strips")), func() {
			squares, correction, bits := g.measure(strip)
			unit, scale, x := squares, g.vector(), g.vector()
			g.comment("A column's unit is the power of two at or below its norm.")
			g.sqrt(unit, squares)
			g.and(unit, unit, exponentBits)
			g.max(scale, leastUnit, unit)
			g.div(scale, one, scale)
			g.mul(correction, correction, scale)
			g.mul(correction, correction, scale)
			g.store(at(strip).plus(unitRow*g.vectorBytes), unit)
			g.store(at(strip).plus(correctionRow*g.vectorBytes), correction)
			g.store(at(strip).plus(bitsRow*g.vectorBytes), bits)

			row := g.get(strip)
			g.repeat("scale", g.get(g.field("depth")), func() {
				g.load(x, at(row))
				g.mul(x, x, scale)
				g.store(at(row), x)
				g.increase(row, g.vectorBytes)
			})
			g.increase(strip, g.field("strip"))
		})
	})
}

// measure returns each column's sum of squares, its correction −Σ x₀x₁, and the union of its bits.
func (g *generator) measure(strip register) (squares, correction, bits vector) {
	sums := g.zeros(1, triple+2)[0]
	partial, x := sums[:triple], g.vectors(triple)
	correction, bits = sums[triple], sums[triple+1]
	row, depth := g.get(strip), g.get(g.field("depth"))
	read := func(rows int) {
		for k, v := range x[:rows] {
			g.load(v, at(row).plus(k*g.vectorBytes))
			g.mulAdd(partial[k], v, v)
			g.or(bits, bits, v)
		}
		g.increase(row, rows*g.vectorBytes)
	}
	g.repeatBy(triple, "triple", depth, func() {
		read(triple)
		g.mulSub(correction, x[0], x[1])
	})
	g.repeatBy(1, "row", depth, func() { read(1) })
	for _, v := range partial[1:] {
		g.add(partial[0], partial[0], v)
	}
	return partial[0], correction, bits
}
