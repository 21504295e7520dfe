package main

import (
	"fmt"
	"math/bits"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// pool writes the rectifier and pooling of one image row, a strip of filters at a time.
func (g *generator) pool(cells int) string {
	return g.kernel(fmt.Sprintf("pool%d", cells), "poolArgs", func() {
		c, scales, pooled := g.get(g.field("c")), g.get(g.field("scales")), g.get(g.field("pooled"))
		g.repeat("strip", g.get(g.field("strips")), func() {
			sums := g.sums(cells, 2)
			signs, scale, zero, factor := g.vectors(2), g.vector(), g.vector(), g.vector()
			g.VMOVUPS(operand.Mem{Base: scales}, scale)
			g.VXORPS(zero, zero, zero)
			spot := g.get(g.field("spots"))
			ofSpot := func(name string) operand.Mem {
				return operand.Mem{Symbol: operand.Symbol{Name: "Spot_" + name}, Base: spot}
			}
			g.repeat("spot", g.get(g.field("count")), func() {
				row := g.GP64()
				g.MOVL(ofSpot("Row"), row.As32())
				g.SHLQ(imm(bits.TrailingZeros(uint(g.vectorBytes))), row)
				g.VMOVUPS(mem(c, row, 1), signs[0])
				g.VMOVUPS(zero, mem(c, row, 1))
				g.VPBROADCASTD(ofSpot("Excess"), factor)
				g.VPSUBD(factor, signs[0], signs[0])
				g.VCVTDQ2PS(signs[0], signs[0])
				g.VMOVAPS(signs[0], signs[1])
				g.VBROADCASTSS(ofSpot("Threshold"), factor)
				g.VFMSUB213PS(factor, scale, signs[0])
				g.VFNMSUB213PS(factor, scale, signs[1])
				for _, v := range signs {
					g.VMAXPS(zero, v, v)
				}
				for j, pair := range sums {
					g.VBROADCASTSS(ofSpot("Across").Offset(4*j), factor)
					for n, sum := range pair {
						g.VFMADD231PS(signs[n], factor, sum)
					}
				}
				g.ADDQ(imm(12+4*maxCells), spot)
			})
			g.spreadDown(sums, g.get(pooled), factor, signs[0])
			g.ADDQ(g.field("cStrip"), c)
			g.ADDQ(imm(g.vectorBytes), scales)
			g.ADDQ(imm(g.vectorBytes), pooled)
		})
	})
}

// spreadDown adds one image row's sums to each row of cells where it has weight.
func (g *generator) spreadDown(sums [][]reg.VecPhysical, top reg.Register, weight, spare reg.VecPhysical) {
	rowOfCells := g.GP64()
	g.IMUL3Q(imm(2*len(sums)), g.field("pooledRow"), rowOfCells)
	for i := range sums {
		skip, cell := fmt.Sprint("skip", i), g.get(top)
		g.CMPL(g.field("down").Offset(4*i), imm(0))
		g.JE(operand.LabelRef(skip))
		g.VBROADCASTSS(g.field("down").Offset(4*i), weight)
		for _, pair := range sums {
			for _, sum := range pair {
				g.VMOVUPS(operand.Mem{Base: cell}, spare)
				g.VFMADD231PS(sum, weight, spare)
				g.VMOVUPS(spare, operand.Mem{Base: cell})
				g.ADDQ(g.field("pooledRow"), cell)
			}
		}
		g.Label(skip)
		g.ADDQ(rowOfCells, top)
	}
}
