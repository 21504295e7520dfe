package micro

import (
	"unsafe"

	"github.com/mnistridge/mnistridge/internal/memory"
)

// MaxByteRows is how many rows [ByteSums] can take before it must be drained:
// that many products of two bytes fit an int32.
const MaxByteRows = 33_025

// A BytePanel holds rows of bytes, packed for the integer units.
type BytePanel struct {
	kernels    *byteKernels
	rows, cols int
	depth      int      // the most groups
	lanes      []uint32 // strips, each depth+1 groups long to spread them over cache sets
	spare      []byte   // one group of rows, padded with what packs to zeros
	lists      []uint32 // for each tile's worth of columns, its occupied groups
	counts     []int    // the lists' lengths; nil until they are needed
	staging    *staging // for [BytePanel.PackInOrder]
}

// NewBytePanel returns an empty panel with room for so many rows and columns.
// Up to ByteDepth rows run fastest.
func (b *Backend) NewBytePanel(rows, cols int) *BytePanel {
	k := b.bytes
	depth, cols := roundUp(rows, 8)/k.group, roundUp(cols, k.width)
	return &BytePanel{
		kernels: k, depth: depth,
		lanes:  memory.Aligned[uint32]((depth + 1) * cols),
		spare:  make([]byte, k.group*cols),
		lists:  make([]uint32, depth*cols/k.tileRows),
		counts: make([]int, 0, cols/k.tileRows),
	}
}

// Reset empties the panel.
func (p *BytePanel) Reset() { p.rows, p.counts = 0, p.counts[:0] }

// Append packs the rows of src below those already there, whose number must be
// a multiple of four. It adds [Kind.ByteOffset] to each element.
func (p *BytePanel) Append(src *Matrix) { p.append(src, nil) }

// append packs the listed rows of src, or all of them if the list is nil.
func (p *BytePanel) append(src *Matrix, listed []int32) {
	k, rows := p.kernels, src.Rows
	if listed != nil {
		rows = len(listed)
	}
	src.check()
	cols := roundUp(src.Cols, k.width)
	switch {
	case !src.Kind.IsByte():
		panic(errNotBytes)
	case src.Cols == 0:
		panic(errNoColumns)
	case p.rows%4 != 0:
		panic(errAppendRows)
	case p.rows > 0 && p.cols != src.Cols:
		panic(errAppendWidth)
	case lastGroup(listed, rows) >= max(src.Rows, 1), p.rows+rows > p.depth*k.group, k.group*cols > len(p.spare):
		panic(errBounds)
	}
	first := p.rows / k.group
	p.rows += rows
	p.cols = src.Cols
	p.counts = p.counts[:0] // the lists of occupied groups are stale

	args := onStack(&interleaveArgs{dstStrip: p.stripBytes(), strips: cols / k.width})
	// Inverting the top bit of a signed byte adds 128 to it.
	flip := byte(src.Kind.ByteOffset())
	for r := range k.group {
		args.flip |= uint32(flip) << (r * 32 / k.group)
	}
	pack := func(from *byte, stride, group, groups int) {
		args.src, args.groups = unsafe.Pointer(from), groups
		args.srcGroup, args.ahead = k.group*stride, 2*k.group*stride
		args.dst = unsafe.Pointer(&p.lanes[(first+group)*k.width])
		k.interleave(args)
	}
	// Whole vectors can be read from so many rows. The rest go by way of a copy.
	readable := src.Rows
	for readable > 0 && !src.holds(readable, cols) {
		readable--
	}
	done := 0 // groups
	if listed == nil && readable >= k.group {
		done = readable / k.group
		spaceOut(args.srcRows[:], k.group, src.Stride)
		pack(&src.Data[0], src.Stride, 0, done)
	}
	for i := done * k.group; i < rows; i += k.group {
		count, last := min(k.group, rows-i), 0
		for r := range count {
			row := i + r
			if listed != nil {
				row = int(listed[row])
			}
			args.srcRows[r], last = row*src.Stride, max(last, row)
		}
		if count == k.group && last < readable {
			pack(&src.Data[0], 0, i/k.group, 1)
			continue
		}
		fillBytes(p.spare[:k.group*cols], flip)
		for r, offset := range args.srcRows[:count] {
			copy(p.spare[r*cols:], src.Data[offset:][:src.Cols])
		}
		spaceOut(args.srcRows[:], k.group, cols)
		pack(&p.spare[0], 0, i/k.group, 1)
	}
}

// fillBytes sets every byte of dst, which is not empty, by doubling the part that is done.
func fillBytes(dst []byte, value byte) {
	dst[0] = value
	for done := 1; done < len(dst); done *= 2 {
		copy(dst[done:], dst[:done])
	}
}

func (p *BytePanel) stripBytes() int { return 4 * (p.depth + 1) * p.kernels.width }

