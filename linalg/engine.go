package linalg

import (
	"github.com/mnistridge/mnistridge/internal/micro"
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
	// An operation that can return an error does so.
	Cancel <-chan struct{}
}

// Kernels returns the back end in use.
func (e Engine) Kernels() *kernels.Backend {
	if e.Backend == nil {
		return kernels.Best()
	}
	return e.Backend
}

func (e Engine) micro() *micro.Backend { return (*micro.Backend)(e.Kernels()) }

func (e Engine) team() parallel.Team { return parallel.Team{Workers: e.Threads, Cancel: e.Cancel} }

// A Half names the triangle in which a symmetric or triangular matrix is stored.
// Operations neither use nor change the other one.
type Half bool

// The halves. Both include the diagonal.
const (
	Upper Half = false
	Lower Half = true
)

func (h Half) band() micro.Band {
	if h == Lower {
		return micro.LowerTriangle()
	}
	return micro.UpperTriangle()
}
