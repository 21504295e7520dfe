package micro

import "unsafe"

// GatherRows fills dst with the listed rows of src, end to end, in their stored type.
func (b *Backend) GatherRows(dst []byte, src *Matrix, rows []int) {
	b.GatherFirst(dst, src, rows, len(rows))
}

// GatherFirst is [Backend.GatherRows] for the first count of the listed rows. The CPU cannot
// foresee which rows come next, so they are prefetched, even past that count.
func (b *Backend) GatherFirst(dst []byte, src *Matrix, rows []int, count int) {
	const cacheLine, lead = 64, 4 << 10
	width, stride := src.Cols*src.Kind.Size(), src.Stride*src.Kind.Size()
	fetches := b.floats.fetch != nil && width >= cacheLine
	ahead := lead/max(width, 1) + 1
	args := onStack(&fetchArgs{lines: min(width, lead)/cacheLine + 1})
	for n, i := range rows[:count] {
		if fetches && n+ahead < len(rows) {
			args.start = unsafe.Pointer(&src.Data[rows[n+ahead]*stride])
			b.floats.fetch(args)
		}
		copy(dst[n*width:], src.Data[i*stride:][:width])
	}
}
