package micro

import (
	"unsafe"
)

// staging holds the few rows that are being put in order: a square of lanes in each strip. Once the squares
// are transposed, each column is one vector. A second transposition takes those vectors in the wanted order.
type staging struct {
	packed         *BytePanel
	stored, wanted []uint32 // where each column's vector is, in those two orders
}

func (b *Backend) newStaging(cols int) *staging {
	k := b.bytes
	s := &staging{packed: b.NewBytePanel(k.width*k.group, cols), wanted: make([]uint32, cols)}
	for j := range cols {
		s.stored = append(s.stored, uint32(j/k.width*s.packed.stripBytes()+j%k.width*4*k.width))
	}
	return s
}

// transposeTo fills a square in so many strips of dst, from the given group on, with the listed vectors.
func (s *staging) transposeTo(dst *BytePanel, group int, offsets []uint32, strips int) {
	k := dst.kernels
	k.transposeLanes(onStack(&transposeLanesArgs{
		src: s.packed.column(0), offsets: unsafe.Pointer(&offsets[0]),
		dst: unsafe.Pointer(&dst.lanes[group*k.width]), dstStrip: dst.stripBytes(), strips: strips,
	}))
}

// PackInOrder fills p with the listed rows of src, whose kind is [Uint8]. Column j of p is column
// columns[j] of src. The panel must have room for ByteDepth rows.
func (b *Backend) PackInOrder(p *BytePanel, src *Matrix, rows, columns []int32) {
	k, batch := p.kernels, p.kernels.width*p.kernels.group
	stride := roundUp(src.Cols, k.width)
	switch {
	case src.Kind != Uint8:
		panic(errNotBytes)
	case len(columns) != src.Cols || lastGroup(columns, src.Cols) >= src.Cols:
		panic(errBounds)
	case roundUp(len(rows), batch) > p.depth*k.group || k.group*stride > len(p.spare):
		panic(errBounds)
	}
	if p.staging == nil {
		p.staging = b.newStaging(len(p.spare) / k.group)
	}
	s, strips := p.staging, stride/k.width
	for place, j := range columns {
		s.wanted[place] = s.stored[j]
	}
	p.Reset()
	p.rows, p.cols = len(rows), src.Cols
	for first := 0; first < len(rows); first += batch {
		s.packed.Reset()
		s.packed.append(src, rows[first:min(first+batch, len(rows))])
		s.transposeTo(s.packed, 0, s.stored, strips)
		s.transposeTo(p, first/k.group, s.wanted, strips)
	}
}
