package memory

import (
	"sync"
	"sync/atomic"
)

// A new process takes a page fault for every 4 KiB of its heap, which is a good part of a short job. So its
// first buffers of middling size are cut from a few huge pages. Later ones reuse what the collector has freed.
const (
	leastEarly = 2 << 10 // bytes in a buffer that is worth it
	mostEarly  = hugePage * 3 / 4
	earlyFrom  = 128 << 10    // bytes in such buffers before any is; a tiny job never touches a huge page
	earlyBytes = 3 * hugePage // which the process keeps
)

var (
	earlyWanted atomic.Int64
	earlyOnce   sync.Once
	earlyPages  []byte
)

// early returns so many zeros that start on a cache line, or nil if the buffer is to have memory of its own.
func early(length int) []byte {
	isMiddling := length >= leastEarly && length <= mostEarly
	if !hasHugePages || !isMiddling || earlyWanted.Load() > earlyFrom+earlyBytes {
		return nil
	}
	room := (length + cacheLine - 1) &^ (cacheLine - 1)
	end := int(earlyWanted.Add(int64(room))) - earlyFrom
	if end < room || end > earlyBytes {
		return nil
	}
	earlyOnce.Do(func() { earlyPages = Aligned[uint8](earlyBytes) })
	return earlyPages[end-room:][:length]
}
