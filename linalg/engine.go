package linalg

import (
	"github.com/mnistridge/mnistridge/internal/parallel"
	"github.com/mnistridge/mnistridge/kernels"
)

// An Engine says where operations run. Its zero value is the fastest choice.
type Engine struct {
	// Backend is the kernels to use. Nil means [kernels.Best].
	Backend *kernels.Backend
	// Threads is the most goroutines to use. Zero means GOMAXPROCS.
	Threads int
	// Once Cancel is closed, operations return early with arbitrary results.
	// Set it to a context's Done channel, and check the context's Err afterwards.
	Cancel <-chan struct{}
}

// Kernels returns the back end in use.
func (e Engine) Kernels() *kernels.Backend {
	if e.Backend == nil {
		return kernels.Best()
	}
	return e.Backend
}

// Team returns the engine's goroutines, for this module's own loops.
func (e Engine) Team() parallel.Team { return parallel.Team{Workers: e.Threads, Cancel: e.Cancel} }

// Share returns the engine for each of so many tasks that its team runs at once.
func (e Engine) Share(tasks int) Engine {
	e.Threads = max(e.Team().Size()/max(tasks, 1), 1)
	return e
}

// Cancelled reports whether Cancel is closed.
func (e Engine) Cancelled() bool { return e.Team().Cancelled() }

// workPerThread is the least number of multiply-adds that repays waking a
// goroutine: some 50 µs of them.
const workPerThread = 3 << 20

// TeamFor returns the goroutines that are worth using for so many multiply-adds.
func (e Engine) TeamFor(work float64) parallel.Team {
	team := parallel.Team{Workers: 1, Cancel: e.Cancel}
	if work >= 2*workPerThread {
		team.Workers = int(min(float64(e.Team().Size()), work/workPerThread))
	}
	return team
}

// A Half names the triangle in which a symmetric or triangular matrix is stored.
// Operations neither use nor change the other one.
type Half bool

// The halves. Both include the diagonal.
const (
	Upper Half = false
	Lower Half = true
)

func (h Half) band() kernels.Band {
	if h == Lower {
		return kernels.LowerTriangle()
	}
	return kernels.UpperTriangle()
}
