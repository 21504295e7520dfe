package micro

import (
	"math/bits"
	"unsafe"
)

// A Panel addresses float64s or float32s as rows of strips. It has no size of its own:
// each operation takes sizes, and panics if they reach outside the data.
type Panel struct {
	data []byte
	// These are in bytes.
	offset int // of element (0, 0)
	step   int // from one row to the next
	lane   int // from one column to the next, within a strip
	strip  int // from one strip to the next

	kind Kind
	log  uint8 // log₂ of the columns in a strip; in a strided panel each column is one
}

// PanelSize returns the length of buffer that [Backend.Panel] needs.
func (b *Backend) PanelSize(kind Kind, rows, cols int) int {
	w, strip := b.floats.width, b.Strip(kind)
	return stripSize(rows, w)*(roundUp(cols, strip)>>log2(strip)) + w*w
}

// WholeStrips returns cols, rounded up to the end of a strip of float64.
func (b *Backend) WholeStrips(cols int) int { return roundUp(cols, b.floats.width) }

// stripSize leaves a spare square between strips. Kernels that work on whole
// squares overrun into it, and an odd length spreads strips over cache sets.
func stripSize(rows, width int) int { return (roundUp(rows, width) + width + 1) * width }

// Panel lays out a packed panel of the given kind and number of rows in buffer.
func (b *Backend) Panel(kind Kind, buffer []float64, rows int) Panel {
	w := b.floats.width
	return Panel{
		data: bytesOf(buffer), kind: kind, log: uint8(log2(b.Strip(kind))),
		offset: 8 * w * w, step: 8 * w, lane: kind.Size(), strip: 8 * stripSize(rows, w),
	}
}

// Strided returns the panel whose element (i, j) is data[i·step + j·lane].
// Only A may have a lane other than 1.
func Strided[T float64 | float32](data []T, step, lane int) Panel {
	return strided(kindOf[T](), bytesOf(data), step, lane)
}

// Scratch returns the row-major panel of the given kind that lies in buffer.
func Scratch(kind Kind, buffer []float64, stride int) Panel {
	return strided(kind, bytesOf(buffer), stride, 1)
}

// Panel addresses a plain matrix of float64 or float32.
func (m *Matrix) Panel() Panel { return strided(m.Kind, m.Data, m.Stride, 1) }

func strided(kind Kind, data []byte, step, lane int) Panel {
	size := kind.Size()
	return Panel{data: data, kind: kind, step: size * step, lane: size * lane, strip: size * lane}
}

func log2(n int) uint { return uint(bits.TrailingZeros(uint(n))) }

// From returns the panel that starts at element (i, j).
// In a packed panel, j must be the first column of a strip.
func (p Panel) From(i, j int) Panel {
	p.offset = p.index(i, j)
	return p
}

// T returns the transpose of a strided panel.
func (p Panel) T() Panel {
	p.step, p.lane = p.lane, p.step
	p.strip = p.lane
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

// UpdateRow sets the start of a strided panel's first row to alpha·sums + beta times itself.
// It is not read if beta is zero.
func (p *Panel) UpdateRow(sums []float64, alpha, beta float64) {
	p.check(1, len(sums))
	p.update(p.pointer(0, 0), p.lane, sums, alpha, beta)
}

// update is [Panel.UpdateRow] for elements so many bytes apart, whose bounds have been checked.
func (p *Panel) update(first unsafe.Pointer, apart int, sums []float64, alpha, beta float64) {
	if p.kind == Float32 {
		update[float32](first, apart, sums, alpha, beta)
	} else {
		update[float64](first, apart, sums, alpha, beta)
	}
}

func update[T float64 | float32](first unsafe.Pointer, apart int, sums []float64, alpha, beta float64) {
	for n, sum := range sums {
		element := (*T)(unsafe.Add(first, n*apart))
		sum = float64(alpha * sum) // the conversions stop Go from fusing the sum
		if beta != 0 {
			sum += float64(beta * float64(*element))
		}
		*element = T(sum)
	}
}

// write sets the element at an address whose bounds have been checked.
func (p *Panel) write(element unsafe.Pointer, x float64) {
	if p.kind == Float32 {
		*(*float32)(element) = float32(x)
	} else {
		*(*float64)(element) = x
	}
}

// read returns the element at an address whose bounds have been checked.
func (p *Panel) read(element unsafe.Pointer) float64 {
	if p.kind == Float32 {
		return float64(*(*float32)(element))
	}
	return *(*float64)(element)
}

func (p *Panel) isPacked() bool { return p.log > 0 }

// across returns the distance from the first column to column j.
func (p *Panel) across(j int) int {
	strip := j >> (p.log & 63)
	return strip*p.strip + (j-strip<<(p.log&63))*p.lane
}

func (p *Panel) index(i, j int) int { return p.offset + i*p.step + p.across(j) }

// pointer returns the address of element (i, j), whose bounds have been checked.
func (p *Panel) pointer(i, j int) unsafe.Pointer {
	return unsafe.Add(unsafe.Pointer(unsafe.SliceData(p.data)), p.index(i, j))
}

// holds reports whether the corners of a rows × cols matrix lie in the data.
func (p *Panel) holds(rows, cols int) bool {
	down, across := (rows-1)*p.step, p.across(cols-1)
	return p.offset+min(down, 0)+min(across, 0) >= 0 && p.offset+max(down, 0)+max(across, 0) < len(p.data)
}

func (p *Panel) check(rows, cols int) {
	if !p.holds(rows, cols) {
		panic(errBounds)
	}
}

// hasVectors reports whether so many columns, from the start of a strip, lie side by side.
func (p *Panel) hasVectors(width int) bool {
	return p.lane == p.kind.Size() && (!p.isPacked() || 1<<p.log >= width)
}

// checkVectors is check for a panel that kernels access by whole vectors, of the given kind and width.
func (p *Panel) checkVectors(kind Kind, rows, cols, width int) {
	if p.kind != kind || !p.hasVectors(width) {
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
