// Package parallel hands numbered tasks to goroutines. It is the only place
// where compute goroutines start.
package parallel

import (
	"iter"
	"runtime"
	"sync"
	"sync/atomic"
)

// A Team describes the goroutines that share one job.
type Team struct {
	// Workers is the most goroutines to use, the caller's included.
	// Zero or less means GOMAXPROCS.
	Workers int
	// Once Cancel is closed no new task starts. Started tasks finish.
	Cancel <-chan struct{}
}

// Size returns the most goroutines that the team uses.
func (t Team) Size() int {
	if t.Workers > 0 {
		return t.Workers
	}
	if s := simulated.Load(); s != nil {
		return s.Cores
	}
	return runtime.GOMAXPROCS(0)
}

// WorkPerThread is the least number of multiply-adds that repays waking a
// goroutine: some 50 µs of them.
const WorkPerThread = 3 << 20

// Worth returns as much of the team as is worth using for so many multiply-adds.
func (t Team) Worth(work float64) Team {
	if work < 2*WorkPerThread {
		t.Workers = 1
	} else {
		t.Workers = int(min(float64(t.Size()), work/WorkPerThread))
	}
	return t
}

// Cancelled reports whether Cancel is closed.
func (t Team) Cancelled() bool {
	select {
	case <-t.Cancel:
		return true
	default:
		return false
	}
}

// For calls do once for each task in [0, n).
func (t Team) For(n int, do func(task int)) {
	t.Run(n, func(tasks iter.Seq[int]) {
		for task := range tasks {
			do(task)
		}
	})
}

// Batches calls do once for each run [from, to) of size items, of n in all.
func (t Team) Batches(n, size int, do func(from, to int)) {
	t.For((n+size-1)/size, func(task int) { do(task*size, min((task+1)*size, n)) })
}

// Spread is [Team.For] for tasks that wait for no other. Each worker starts on a
// share of its own, so a repeated job finds its data in the same cores' caches.
func (t Team) Spread(n int, do func(task int)) {
	workers, claimed := min(t.Size(), n), make([]atomic.Bool, n)
	t.For(workers, func(worker int) {
		for k := range n {
			task := (worker*n/workers + k) % n
			if claimed[task].Load() || t.Cancelled() {
				continue
			}
			if s := simulated.Load(); s != nil {
				s.betweenTasks()
			}
			if !claimed[task].Swap(true) {
				do(task)
			}
		}
	})
}

// Run calls worker on some or all of the team's goroutines, and returns when those
// have returned. Between them the workers receive each task in [0, n) once. Tasks
// start in order, so one may [Await] the result of an earlier one.
func (t Team) Run(n int, worker func(tasks iter.Seq[int])) {
	var next atomic.Int64
	tasks := func(yield func(int) bool) {
		for !t.Cancelled() {
			task := int(next.Add(1)) - 1
			if task >= n || !yield(task) {
				return
			}
		}
	}
	helpers := min(t.Size(), n) - 1
	if helpers <= 0 {
		worker(tasks)
		return
	}
	if s := simulated.Load(); s != nil {
		s.run(helpers, tasks, worker)
		return
	}

	// Helpers share this lock while they work. One that wakes after the caller
	// has taken it is not waited for.
	var open sync.RWMutex
	for range helpers {
		go func() {
			inTime := open.TryRLock()
			if inTime {
				worker(tasks)
			}
			latest := jobs.Load() // before the caller is free to start another
			if inTime {
				open.RUnlock()
			}
			linger(latest)
		}()
	}
	// The newest goroutine sits in a slot that idle threads steal from only
	// after a sleep. This one takes the slot, and frees the last helper.
	go func() {}()
	jobs.Add(1)

	worker(tasks)
	if !spin(open.TryLock) {
		open.Lock()
	}
}

// jobs counts the jobs that have asked for helpers.
var jobs atomic.Int64

// linger keeps a helper's thread awake for a moment, until the next job wants it.
// Jobs often come in runs, and waking a thread can take longer than a small one.
func linger(latest int64) { spin(func() bool { return jobs.Load() != latest }) }
