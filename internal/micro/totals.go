package micro

import (
	"unsafe"

	"github.com/mnistridge/mnistridge/internal/memory"
)

// MaxTotalRows is how many rows [ByteTotals] can take before it must be drained.
const MaxTotalRows = 1 << 23

// ByteTotals adds up rows of bytes by group, in int32.
type ByteTotals struct {
	kernels        *byteKernels
	groups, stride int
	totals         []int32
}

// NewByteTotals returns zeros with room for so many groups and columns.
func (b *Backend) NewByteTotals(groups, cols int) *ByteTotals {
	stride := roundUp(cols, 16)
	return &ByteTotals{kernels: b.bytes, groups: groups, stride: stride, totals: memory.Aligned[int32](groups * stride)}
}

// Add adds row i of src to the total of groups[i], or of group 0 if groups is nil.
func (t *ByteTotals) Add(src *Matrix, groups []int32) {
	src.check()
	switch {
	case !src.Kind.IsByte():
		panic(errNotBytes)
	case src.Cols == 0:
		panic(errNoColumns)
	case src.Cols > t.stride, lastGroup(groups, src.Rows) >= t.groups:
		panic(errBounds)
	}
	k, first := t.kernels, int32(0)
	args := onStack(&totalArgs{
		src: src.row(0), srcRow: src.Stride, ahead: prefetchDistance(src, 1),
		dst: unsafe.Pointer(&t.totals[0]), dstRow: 4 * t.stride,
		groups: unsafe.Pointer(onStack(&first)), rows: src.Rows, strips: roundUp(src.Cols, k.width) / k.width,
	})
	if groups != nil {
		args.groups, args.groupStep = unsafe.Pointer(unsafe.SliceData(groups)), 4
	}
	offset := int32(src.Kind.ByteOffset())
	for ; args.rows > 0 && !src.holds(args.rows, args.strips*k.width); args.rows-- {
		i := args.rows - 1 // a whole vector would pass the end of the data
		total := t.totals[t.stride*int(*at[int32](args.groups, i*args.groupStep)):]
		for j, x := range src.Data[i*src.Stride:][:src.Cols] {
			total[j] += int32(x^byte(offset)) - offset
		}
	}
	if args.rows > 0 {
		k.total[src.Kind-Uint8](args)
	}
}

// lastGroup returns the highest of the first so many groups. A negative one is huge.
func lastGroup(groups []int32, rows int) int {
	last := uint32(0)
	if groups != nil {
		for _, group := range groups[:rows] {
			last = max(last, uint32(group))
		}
	}
	return int(min(last, 1<<30))
}

// Drain moves the first cols totals of each group to a row of c, whose rows are
// stride apart, by adding them.
func (t *ByteTotals) Drain(c []float64, stride, cols int) {
	for group := range t.groups {
		row := c[group*stride:][:cols]
		for j, total := range t.totals[group*t.stride:][:cols] {
			row[j] += float64(total)
		}
	}
	clear(t.totals)
}
