package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// multiply writes the float64 tile: each step loads one row of B, and adds its
// multiples by one row of A to the sums.
func (g *generator) multiply(rows, strips int) string {
	return g.kernel(fmt.Sprintf("multiply%dx%d", rows, strips*g.width()), "multiplyArgs", func() {
		g.prefetchTile(strips)
		a, fetch := g.get(g.field("a")), g.get(g.field("fetch"))
		b, bStep, bStrip := g.get(g.field("b")), g.get(g.field("bStep")), g.get(g.field("bStrip"))
		lanes := []operand.Mem{{Base: a}}
		for r := 1; r < rows; r++ {
			lanes = append(lanes, mem(a, g.get(g.element("aLanes", r)), 1))
		}
		depth := g.get(g.field("depth"))
		sums, row, factor := g.sums(rows, strips), g.vectors(strips), g.vector()
		step := func() {
			rowOfB := each(strips, func(s int) operand.Mem { return mem(b, bStrip, s) })
			g.addOuterProduct(sums, lanes, rowOfB, row, factor)
			g.PREFETCHT1(operand.Mem{Base: fetch})
			g.ADDQ(g.field("fetchStep"), fetch)
			g.ADDQ(g.field("aStep"), a)
			g.ADDQ(bStep, b)
		}
		if rows == g.width() && strips == tileStrips {
			g.unroll(4, "step", depth, step)
		}
		g.repeat("step", depth, step)
		g.storeTile(sums, factor, row[0])
	})
}

// multiplyListed writes the tile that visits only some rows of two packed panels.
func (g *generator) multiplyListed(strips int) string {
	rows := g.width()
	return g.kernel(fmt.Sprintf("multiplyListed%dx%d", rows, strips*rows), "multiplyArgs", func() {
		g.prefetchTile(strips)
		a, list, offset := g.get(g.field("a")), g.get(g.field("list")), g.GP64()
		b := g.stripsOfB(strips, offset)
		lanes := each(rows, func(r int) operand.Mem { return mem(a, offset, 1).Offset(8 * r) })
		sums, row, factor := g.sums(rows, strips), g.vectors(strips), g.vector()
		g.repeat("step", g.get(g.field("depth")), func() {
			g.MOVL(operand.Mem{Base: list}, offset.As32())
			g.ADDQ(imm(4), list)
			g.addOuterProduct(sums, lanes, b, row, factor)
		})
		g.storeTile(sums, factor, row[0])
	})
}

// stripsOfB addresses the same offset in each strip of B.
func (g *generator) stripsOfB(strips int, offset reg.Register) []operand.Mem {
	b := []operand.Mem{mem(g.get(g.field("b")), offset, 1)}
	for len(b) < strips {
		strip := g.get(b[len(b)-1].Base)
		g.ADDQ(g.field("bStrip"), strip)
		b = append(b, mem(strip, offset, 1))
	}
	return b
}

func (g *generator) prefetchTile(strips int) {
	g.Comment("Fetch C while the sums are formed.")
	c, cStrip := g.get(g.field("c")), g.get(g.field("cStrip"))
	g.repeat("prefetch", g.get(g.field("rows")), func() {
		for s := range strips {
			g.PREFETCHT0(mem(c, cStrip, s))
		}
		g.PREFETCHT0(mem(c, cStrip, strips-1).Offset(g.vectorBytes - 1))
		g.ADDQ(g.field("cStep"), c)
	})
}

func (g *generator) addOuterProduct(
	sums [][]reg.VecPhysical, a, b []operand.Mem, row []reg.VecPhysical, factor reg.VecPhysical,
) {
	for s, v := range row {
		g.VMOVUPD(b[s], v)
	}
	for r, lane := range a {
		g.VBROADCASTSD(lane, factor)
		for s, v := range row {
			g.VFMADD231PD(v, factor, sums[r][s])
		}
	}
}

