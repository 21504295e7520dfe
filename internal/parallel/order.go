package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

// Turns puts one step of each task in order, so that sums round the same way on
// any number of threads. Its zero value starts at turn 0.
type Turns struct{ taken atomic.Int64 }

// Take calls step once every earlier turn has been taken.
func (t *Turns) Take(turn int, step func()) {
	Await(func() bool { return int(t.taken.Load()) == turn })
	if s := simulated.Load(); s != nil {
		s.enter()
		step()
		s.leave(func() { t.taken.Add(1) })
		return
	}
	step()
	t.taken.Add(1)
}

// A Flag tells other tasks that a result is ready. Its zero value is not set.
type Flag struct{ set atomic.Bool }

// Set sets the flag.
func (f *Flag) Set() {
	if s := simulated.Load(); s != nil {
		s.publish(func() { f.set.Store(true) })
		return
	}
	f.set.Store(true)
}

// IsSet reports whether the flag is set.
func (f *Flag) IsSet() bool { return f.set.Load() }

// Await returns once the flag is set. A task that has already started must set it.
func (f *Flag) Await() { Await(f.IsSet) }

// A Mutex is a [sync.Mutex] whose waits a [Model] counts.
type Mutex struct {
	mutex sync.Mutex
	held  bool // in a model
}

// Lock waits until the mutex is free, and takes it.
func (m *Mutex) Lock() {
	if s := simulated.Load(); s != nil {
		s.await(func() bool { return !m.held })
		m.held = true
		s.enter()
		return
	}
	m.mutex.Lock()
}

// Unlock frees the mutex.
func (m *Mutex) Unlock() {
	if s := simulated.Load(); s != nil {
		s.leave(func() { m.held = false })
		return
	}
	m.mutex.Unlock()
}

// OnceValues is [sync.OnceValues] for a function that tasks share, and that starts a team of its own.
func OnceValues[A, B any](compute func() (A, B)) func() (A, B) {
	var (
		mutex Mutex
		done  bool
		a     A
		b     B
	)
	return func() (A, B) {
		mutex.Lock()
		defer mutex.Unlock()
		if !done {
			a, b = compute()
			done = true
		}
		return a, b
	}
}

// Await returns once ready reports true. It is meant for short waits on a task
// that another worker has already started.
func Await(ready func() bool) {
	if s := simulated.Load(); s != nil {
		s.await(ready)
		return
	}
	for !spin(ready) {
		time.Sleep(50 * time.Microsecond)
	}
}

// spin polls ready for about as long as it would take to sleep and wake again.
func spin(ready func() bool) bool {
	for range 400 {
		for range 256 {
			if ready() {
				return true
			}
		}
		runtime.Gosched()
	}
	return false
}
