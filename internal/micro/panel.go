package micro

import (
	"math/bits"
	"unsafe"
)

// A Panel addresses float64s as rows of strips. It has no size of its own:
// each operation takes sizes, and panics if they reach outside the data.
type Panel struct {
	data   []float64
	offset int  // of element (0, 0)
	step   int  // from one row to the next
	lane   int  // from one column to the next, within a strip
	strip  int  // from one strip to the next
	log    uint // log₂ of the columns in a strip
}

// PanelSize returns the length of buffer that [Backend.Panel] needs.
func (b *Backend) PanelSize(rows, cols int) int {
	w := b.floats.width
	return stripSize(rows, w)*roundUp(cols, w)/w + w*w
}

// WholeStrips returns cols, rounded up to the end of a strip.
func (b *Backend) WholeStrips(cols int) int { return roundUp(cols, b.floats.width) }

// stripSize leaves a spare square between strips. Kernels that work on whole
// squares overrun into it, and an odd length spreads strips over cache sets.
func stripSize(rows, width int) int { return (roundUp(rows, width) + width + 1) * width }

// Panel lays out a packed panel of the given number of rows in buffer.
func (b *Backend) Panel(buffer []float64, rows int) Panel {
	w := b.floats.width
	return Panel{data: buffer, offset: w * w, step: w, lane: 1, strip: stripSize(rows, w), log: log2(w)}
}

// Strided returns the panel whose element (i, j) is data[i·step + j·lane].
// Only A may have a lane other than 1.
func (b *Backend) Strided(data []float64, step, lane int) Panel {
	w := b.floats.width
	return Panel{data: data, step: step, lane: lane, strip: w * lane, log: log2(w)}
}

func log2(n int) uint { return uint(bits.TrailingZeros(uint(n))) }

// From returns the panel that starts at element (i, j).
// In a packed panel, j must be the first column of a strip.
func (p Panel) From(i, j int) Panel {
	p.offset = p.index(i, j)
	return p
}

// ReverseRows returns the first n rows, from last to first.
func (p Panel) ReverseRows(n int) Panel {
	p.offset += (n - 1) * p.step
	p.step = -p.step
	return p
}

// ReverseCols returns the first n columns of a strided panel, from last to first.
func (p Panel) ReverseCols(n int) Panel {
	p.offset += (n - 1) * p.lane
	p.lane, p.strip = -p.lane, -p.strip
	return p
}

func (p *Panel) index(i, j int) int {
	strip := j >> (p.log & 63)
	return p.offset + i*p.step + strip*p.strip + (j-strip<<(p.log&63))*p.lane
}

// pointer returns the address of element (i, j), whose bounds have been checked.
func (p *Panel) pointer(i, j int) unsafe.Pointer {
	return unsafe.Add(unsafe.Pointer(unsafe.SliceData(p.data)), 8*p.index(i, j))
}

// check panics unless the corners of a rows × cols matrix lie in the data.
func (p *Panel) check(rows, cols int) {
	down, across := (rows-1)*p.step, p.index(0, cols-1)-p.offset
	if p.offset+min(down, 0)+min(across, 0) < 0 || p.offset+max(down, 0)+max(across, 0) >= len(p.data) {
		panic(errBounds)
	}
}

// checkVectors is check for a panel that kernels access by whole vectors.
func (p *Panel) checkVectors(rows, cols, width int) {
	if p.lane != 1 || 1<<p.log != width {
		panic(errLayout)
	}
	p.check(rows, cols)
}

// spaceOut fills offsets with the first count multiples of distance, and then
// repeats the last. A kernel that reads them all stays inside a short tile.
func spaceOut(offsets []int, count, distance int) {
	for i := range offsets {
		offsets[i] = min(i, count-1) * distance
	}
}