func (p *BytePanel) column(j int) unsafe.Pointer {
	w := p.kernels.width
	return unsafe.Pointer(&p.lanes[(j&^(w-1))*(p.depth+1)+j&(w-1)])
}

// listOccupied finds the groups that each tile of A cannot skip.
func (p *BytePanel) listOccupied() {
	k := p.kernels
	args := onStack(&occupiedArgs{groups: (p.rows + k.group - 1) / k.group})
	for tile := len(p.counts); tile*k.tileRows < p.cols; tile++ {
		args.a, args.list = p.column(tile*k.tileRows), unsafe.Pointer(&p.lists[tile*p.depth])
		k.occupied(args)
		p.counts = append(p.counts, args.count)
	}
}

// ByteSums accumulates products of byte panels in int32.
type ByteSums struct {
	kernels    *byteKernels
	rows, cols int
	sums       []int32 // strips, as in a panel
}

// NewByteSums returns zeros with room for so many rows and columns.
func (b *Backend) NewByteSums(rows, cols int) *ByteSums {
	rows, cols = roundUp(rows, b.bytes.width), roundUp(cols, b.bytes.width)
	return &ByteSums{kernels: b.bytes, rows: rows, cols: cols, sums: memory.Aligned[int32](rows * cols)}
}

// ByteBias returns what [ByteSums.Add] takes from each byte of B: 128 where
// the CPU multiplies unsigned bytes only by signed ones, and otherwise 0.
func (b *Backend) ByteBias() int { return b.bytes.bias }

// Add adds Aᵀ(B − bias) to the sums, in every tile that touches band.
// Blocks of A that are all zero cost nothing.
func (s *ByteSums) Add(a, b *BytePanel, band Band) {
	k := s.kernels
	switch {
	case a.kernels != k || b.kernels != k:
		panic(errOtherBackend)
	case a.rows != b.rows:
		panic(errDepth)
	case a.cols > s.rows || b.cols > s.cols:
		panic(errBounds)
	}
	if a.rows == 0 {
		return
	}
	a.listOccupied()
	w, log := k.width, log2(k.width)
	args := onStack(&byteMultiplyArgs{bStrip: b.stripBytes(), cStrip: 4 * s.rows * w, topBits: 0x80808080})
	first := 0
	if band == UpperTriangle() { // a tile of fewer strips goes where the half has the fewest rows
		first = (roundUp(b.cols, w)>>log%tileStrips - tileStrips) * w
	}
	for j := first; j < b.cols; j += tileStrips * w {
		end := min(j+tileStrips*w, b.cols)
		for tile, count := range a.counts {
			i := tile * k.tileRows
			from, to := band.Span(i, i+k.tileRows, end)
			if from >= end {
				break // the band only moves on to the right
			}
			from = max(from, j)
			if count == 0 || from >= to {
				continue
			}
			from &^= w - 1
			args.a, args.b = a.column(i), b.column(from)
			args.list, args.count = unsafe.Pointer(&a.lists[tile*a.depth]), count
			args.c = unsafe.Pointer(&s.sums[from*s.rows+i*w])
			k.multiply[(to-from-1)>>log](args)
		}
	}
}

// Drain adds the sums in band to rows [top, rows) of c, whose rows are stride
// apart, and clears all that Add wrote there under the same band.
// Top must be a multiple of ByteTileRows.
func (s *ByteSums) Drain(c []float64, stride, top, rows, cols int, band Band) {
	k := s.kernels
	w := k.width
	for i := top; i < rows; i += k.tileRows {
		from, to := band.Span(i, i+k.tileRows, cols)
		coreFrom, coreTo := band.core(i, i+k.tileRows, cols)
		for j := from &^ (w - 1); j < to; j += w {
			if strips := (coreTo - j) / w; j >= coreFrom && strips > 0 && i+k.tileRows <= rows {
				// The kernel checks no bounds, so check the last element on each side.
				_ = s.sums[(j+strips*w-w)*s.rows+(i+k.tileRows)*w-1]
				_ = c[(i+k.tileRows-1)*stride+j+strips*w-1]
				k.drain(onStack(&drainArgs{
					src: unsafe.Pointer(&s.sums[j*s.rows+i*w]), dst: unsafe.Pointer(&c[i*stride+j]),
					srcStrip: 4 * s.rows * w, dstRow: 8 * stride, strips: strips,
				}))
				j += strips*w - w
				continue
			}
			tile := s.sums[j*s.rows+i*w:][:k.tileRows*w]
			for r := range min(k.tileRows, rows-i) {
				first, last := band.From(i, j).Span(r, r+1, min(w, cols-j))
				if first >= last {
					continue
				}
				sums := tile[r*w+first : r*w+last]
				row := c[(i+r)*stride+j+first:][:len(sums)]
				for n, sum := range sums {
					row[n] += float64(sum)
				}
			}
			clear(tile)
		}
	}
}
