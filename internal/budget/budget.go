// Package budget holds work to a limit on memory.
package budget

import (
	"fmt"
	"math"

	"github.com/dustin/go-humanize"
	machine "github.com/pbnjay/memory"
)

// A Limit is the most bytes that some work may need. Zero means half of the
// machine's memory.
type Limit int64

// Bytes returns the limit, or its default.
func (l Limit) Bytes() float64 {
	if l > 0 {
		return float64(l)
	}
	if total := machine.TotalMemory(); total > 0 {
		return float64(total / 2)
	}
	return math.Inf(1)
}

// Check returns an error that names the work, if it needs more bytes than the limit.
func (l Limit) Check(bytes float64, work string) error {
	if limit := l.Bytes(); bytes > limit {
		return fmt.Errorf("%s needs about %s of memory, and the limit is %s; ask for less, or raise --max-memory",
			work, humanize.IBytes(uint64(min(bytes, 1<<63))), humanize.IBytes(uint64(limit)))
	}
	return nil
}
