// Package kernels chooses among the engine's back ends: one set of micro-kernels for each
// instruction set. Programs get the fastest without it. To force another, put it in the
// Backend field of a linalg.Engine.
//
// With the purego build tag, only the portable back end is compiled.
package kernels

//go:generate go run -C ../internal/micro/_asm . ..

import (
	"fmt"
	"strings"

	"github.com/mnistridge/mnistridge/internal/micro"
)

// A Backend is one instruction set's kernels, with block sizes that suit this
// CPU's caches. It is immutable, and safe for concurrent use.
type Backend micro.Backend

// Sizes are a back end's tile shapes and cache blocks.
type Sizes struct {
	// A float64 tile is Strip rows by TileCols columns.
	Strip, TileCols int
	// A packed block of Depth rows by BlockCols columns stays in the L2 cache.
	Depth, BlockCols int
	// A byte tile is ByteTileRows by ByteTileCols. Its columns, packed
	// ByteDepth rows deep, stay in the L1 cache.
	ByteTileRows, ByteTileCols, ByteDepth int
}

// Available returns the back ends that this CPU can run, fastest first.
func Available() (backends []*Backend) {
	for _, b := range micro.Available() {
		backends = append(backends, (*Backend)(b))
	}
	return backends
}

// Best returns the fastest back end that this CPU can run.
func Best() *Backend { return (*Backend)(micro.Best()) }

// Lookup returns the available back end with the given name: "avx512paired", "avx512",
// "avxvnni", "avx2", "neon" or "portable".
//
// "avx512paired" adds paired tiles to "avx512", for large Gram matrices and Cholesky factors. They are
// faster on AMD CPUs alone. They are as accurate beside √(GᵢᵢGⱼⱼ), but do not keep exact zeros.
func Lookup(name string) (*Backend, error) {
	var names []string
	for _, b := range Available() {
		if b.Name() == name {
			return b, nil
		}
		names = append(names, b.Name())
	}
	return nil, fmt.Errorf("there is no kernel %q for this CPU; choose from %s", name, strings.Join(names, ", "))
}

// Name returns the name that [Lookup] takes.
func (b *Backend) Name() string { return (*micro.Backend)(b).Name() }

// Sizes returns the back end's tile shapes and cache blocks.
func (b *Backend) Sizes() Sizes { return Sizes((*micro.Backend)(b).Sizes()) }
