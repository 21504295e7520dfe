// Package memory provides the buffers that kernels work in.
package memory

import "unsafe"

const (
	cacheLine = 64
	smallPage = 4 << 10
	hugePage  = 2 << 20
)

type element interface {
	float64 | float32 | int | int32 | uint32 | uint8
}

// Aligned returns n zeros that start on a cache line. Large buffers ask for
// huge pages, which saves most of their page faults and TLB misses.
func Aligned[T element](n int) []T {
	size := int(unsafe.Sizeof(T(0)))
	alignment, length := cacheLine, n*size
	if shared := early(length); shared != nil {
		return unsafe.Slice((*T)(unsafe.Pointer(&shared[0])), n)
	}
	if length >= hugePage/4 && hasHugePages {
		alignment, length = hugePage, (length+hugePage-1)&^(hugePage-1)
	}
	buffer := make([]T, (length+alignment)/size)
	start := unsafe.Pointer(unsafe.SliceData(buffer))
	skip := int(-uintptr(start) & uintptr(alignment-1))
	if alignment == hugePage {
		adviseHugePages(unsafe.Slice((*byte)(unsafe.Add(start, skip)), length))
	}
	if length < hugePage/4 {
		touch(buffer)
	}
	return buffer[skip/size:][: n : length/size]
}
