package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// group returns the rows in a lane. Without VNNI, bytes are widened for
// VPMADDWD, because VPMADDUBSW saturates.
func (g *generator) group() int {
	if g.vnni {
		return 4
	}
	return 2
}

// bias makes B signed, as VPDPBUSD wants one of its factors to be.
func (g *generator) bias() int {
	if g.vnni {
		return 128
	}
	return 0
}

func (g *generator) needsVEX() bool { return g.vnni && !g.wide() }

// interleave writes the kernel that gathers a group of rows into each lane.
func (g *generator) interleave() string {
	return g.kernel("interleave", "interleaveArgs", func() {
		src, dst := g.get(g.field("src")), g.get(g.field("dst"))
		srcRow, dstStrip := g.get(g.field("srcRow")), g.get(g.field("dstStrip"))
		lanes, next := g.vector(), g.vector()
		g.repeat("group", g.get(g.field("groups")), func() {
			column, strip := g.zeroed(), g.get(dst)
			rows := each(g.group(), func(int) operand.Mem {
				row := g.get(src)
				g.ADDQ(srcRow, src)
				return mem(row, column, 1)
			})
			g.Comment("Prefetch two groups ahead.")
			ahead := g.GP64()
			g.IMUL3Q(imm(2*len(rows)), srcRow, ahead)
			g.repeat("strip", g.get(g.field("strips")), func() {
				for _, row := range rows {
					g.PREFETCHT0(mem(row.Base, ahead, 1))
				}
				g.ADDQ(imm(g.vectorBytes/4), ahead)
				g.VPMOVZXBD(rows[0], lanes)
				for r := 1; r < len(rows); r++ {
					g.VPMOVZXBD(rows[r], next)
					g.VPSLLD(imm(r*32/len(rows)), next, next)
					g.VPADDD(next, lanes, lanes)
				}
				g.VMOVUPS(lanes, operand.Mem{Base: strip})
				g.ADDQ(imm(g.vectorBytes/4), column)
				g.ADDQ(dstStrip, strip)
			})
			g.ADDQ(imm(g.vectorBytes), dst)
		})
	})
}

// total writes the kernel that adds rows of bytes to their groups' totals.
func (g *generator) total() string {
	return g.kernel("total", "totalArgs", func() {
		src, groups, ahead := g.get(g.field("src")), g.get(g.field("groups")), g.get(g.field("ahead"))
		lanes := g.vector()
		g.repeat("row", g.get(g.field("rows")), func() {
			from, to := g.get(src), g.GP64()
			g.MOVL(operand.Mem{Base: groups}, to.As32())
			g.IMULQ(g.field("dstRow"), to)
			g.ADDQ(g.field("dst"), to)
			g.repeat("strip", g.get(g.field("strips")), func() {
				g.PREFETCHT0(mem(from, ahead, 1))
				g.VPMOVZXBD(operand.Mem{Base: from}, lanes)
				g.VPADDD(operand.Mem{Base: to}, lanes, lanes)
				g.VMOVUPS(lanes, operand.Mem{Base: to})
				g.ADDQ(imm(g.vectorBytes/4), from)
				g.ADDQ(imm(g.vectorBytes), to)
			})
			g.ADDQ(g.field("srcRow"), src)
			g.ADDQ(g.field("groupStep"), groups)
		})
	})
}

// drain writes the kernel that moves a row of integer tiles to float64.
func (g *generator) drain() string {
	return g.kernel("drain", "drainArgs", func() {
		src, dst, dstRow := g.get(g.field("src")), g.get(g.field("dst")), g.get(g.field("dstRow"))
		zero, sums := g.sums(1, 1)[0][0], g.vector()
		g.repeat("strip", g.get(g.field("strips")), func() {
			row := g.get(dst)
			for r := range g.width() {
				lanes := operand.Mem{Base: src, Disp: r * g.vectorBytes}
				for half := range 2 {
					target := operand.Mem{Base: row, Disp: half * g.vectorBytes}
					g.PREFETCHT0(target.Offset(512))
					g.VCVTDQ2PD(lanes.Offset(half*g.vectorBytes/2), sums)
					g.VADDPD(target, sums, sums)
					g.VMOVUPD(sums, target)
				}
				g.VMOVUPD(zero, lanes)
				g.ADDQ(dstRow, row)
			}
			g.ADDQ(g.field("srcStrip"), src)
			g.ADDQ(operand.U32(2*g.vectorBytes), dst)
		})
	})
}

