package linalg

import (
	"gonum.org/v1/gonum/floats"

	"github.com/mnistridge/mnistridge/internal/memory"
	"github.com/mnistridge/mnistridge/internal/micro"
	"github.com/mnistridge/mnistridge/internal/tiling"
)

// suitsCombining reports whether a vector times x is best done as a sum of
// multiples of x's rows, which reads x once and in order.
func suitsCombining(x View) bool {
	return !x.transposed && x.stored.Scale == nil && x.stored.Rows >= 32 && x.stored.Cols >= 16
}

// combine computes a product that is a vector, where c is C or its transpose,
// as the sum of x's rows weighted by a column.
func (p *product) combine(e Engine, x, column View, c micro.Panel) {
	backend := p.backend
	depth, cols := p.depth, x.stored.Cols
	// The cut decides how sums round, so it ignores the thread count.
	width := tiling.EvenSize(cols, 8192, 8)
	height := tiling.EvenSize(depth, tiling.RoundUp(max(128, (1<<17)/width, depth/64), 8), 8)
	runs, across := tiling.CeilDiv(depth, height), tiling.CeilDiv(cols, width)
	stride := tiling.OddStride(cols)

	// Each run of the depth has a row of sums, and a spare one.
	scratch := memory.Borrow(2*runs*stride + depth)
	defer scratch.Release()
	sums, weights := scratch.Data[:2*runs*stride], scratch.Data[2*runs*stride:]
	if column.inPlace() && (column.transposed || column.stored.Stride == 1) {
		weights = column.stored.Float64s()[:depth]
	} else {
		for k := range weights {
			weights[k] = column.At(k, 0)
		}
	}
	weighted := x.Scaled(weights).stored
	e.team().Worth(p.work()).Spread(runs*across, func(task int) {
		run, j := task/across, task%across*width
		part := weighted.Slice(run*height, min((run+1)*height, depth), j, min(j+width, cols))
		row := sums[2*run*stride+j:]
		clear(row[:backend.WholeStrips(part.Cols)])
		backend.AddRows(micro.Strided(row, stride, 1), &part, nil)
	})
	for run := 1; run < runs; run++ {
		floats.Add(sums[:cols], sums[2*run*stride:][:cols])
	}
	c.UpdateRow(sums[:cols], p.alpha, p.beta)
}
