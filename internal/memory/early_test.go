package memory

import (
	"slices"
	"sync"
	"testing"
	"unsafe"
)

// Between them the goroutines go past the end of the early pages.
func TestBuffersAreAlignedZerosOfTheirOwn(t *testing.T) {
	const workers, each = 4, 50
	buffers := make([][]int32, workers*each)
	var group sync.WaitGroup
	for worker := range workers {
		group.Go(func() {
			for n := worker * each; n < (worker+1)*each; n++ {
				buffer := Aligned[int32](1 + 101*n)
				if slices.Max(buffer) != 0 || uintptr(unsafe.Pointer(&buffer[0]))%cacheLine != 0 {
					t.Errorf("buffer %d is not aligned zeros", n)
				}
				buffers[n] = buffer[:cap(buffer)]
				for i := range buffers[n] {
					buffers[n][i] = int32(1 + n)
				}
			}
		})
	}
	group.Wait()
	for n, buffer := range buffers {
		if slices.Min(buffer) != int32(1+n) || slices.Max(buffer) != int32(1+n) {
			t.Fatalf("buffer %d overlaps another", n)
		}
	}
}