func (g *generator) storeTile(sums [][]reg.VecPhysical, alpha, beta reg.VecPhysical) {
	g.Comment("C = alpha·sums + beta·C, for as many rows as C has.")
	c, cStep, cStrip := g.get(g.field("c")), g.get(g.field("cStep")), g.get(g.field("cStrip"))
	rows, betaBits := g.get(g.field("rows")), g.get(g.field("beta"))
	g.VBROADCASTSD(g.field("alpha"), alpha)
	g.VBROADCASTSD(g.field("beta"), beta)
	g.ADDQ(betaBits, betaBits) // drops the sign
	g.JZ(operand.LabelRef("overwrite"))
	for _, label := range []string{"update", "overwrite"} {
		g.Label(label)
		for _, row := range sums {
			for s, v := range row {
				g.VMULPD(alpha, v, v)
				if label == "update" {
					g.VFMADD231PD(mem(c, cStrip, s), beta, v)
				}
				g.VMOVUPD(v, mem(c, cStrip, s))
			}
			g.ADDQ(cStep, c)
			g.DECQ(rows)
			g.JZ(operand.LabelRef("done"))
		}
	}
	g.Label("done")
}

var moveModes = []string{"copy", "transpose", "add", "sum", "addDD"}

// move writes the kernel behind packing, unpacking and row sums.
func (g *generator) move(mode string, k kind) string {
	if mode == "addDD" {
		return g.addRowsDD(mode+k.name, k)
	}
	return g.kernel(mode+k.name, "moveArgs", func() {
		w := g.width()
		src, dst, shift := g.get(g.field("src")), g.get(g.field("dst")), g.get(g.field("shift"))
		srcAhead, dstAhead := g.get(src), g.get(dst)
		g.ADDQ(g.field("srcAhead"), srcAhead)
		g.ADDQ(g.field("dstAhead"), dstAhead)
		square, spare, scales, centre := g.vectors(w), g.vectors(w), g.vectors(w), g.vector()
		for r, v := range scales {
			g.VBROADCASTSD(g.element("scale", r), v)
		}
		g.repeat("square", g.get(g.field("strips")), func() {
			g.VMOVUPD(operand.Mem{Base: shift}, centre)
			for r, v := range square {
				offset := g.get(g.element("srcRows", r))
				g.PREFETCHT0(mem(srcAhead, offset, 1))
				g.widen(k, mem(src, offset, 1), v)
				g.VSUBPD(centre, v, v)
				g.VMULPD(scales[r], v, v)
			}
			if mode == "transpose" {
				square, _ = g.transpose(square, spare)
			}
			rows := square
			for mode == "sum" && len(rows) > 1 {
				for r, v := range rows[len(rows)/2:] {
					g.VADDPD(v, rows[r], rows[r])
				}
				rows = rows[:len(rows)/2]
			}
			g.Comment("Store the square.")
			for r, v := range rows {
				row := mem(dst, g.get(g.element("dstRows", r)), 1)
				adds := mode == "add" || mode == "sum"
				if !adds || k.size == 8 && mode == "add" {
					g.PREFETCHT0(mem(dstAhead, row.Index, 1))
				}
				if adds {
					g.VADDPD(row, v, v)
				}
				g.VMOVUPD(v, row)
			}
			g.ADDQ(g.field("srcStrip"), src)
			g.ADDQ(g.field("srcStrip"), srcAhead)
			g.ADDQ(g.field("dstStrip"), dstAhead)
			g.ADDQ(g.field("dstStrip"), dst)
			g.ADDQ(g.field("shiftStrip"), shift)
		})
	})
}

// transpose swaps ever larger blocks between pairs of rows, moving the square
// between two sets of registers, and returns first the set where it ends.
func (g *generator) transpose(in, out []reg.VecPhysical) (square, spare []reg.VecPhysical) {
	g.Comment("Transpose.")
	for span := 1; span < len(in); span *= 2 {
		for i := range in {
			if i&span != 0 {
				continue
			}
			x, y, low, high := in[i], in[i+span], out[i], out[i+span]
			switch {
			case span == 1:
				g.VUNPCKLPD(y, x, low)
				g.VUNPCKHPD(y, x, high)
			case g.wide():
				g.VSHUFF64X2(imm(0x88), y, x, low)
				g.VSHUFF64X2(imm(0xdd), y, x, high)
			default:
				g.VPERM2F128(imm(0x20), y, x, low)
				g.VPERM2F128(imm(0x31), y, x, high)
			}
		}
		in, out = out, in
	}
	return in, out
}

