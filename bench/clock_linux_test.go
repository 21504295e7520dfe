package bench

import (
	"time"

	"golang.org/x/sys/unix"
)

// threadTime returns the CPU time of this thread, which leaves out that of other programs.
func threadTime() time.Duration {
	var t unix.Timespec
	if err := unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &t); err != nil {
		panic(err)
	}
	return time.Duration(t.Nano())
}
