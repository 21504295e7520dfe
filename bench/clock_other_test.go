//go:build !linux

package bench

import "time"

var started = time.Now()

// threadTime stands in for the CPU time of this thread, so the machine should be idle.
func threadTime() time.Duration { return time.Since(started) }
