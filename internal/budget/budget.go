// Package budget holds work to a limit on memory.
package budget

import (
	"fmt"
	"math"
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/dustin/go-humanize"
	machine "github.com/pbnjay/memory"
)

// A Limit is the most bytes that some work may need. Zero means half of the
// machine's memory, or of its container's if that is less.
type Limit int64

// defaultBytes reads the system's files on first use only.
var defaultBytes = sync.OnceValue(func() float64 {
	return halfOfLeast(machine.TotalMemory(), memlimit.FromCgroup)
})

// halfOfLeast returns half of the lesser of a machine's memory, which is zero
// if it is unknown, and a container's limit, which fails if there is none.
func halfOfLeast(total uint64, container memlimit.Provider) float64 {
	least := math.Inf(1)
	if total > 0 {
		least = float64(total)
	}
	if limit, err := container(); err == nil && limit > 0 {
		least = min(least, float64(limit))
	}
	return least / 2
}

// Bytes returns the limit, or its default.
func (l Limit) Bytes() float64 {
	if l > 0 {
		return float64(l)
	}
	return defaultBytes()
}

// Check returns an [*ExceededError] if the work needs more bytes than the limit.
func (l Limit) Check(bytes float64, work string) error {
	if limit := l.Bytes(); bytes > limit {
		return &ExceededError{work: work, needed: bytes, limit: limit}
	}
	return nil
}

// An ExceededError refuses work that needs more memory than its limit.
type ExceededError struct {
	work          string
	needed, limit float64
}

func (e *ExceededError) Error() string {
	return fmt.Sprintf("%s needs about %s of memory, and the limit is %s",
		e.work, Size(e.needed), Size(e.limit))
}

// Size writes a number of bytes for a message.
func Size(bytes float64) string { return humanize.IBytes(uint64(min(bytes, 1<<63))) }