// scale writes the kernel that multiplies rows by one vector of factors.
func (g *generator) scale() string {
	return g.kernel("scale", "scaleArgs", func() {
		dst, src, factors := g.get(g.field("dst")), g.get(g.field("src")), g.get(g.field("factors"))
		product := g.vector()
		g.repeat("row", g.get(g.field("rows")), func() {
			column := g.zeroed()
			g.repeat("strip", g.get(g.field("strips")), func() {
				g.VMOVUPD(mem(src, column, 1), product)
				g.VMULPD(mem(factors, column, 1), product, product)
				g.VMOVUPD(product, mem(dst, column, 1))
				g.ADDQ(imm(g.vectorBytes), column)
			})
			g.ADDQ(g.field("step"), src)
			g.ADDQ(g.field("step"), dst)
		})
	})
}

// dots writes dot products of rows in their stored type with rows of weights.
func (g *generator) dots(k kind, outputs int) string {
	return g.kernel(fmt.Sprintf("dots%dx%d%s", g.dotRows, outputs, k.name), "dotArgs", func() {
		index, last := g.zeroed(), g.get(g.field("length"))
		g.SUBQ(imm(g.width()), last)
		xs := each(g.dotRows, func(r int) operand.Mem {
			x := g.get(g.field("x"))
			g.ADDQ(g.element("xRows", r), x)
			return mem(x, index, k.size)
		})
		ws := []operand.Mem{mem(g.get(g.field("w")), index, 8)}
		for len(ws) < outputs {
			w := g.get(ws[len(ws)-1].Base)
			g.ADDQ(g.field("wRow"), w)
			ws = append(ws, mem(w, index, 8))
		}
		sums, values, weight, keep := g.sums(outputs, g.dotRows), g.vectors(g.dotRows), g.vector(), g.vector()
		step := func(masked bool) {
			load := func(k kind, src operand.Mem, v reg.VecPhysical) {
				g.widen(k, src, v)
				if masked {
					g.VANDPD(keep, v, v)
				}
			}
			for r, v := range values {
				load(k, xs[r], v)
			}
			for c, w := range ws {
				load(kinds[0], w, weight)
				for r, v := range values {
					g.VFMADD231PD(v, weight, sums[c][r])
				}
			}
		}

		ahead := g.get(g.field("ahead"))
		g.Label("step")
		for _, x := range xs {
			g.PREFETCHT0(mem(x.Base, ahead, k.size))
		}
		g.ADDQ(imm(g.width()), ahead)
		step(false)
		g.ADDQ(imm(g.width()), index)
		g.CMPQ(index, last)
		g.JLE(operand.LabelRef("step"))

		g.Comment("The last vector overlaps the one before; mask what was counted.")
		g.CMPQ(index, g.field("length"))
		g.JE(operand.LabelRef("reduce"))
		g.MOVQ(last, index)
		g.VMOVUPD(operand.Mem{Base: g.get(g.field("keep"))}, keep)
		step(true)

		g.Label("reduce")
		for c, row := range sums {
			for r := 0; r < len(row); r += 2 {
				g.sumLanes(row[r], row[r+1], weight)
				g.VMOVUPD(row[r].AsX(), g.element("out", c*maxDotRows+r))
			}
		}
	})
}

// sumLanes leaves the totals of x and of y in the first two lanes of x.
func (g *generator) sumLanes(x, y, spare reg.VecPhysical) {
	g.VUNPCKHPD(y, x, spare)
	g.VUNPCKLPD(y, x, x)
	g.VADDPD(spare, x, x)
	if g.wide() {
		g.VEXTRACTF64X4(imm(1), x, spare.AsY())
		g.VADDPD(spare.AsY(), x.AsY(), x.AsY())
		g.VEXTRACTF64X2(imm(1), x.AsY(), spare.AsX())
	} else {
		g.VEXTRACTF128(imm(1), x, spare.AsX())
	}
	g.VADDPD(spare.AsX(), x.AsX(), x.AsX())
}