// occupied writes the kernel that lists groups that are not all zero. It has no
// branch on the data: each offset is stored, and kept only if it is counted.
func (g *generator) occupied() string {
	return g.kernel("occupied", "occupiedArgs", func() {
		a, list := g.get(g.field("a")), g.get(g.field("list"))
		offset, count, lanes := g.zeroed(), g.zeroed(), g.half(g.vector())
		g.repeat("group", g.get(g.field("groups")), func() {
			found := g.zeroed()
			g.MOVL(offset.As32(), mem(list, count, 4))
			g.VMOVDQU(mem(a, offset, 1), lanes)
			g.VPTEST(lanes, lanes)
			g.SETNE(found.As8())
			g.ADDQ(found, count)
			g.ADDQ(imm(g.vectorBytes), offset)
		})
		g.MOVQ(count, g.field("count"))
	})
}

// multiplyBytes writes the integer tile, which visits only the listed groups.
func (g *generator) multiplyBytes(strips int) string {
	rows := g.width()
	return g.kernel(fmt.Sprintf("multiplyBytes%dx%d", rows, strips*g.vectorBytes/4), "byteMultiplyArgs", func() {
		g.Comment("Fetch C while the sums are formed.")
		c, cStrip := g.get(g.field("c")), g.get(g.field("cStrip"))
		for s := range strips {
			for line := 0; line < rows*g.vectorBytes; line += 64 {
				g.PREFETCHT0(mem(c, cStrip, s).Offset(line))
			}
		}

		a, list, offset := g.get(g.field("a")), g.get(g.field("list")), g.GP64()
		b := g.stripsOfB(strips, offset)
		sums, factor := g.sums(rows, strips), g.vector()
		step := g.wordStep
		if g.vnni {
			step = g.byteStep
		}
		loadB, accumulate := step(b, factor)
		g.repeat("group", g.get(g.field("count")), func() {
			g.MOVL(operand.Mem{Base: list}, offset.As32())
			g.ADDQ(imm(4), list)
			loadB()
			for r, row := range sums {
				g.VPBROADCASTD(mem(a, offset, 1).Offset(4*r), factor)
				for s, sum := range row {
					accumulate(s, sum)
				}
			}
		})

		g.Comment("C += sums.")
		for s := range strips {
			for r, row := range sums {
				g.VPADDD(mem(c, cStrip, s).Offset(r*g.vectorBytes), row[s], row[s])
				g.VMOVUPS(row[s], mem(c, cStrip, s).Offset(r*g.vectorBytes))
			}
		}
	})
}

// byteStep multiplies four bytes a lane. Flipping its top bit takes 128 from B.
func (g *generator) byteStep(b []operand.Mem, factor reg.VecPhysical) (func(), func(int, reg.VecPhysical)) {
	row, topBits := g.vectors(len(b)), factor
	bits := g.AllocLocal(8)
	g.MOVL(operand.U32(0x80808080), bits)
	if g.used < g.registers {
		topBits = g.vector()
		g.VPBROADCASTD(bits, topBits)
	}
	load := func() {
		if topBits == factor {
			g.VPBROADCASTD(bits, topBits)
		}
		for s, v := range row {
			g.VXORPS(b[s], topBits, v)
		}
	}
	return load, func(s int, sum reg.VecPhysical) {
		if !g.needsVEX() {
			g.VPDPBUSD(row[s], factor, sum)
			return
		}
		g.Instruction(&ir.Instruction{Opcode: fmt.Sprintf("VPDPBUSD_VEX(%d, %d, %d)",
			row[s].PhysicalIndex(), factor.PhysicalIndex(), sum.PhysicalIndex())})
	}
}

// wordStep multiplies two int16s a lane. B stays in memory once registers run out.
func (g *generator) wordStep(b []operand.Mem, factor reg.VecPhysical) (func(), func(int, reg.VecPhysical)) {
	product := g.vector()
	row := g.vectors(min(len(b), g.registers-g.used))
	load := func() {
		for s, v := range row {
			g.VMOVDQU(b[s], v)
		}
	}
	return load, func(s int, sum reg.VecPhysical) {
		var source operand.Op = b[s]
		if s < len(row) {
			source = row[s]
		}
		g.VPMADDWD(source, factor, product)
		g.VPADDD(product, sum, sum)
	}
}
