package micro

import (
	"cmp"
	"slices"
	"sync"

	"github.com/klauspost/cpuid/v2"
)

// A Backend is one instruction set's kernels, with block sizes that suit this
// CPU's caches. It is immutable, and safe for concurrent use.
type Backend struct {
	name   string
	floats *floatKernels
	bytes  *byteKernels
	sizes  Sizes

	// Only a back end with paired tiles has these.
	paired *pairedKernels
	plain  *Backend
}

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

func newBackend(name string, floats *floatKernels, bytes *byteKernels) *Backend {
	l1 := cmp.Or(max(cpuid.CPU.Cache.L1D, 0), 32<<10)
	l2 := cmp.Or(max(cpuid.CPU.Cache.L2, 0), 512<<10)

	s := Sizes{
		Strip:        floats.width,
		TileCols:     floats.width * tileStrips,
		Depth:        384, // not taken from the CPU, since it decides how sums round
		ByteTileRows: bytes.tileRows,
		ByteTileCols: bytes.width * tileStrips,
	}
	s.BlockCols = min(max(l2/2/(8*s.Depth*s.TileCols), 2), 32) * s.TileCols
	s.ByteDepth = min(max(l1*2/3/(4*s.ByteTileCols), 64), 256) / 16 * 16 * bytes.group // in whole squares of lanes
	return &Backend{name: name, floats: floats, bytes: bytes, sizes: s}
}

var available = sync.OnceValue(func() []*Backend {
	return append(nativeBackends(), newBackend("portable", &portableFloats, &portableBytes))
})

// Available returns the back ends that this CPU can run, fastest first.
func Available() []*Backend { return slices.Clone(available()) }

// Best returns the fastest back end that this CPU can run.
func Best() *Backend { return available()[0] }

// Name returns the name of the instruction set.
func (b *Backend) Name() string { return b.name }

// Sizes returns the back end's tile shapes and cache blocks.
func (b *Backend) Sizes() Sizes { return b.sizes }

// SizesOf is [Backend.Sizes] for tiles that sum in float64 or in float32.
func (b *Backend) SizesOf(kind Kind) Sizes {
	s := b.sizes
	if kind == Float32 {
		s.Strip *= 2
		s.TileCols *= 2
		s.BlockCols *= 2
	}
	return s
}

// Strip returns the columns in a strip of float64 or of float32.
func (b *Backend) Strip(kind Kind) int { return b.floats.width << kind }

// roundUp returns the least multiple of unit, a power of two, that is at least n.
func roundUp(n, unit int) int { return (n + unit - 1) &^ (unit - 1) }
