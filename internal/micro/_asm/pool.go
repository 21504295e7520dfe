package main

import "fmt"

// spotBytes is the size of a micro.Spot.
const spotBytes = 12 + 4*maxCells

// pool writes the rectifier and pooling of one image row, a strip of filters at a time.
func (g *generator) pool(cells int) string {
	return g.kernel(fmt.Sprintf("pool%d", cells), "poolArgs", float32s, func() {
		c, scales, pooled := g.get(g.field("c")), g.get(g.field("scales")), g.get(g.field("pooled"))
		g.repeat("strip", g.get(g.field("strips")), func() {
			sums := g.zeros(cells, 2)
			response, scale, zero := g.vector(), g.vector(), g.uniform()
			// Each sign's rectified response is kept negated, as min(0, threshold ∓ response·scale).
			negated := g.vectors(2)
			excess, weight := negated[0].as(int32s), g.factor()
			g.load(scale, at(scales))
			g.zero(zero)
			spot := g.get(g.field("spots"))
			ofSpot := func(name string) address { return address{base: spot, symbol: "Spot_" + name} }
			g.repeat("spot", g.get(g.field("count")), func() {
				row := g.newRegister()
				g.setUint32(row, ofSpot("Row"))
				g.multiplyBy(row, g.vectorBytes)
				g.load(response, indexed(c, row, 1))
				g.store(indexed(c, row, 1), zero)
				g.broadcast(excess, ofSpot("Excess"))
				g.sub(response.as(int32s), response, excess)
				g.toFloat32(response, response)
				g.broadcast(negated[0], ofSpot("Threshold"))
				g.copy(negated[1], negated[0])
				g.mulSub(negated[0], response, scale)
				g.mulAdd(negated[1], response, scale)
				for _, v := range negated {
					g.min(v, v, zero)
				}
				for j, signs := range sums {
					g.broadcast(weight, ofSpot("Across").plus(4*j))
					for n, sum := range signs {
						g.mulSub(sum, negated[n], weight)
					}
				}
				g.increase(spot, spotBytes)
			})
			g.spreadDown(sums, g.get(pooled), weight, response)
			g.increase(c, g.field("cStrip"))
			g.increase(scales, g.vectorBytes)
			g.increase(pooled, g.vectorBytes)
		})
	})
}

// spreadDown adds one image row's sums to each row of cells where it has weight.
func (g *generator) spreadDown(sums [][]vector, top register, weight, spare vector) {
	rowOfCells := g.get(g.field("pooledRow"))
	g.multiplyBy(rowOfCells, 2*len(sums))
	for i := range sums {
		skip, down := fmt.Sprint("skip", i), g.field("down").plus(4*i)
		cell, bits := g.get(top), g.newRegister()
		g.setUint32(bits, down)
		g.jumpIf(bits, equal, 0, skip)
		g.broadcast(weight, down)
		for _, signs := range sums {
			for _, sum := range signs {
				g.load(spare, at(cell))
				g.mulAdd(spare, sum, weight)
				g.store(at(cell), spare)
				g.increase(cell, g.field("pooledRow"))
			}
		}
		g.label(skip)
		g.increase(top, rowOfCells)
	}
}
