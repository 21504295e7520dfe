package features

import (
	"math"
	"sync"

	"github.com/mnistridge/mnistridge/internal/memory"
	"github.com/mnistridge/mnistridge/internal/micro"
	"github.com/mnistridge/mnistridge/linalg"
)

// bandSpots is about how many patches are multiplied before they are pooled, so
// that their responses never leave the cache.
const bandSpots = 208

// A convolver is one goroutine's buffers for a [Convolution]. The responses are a
// product of bytes, patches by filters, on the kernels of the Gram matrix.
type convolver struct {
	canvas
	down, across, band int
	excess             int32 // what each unit of a patch's sum adds to its responses

	shifted []uint8 // for each column of a patch, the image cut to begin there
	taps    []uint8 // a row for each pixel of a patch, a column for each patch of a band
	patches *micro.BytePanel
	bank    *micro.BytePanel
	sums    *micro.ByteSums

	columns                    []inkSums // down a patch's height
	spots                      []micro.Spot
	downWeights, acrossWeights [][micro.MaxCells]float32
	scales, pooled             []float32
}

type inkSums struct{ sum, squares int32 }

func newConvolver(backend *micro.Backend, c *Convolution) *convolver {
	v := &convolver{canvas: newCanvas(c), excess: int32(128 - backend.ByteBias())}
	v.down, v.across = c.spots()
	v.band = min(max(bandSpots/v.across, 1), v.down)
	taps := c.Patch * c.Patch
	spots := v.band * v.across
	filters, cells := c.filters(), c.cells()

	v.shifted = make([]uint8, c.Patch*(c.Height+2*padding)*v.across)
	v.taps = make([]uint8, taps*spots+64)
	v.patches = backend.NewBytePanel(taps, spots)
	v.bank = backend.NewBytePanel(taps, filters)
	v.sums = backend.NewByteSums(spots, filters)

	v.columns = make([]inkSums, v.stride)
	v.spots = make([]micro.Spot, v.across)
	v.downWeights = tents(v.down, cells)
	v.acrossWeights = tents(v.across, cells)
	v.scales = memory.Aligned[float32](v.sums.Cols())
	v.pooled = memory.Aligned[float32](2 * cells * cells * v.sums.Cols())

	// Panels hold unsigned bytes, so the filters go in with 128 added. A filter's scale is 1/‖w‖.
	unsigned := make([]uint8, taps*filters)
	for f := range filters {
		squares := 0
		for t, tap := range c.Filters[f*taps:][:taps] {
			unsigned[t*filters+f] = uint8(int(tap) + 128)
			squares += int(tap) * int(tap)
		}
		v.scales[f] = float32(1 / math.Sqrt(float64(max(squares, 1))))
	}
	v.bank.Append(new(micro.MatrixOf(unsigned, taps, filters, filters)))
	return v
}

// tents returns each of n positions' weight in each cell. Neighbouring cells overlap.
func tents(n, cells int) [][micro.MaxCells]float32 {
	weights := make([][micro.MaxCells]float32, n)
	side := float64(n) / float64(cells)
	for i := range weights {
		for j := range cells {
			centre := (float64(j)+0.5)*side - 0.5
			weights[i][j] = float32(max(0, 1-math.Abs(float64(i)-centre)/(1.2*side)))
		}
	}
	return weights
}

// convolve leaves one image's pooled responses in v.pooled.
func (v *convolver) convolve(x linalg.View) {
	v.paint(x)
	height := v.Height + 2*padding
	for dx := range v.Patch {
		for y := range height {
			copy(v.shifted[(dx*height+y)*v.across:][:v.across], v.pixels[y*v.stride+dx:])
		}
	}
	clear(v.pooled)
	clear(v.columns)
	for y := range v.Patch - 1 {
		v.addRow(y, 1)
	}
	for top := 0; top < v.down; top += v.band {
		rows := min(v.band, v.down-top)
		v.multiply(top, rows*v.across)
		for y := top; y < top+rows; y++ {
			v.addRow(y+v.Patch-1, 1)
			v.sums.Pool(v.pooled, v.cells(), v.inkedSpots((y-top)*v.across), v.downWeights[y], v.scales)
			v.addRow(y, -1)
		}
	}
}

// multiply finds the responses to so many patches, from the start of row top.
func (v *convolver) multiply(top, spots int) {
	height := v.Height + 2*padding
	rest := v.taps
	for dy := range v.Patch {
		for dx := range v.Patch {
			copy(rest, v.shifted[(dx*height+top+dy)*v.across:][:spots])
			rest = rest[spots:]
		}
	}
	patches := micro.MatrixOf(v.taps, v.Patch*v.Patch, spots, spots)
	v.patches.Reset()
	v.patches.Append(&patches)
	v.sums.Add(v.patches, v.bank, micro.Everything())
	v.sums.ClearRows(spots, spots+15) // the last tile ran on past the patches
}

// addRow adds a row of pixels to the columns' sums, or takes it away.
func (v *convolver) addRow(y int, sign int32) {
	for x, pixel := range v.pixels[y*v.stride:][:len(v.columns)] {
		column := &v.columns[x]
		ink := sign * int32(pixel)
		column.sum += ink
		column.squares += ink * int32(pixel)
	}
}

// inkedSpots returns the patches of one row that are not blank, which alone respond.
func (v *convolver) inkedSpots(first int) []micro.Spot {
	var patch inkSums
	count := 0
	taps := int64(v.Patch * v.Patch)
	factor := float32(v.Threshold / float64(v.Patch))
	for right, column := range v.columns {
		patch.sum += column.sum
		patch.squares += column.squares
		x := right - v.Patch + 1
		if x < 0 {
			continue
		}
		if patch.sum > 0 {
			// taps·‖x − mean(x)‖² = taps·Σx² − (Σx)², which is exact in integers.
			spread := float32(taps*int64(patch.squares) - int64(patch.sum)*int64(patch.sum))
			spot := &v.spots[count]
			spot.Row = int32(first + x)
			spot.Excess = v.excess * patch.sum
			spot.Threshold = factor * float32(math.Sqrt(float64(spread)))
			spot.Across = v.acrossWeights[x]
			count++
		}
		patch.sum -= v.columns[x].sum
		patch.squares -= v.columns[x].squares
	}
	return v.spots[:count]
}

// roots holds the rounded square root of each integer up to 255².
var roots = sync.OnceValue(func() *[1 << 16]uint8 {
	var table [1 << 16]uint8
	for n := range table {
		table[n] = uint8(min(math.Round(math.Sqrt(float64(n))), math.MaxUint8))
	}
	return &table
})

// quantize sets dst to the features: cell by cell, then by sign, then by filter.
// If Size is short of them all, the last filter is left out of the last cells.
func (v *convolver) quantize(dst []uint8) {
	table := roots()
	gain := float32(v.Gain)
	rows := 2 * v.cells() * v.cells()
	for row := range rows {
		count := (v.Size + rows - 1 - row) / rows
		out := dst[:count]
		for f, value := range v.pooled[row*v.sums.Cols():][:count] {
			out[f] = table[uint16(min(uint64(int64(value*gain+0.5)), math.MaxUint16))]
		}
		dst = dst[count:]
	}
}
