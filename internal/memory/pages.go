package memory

import (
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/mnistridge/mnistridge/internal/parallel"
)

// This file makes the first use of new pages cheaper.

// touch writes to each small page of some zeros. If a new page is read first, the system maps shared zeros
// there. At the first write it must then fault again, and interrupt the process's other cores.
func touch[T element](zeros []T) {
	step := smallPage / int(unsafe.Sizeof(T(0)))
	for i := 0; i < len(zeros); i += step {
		zeros[i] = 0
	}
}

// MapPages has the system map the huge pages of buffers that a team is about to fill, with a task for each
// page. Workers that met a new page together would each clear one, and all but one would be thrown away.
// The contents do not change.
func MapPages(team parallel.Team, buffers ...[]float64) {
	const perPage = hugePage / 8
	var pages [][]float64
	for _, buffer := range buffers {
		if hasHugePages && len(buffer) >= perPage/2 {
			pages = slices.AppendSeq(pages, slices.Chunk(buffer, perPage))
		}
	}
	if len(pages) < 2 {
		return
	}
	team.For(len(pages), func(n int) {
		last := &pages[n][len(pages[n])-1]                   // its start may share a page with the buffer before
		atomic.AddUint64((*uint64)(unsafe.Pointer(last)), 0) // counts as a write
	})
}
