// Package workers gives this module's own loops the goroutines of an engine.
package workers

import (
	"github.com/mnistridge/mnistridge/internal/parallel"
	"github.com/mnistridge/mnistridge/linalg"
)

// Of returns an engine's goroutines.
func Of(e linalg.Engine) parallel.Team { return parallel.Team{Workers: e.Threads, Cancel: e.Cancel} }
