package main

import "fmt"

// interleave writes the kernel that gathers a group of rows into each lane.
func (g *generator) interleave() string {
	return g.kernel("interleave", "interleaveArgs", int32s, func() {
		src, dst := g.get(g.field("src")), g.get(g.field("dst"))
		dstStrip := g.get(g.field("dstStrip"))
		lanes, spare := g.vector(), g.vector()
		flip := g.broadcastNew(g.uniform(), g.field("flip"))
		g.repeat("group", g.get(g.field("groups")), func() {
			column, strip := g.get(0), g.get(dst)
			rows := each(g.byteGroup, func(r int) address {
				return indexed(g.sum(src, g.item("srcRows", r)), column, 1)
			})
			ahead := g.get(g.field("ahead"))
			g.repeat("strip", g.get(g.field("strips")), func() {
				for _, row := range rows {
					g.prefetch(level1, indexed(row.base, ahead, 1))
				}
				g.increase(ahead, g.lanes(int32s))
				g.gatherBytes(lanes, rows, spare)
				g.xor(lanes, lanes, flip)
				g.store(at(strip), lanes)
				g.increase(column, g.lanes(int32s))
				g.increase(strip, dstStrip)
			})
			g.increase(src, g.field("srcGroup"))
			g.increase(dst, g.vectorBytes)
		})
	})
}

// transposeLanes writes the kernel that gathers listed vectors into squares, and turns those on their sides.
func (g *generator) transposeLanes() string {
	return g.kernel("transposeLanes", "transposeLanesArgs", int32s, func() {
		src, dst, offsets := g.get(g.field("src")), g.get(g.field("dst")), g.get(g.field("offsets"))
		width, offset := g.lanes(int32s), g.newRegister()
		in, out := g.vectors(width), g.vectors(width)
		g.repeat("strip", g.get(g.field("strips")), func() {
			for n, v := range in {
				g.setUint32(offset, at(offsets).plus(4*n))
				g.load(v, indexed(src, offset, 1))
			}
			square, _ := g.transpose(in, out)
			for n, v := range square {
				g.store(at(dst).plus(n*g.vectorBytes), v)
			}
			g.increase(offsets, 4*width)
			g.increase(dst, g.field("dstStrip"))
		})
	})
}

// total writes the kernel that adds rows of bytes to their groups' totals.
func (g *generator) total(stored element) string {
	return g.kernel("total"+stored.name, "totalArgs", int32s, func() {
		src, groups, ahead := g.get(g.field("src")), g.get(g.field("groups")), g.get(g.field("ahead"))
		x, total := g.vector(), g.vector()
		g.repeat("row", g.get(g.field("rows")), func() {
			from, to := g.get(src), g.newRegister()
			g.setUint32(to, at(groups))
			g.multiplyBy(to, g.field("dstRow"))
			g.increase(to, g.field("dst"))
			g.repeat("strip", g.get(g.field("strips")), func() {
				g.prefetch(level1, indexed(from, ahead, 1))
				g.loadFrom(x, stored, at(from))
				g.load(total, at(to))
				g.add(total, total, x)
				g.store(at(to), total)
				g.increase(from, g.lanes(int32s))
				g.increase(to, g.vectorBytes)
			})
			g.increase(src, g.field("srcRow"))
			g.increase(groups, g.field("groupStep"))
		})
	})
}

// drain writes the kernel that moves a row of integer tiles to float64.
func (g *generator) drain() string {
	return g.kernel("drain", "drainArgs", float64s, func() {
		src, dst, dstRow := g.get(g.field("src")), g.get(g.field("dst")), g.get(g.field("dstRow"))
		zero, sums, old := g.uniform(), g.vector(), g.vector()
		g.zero(zero)
		g.repeat("strip", g.get(g.field("strips")), func() {
			row := g.get(dst)
			for r := range g.side() {
				lanes := at(src).plus(r * g.vectorBytes)
				for half := range 2 {
					target := at(row).plus(half * g.vectorBytes)
					g.prefetch(level1, target.plus(8*cacheLine))
					g.loadFrom(sums, int32s, lanes.plus(half*g.vectorBytes/2))
					g.load(old, target)
					g.add(sums, sums, old)
					g.store(target, sums)
				}
				g.store(lanes, zero)
				g.increase(row, dstRow)
			}
			g.increase(src, g.field("srcStrip"))
			g.increase(dst, 2*g.vectorBytes)
		})
	})
}

