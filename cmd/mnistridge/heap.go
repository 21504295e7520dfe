package main

import (
	"runtime/debug"

	"github.com/mnistridge/mnistridge/internal/budget"
)

// heapFloor is the size of an allocation that is never touched. Most runs allocate a few
// large buffers and end. Until the heap is past this, collecting it would only stop the workers.
const heapFloor = 48 << 20

// limitHeap has the collector work harder near a job's limit. Otherwise garbage
// may grow as large as the live heap, which alone is what the limit is checked against.
// A lower $GOMEMLIMIT stays.
func limitHeap(limit budget.Limit) {
	const least = 32 << 20 // for the rows in transit
	wanted := heapFloor + max(limit.Bytes(), least)
	if wanted < float64(debug.SetMemoryLimit(-1)) {
		debug.SetMemoryLimit(int64(wanted))
	}
}
