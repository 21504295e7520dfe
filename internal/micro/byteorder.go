package micro

import (
	"unsafe"
)

// staging holds the few rows that are being put in order, with their columns still in place.
type staging struct {
	packed  *BytePanel
	offsets []uint32 // in packed, of each column that is wanted
}

// PackInOrder fills p with the listed rows of src, whose kind is [Uint8]. Column j of p is column
// columns[j] of src. The panel must have room for ByteDepth rows.
func (b *Backend) PackInOrder(p *BytePanel, src *Matrix, rows, columns []int32) {
	k, batch := p.kernels, stagedGroups*p.kernels.group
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
		p.staging = &staging{packed: b.NewBytePanel(batch, len(p.spare)/k.group)}
	}
	s := p.staging
	s.offsets = s.offsets[:0]
	for _, j := range columns {
		s.offsets = append(s.offsets, uint32(uintptr(s.packed.column(int(j)))-uintptr(s.packed.column(0))))
	}
	s.offsets = append(s.offsets, make([]uint32, stride-src.Cols)...)
	args := onStack(&reorderArgs{
		src: s.packed.column(0), offsets: unsafe.Pointer(&s.offsets[0]),
		dstStrip: p.stripBytes(), strips: stride / k.width,
	})
	p.Reset()
	p.rows, p.cols = len(rows), src.Cols
	for first := 0; first < len(rows); first += batch {
		s.packed.Reset()
		s.packed.append(src, rows[first:min(first+batch, len(rows))])
		args.dst = unsafe.Pointer(&p.lanes[first/k.group*k.width])
		k.reorder(args)
	}
}