// occupied writes the kernel that lists groups that are not all zero. It has no
// branch on the data: each offset is stored, and kept only if it is counted.
func (g *generator) occupied() string {
	return g.kernel("occupied", "occupiedArgs", int32s, func() {
		a, list := g.get(g.field("a")), g.get(g.field("list"))
		offset, count, spare := g.get(0), g.get(0), g.vector()
		g.repeat("group", g.get(g.field("groups")), func() {
			g.saveUint32(indexed(list, count, 4), offset)
			g.countIfAny(count, indexed(a, offset, 1), spare)
			g.increase(offset, g.vectorBytes)
		})
		g.save(g.field("count"), count)
	})
}

// multiplyBytes writes the integer tile, which visits only the listed groups.
func (g *generator) multiplyBytes(strips int) string {
	rows := g.side()
	name := fmt.Sprintf("multiplyBytes%dx%d", rows, strips*g.lanes(int32s))
	return g.kernel(name, "byteMultiplyArgs", int32s, func() {
		g.comment("Fetch C while the sums are formed.")
		c, cStrip := g.get(g.field("c")), g.get(g.field("cStrip"))
		for s := range strips {
			for line := 0; line < rows*g.vectorBytes; line += cacheLine {
				g.prefetch(level1, indexed(c, cStrip, s).plus(line))
			}
		}

		a, list, offset := g.get(g.field("a")), g.get(g.field("list")), g.newRegister()
		b := g.stripsOfB(strips, offset)
		sums := g.zeros(rows, strips)
		g.briefly(func() {
			step := g.newByteStep(b)
			nextA := g.sum(a, g.field("bStrip")) // the next strip is likely to need the same groups
			g.repeat("group", g.get(g.field("count")), func() {
				g.setUint32(offset, at(list))
				g.increase(list, 4)
				g.prefetch(level1, indexed(nextA, offset, 1))
				step.run(sums, indexed(a, offset, 1))
			})
		})

		g.comment("C += sums.")
		old := g.vector()
		for s := range strips {
			for r, row := range sums {
				target := indexed(c, cStrip, s).plus(r * g.vectorBytes)
				g.load(old, target)
				g.add(row[s], row[s], old)
				g.store(target, row[s])
			}
		}
	})
}

// A byteStep adds the products of one group of rows to an integer tile.
type byteStep struct {
	*generator
	b       []address
	row     []vector // as much of B as the registers hold
	lane    vector   // of A
	product vector   // where a product and its addition are two instructions
	topBits vector   // flipping them takes the bias from B
}

func (g *generator) newByteStep(b []address) *byteStep {
	s := &byteStep{generator: g, b: b}
	if g.byteGroup == 4 {
		s.lane = g.factor()
	} else {
		s.lane, s.product = g.uniform(), g.uniform()
	}
	s.row = g.vectors(min(len(b), g.freeVectors()))
	s.topBits = s.lane // if no register is left, they share one
	if g.byteBias != 0 && g.freeVectors() > 0 {
		s.topBits = g.broadcastNew(g.uniform(), g.field("topBits"))
	}
	return s
}

func (s *byteStep) run(sums [][]vector, a address) {
	if s.byteBias != 0 && s.topBits == s.lane {
		s.broadcast(s.topBits, s.field("topBits"))
	}
	for n, v := range s.row {
		s.load(v, s.b[n])
		if s.byteBias != 0 {
			s.xor(v, v, s.topBits)
		}
	}
	for r, row := range sums {
		s.broadcast(s.lane, a.plus(4*r))
		for n, sum := range row {
			if n < len(s.row) {
				s.dotBytes(sum, s.lane, s.row[n], s.product)
			} else {
				s.dotBytes(sum, s.lane, s.b[n], s.product)
			}
		}
	}
}
