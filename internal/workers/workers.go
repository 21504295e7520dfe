// Package workers gives this module's own loops the goroutines and the kernels of an engine.
package workers

import (
	"github.com/mnistridge/mnistridge/internal/micro"
	"github.com/mnistridge/mnistridge/internal/parallel"
	"github.com/mnistridge/mnistridge/kernels"
	"github.com/mnistridge/mnistridge/linalg"
)

// Of returns an engine's goroutines.
func Of(e linalg.Engine) parallel.Team { return parallel.Team{Workers: e.Threads, Cancel: e.Cancel} }

// Kernels returns an engine's micro-kernels.
func Kernels(e linalg.Engine) *micro.Backend { return (*micro.Backend)(e.Kernels()) }

// Plain returns the engine without paired tiles. Then a sum of zeros is zero, and each
// element's error is bounded by its own terms.
func Plain(e linalg.Engine) linalg.Engine {
	e.Backend = (*kernels.Backend)(Kernels(e).Plain())
	return e
}

// Alone returns the engine for one task of a loop: one thread, which the loop cancels between tasks.
func Alone(e linalg.Engine) linalg.Engine { return linalg.Engine{Backend: e.Backend, Threads: 1} }

// Share returns the engine for each of so many tasks that e's goroutines run at once.
func Share(e linalg.Engine, tasks int) linalg.Engine {
	e.Threads = max(Of(e).Size()/max(tasks, 1), 1)
	return e
}
