package numpy

import (
	"encoding/binary"
	"fmt"
	"iter"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/x448/float16"

	"github.com/mnistridge/mnistridge/internal/memory"
	"github.com/mnistridge/mnistridge/internal/parallel"
	"github.com/mnistridge/mnistridge/linalg"
)

// A converter turns runs of an array's rows into a type that the kernels read.
// Each result is valid until the next.
type converter struct {
	*array
	team    parallel.Team
	output  []byte
	scratch sync.Pool // of *[]byte, each the size of a tile
}

// keepsType reports whether the kernels read the array's type of element.
func (a *array) keepsType() bool {
	return a.class == classFloat || a.size == 1
}

// view returns rows [from, to) in their stored type if the kernels read it,
// else as bytes if they all fit, else as float64.
func (c *converter) view(from, to int) (linalg.View, error) {
	rows := to - from
	if c.keepsType() {
		switch data := c.arranged(from, to); c.size {
		case 1:
			// With no negative number, int8 has the bits of uint8, whose zeros the kernels skip.
			if c.class == classInt && hasNegative(data) {
				return linalg.NewView(cast[int8](data), rows, c.cols), nil
			}
			return linalg.NewView(data, rows, c.cols), nil
		case 2:
			return linalg.NewView(cast[float16.Float16](data), rows, c.cols), nil
		case 4:
			return linalg.NewView(cast[float32](data), rows, c.cols), nil
		default:
			return linalg.NewView(cast[float64](data), rows, c.cols), nil
		}
	}
	if data, ok := c.bytes(from, to); ok {
		return linalg.NewView(data, rows, c.cols), nil
	}
	values, err := c.floats(from, to)
	return values.View(), err
}

// hasNegative reports whether any of some signed bytes is below zero.
func hasNegative(data []byte) bool {
	const signBits = 0x8080808080808080
	for ; len(data) >= 8; data = data[8:] {
		if binary.NativeEndian.Uint64(data)&signBits != 0 {
			return true
		}
	}
	return slices.ContainsFunc(data, func(x byte) bool { return int8(x) < 0 })
}

// arranged is [array.native], in parallel.
func (c *converter) arranged(from, to int) []byte {
	if c.inPlace {
		return c.native(from, to, nil)
	}
	out := c.reserve((to - from) * c.rowSize())
	c.eachTile(from, to, func(start int, tile []byte) { copy(out[start*c.size:], tile) })
	return out
}

// bytes returns rows of integers as bytes, if they all fit.
func (c *converter) bytes(from, to int) ([]byte, bool) {
	out := c.reserve((to - from) * c.cols)
	// The first row usually tells, and spares the pass.
	if !c.narrow(out, c.native(from, from+1, memory.Aligned[uint8](c.rowSize()))) {
		return nil, false
	}
	var overflowed atomic.Bool
	c.eachTile(from, to, func(start int, tile []byte) {
		if !c.narrow(out[start:], tile) {
			overflowed.Store(true)
		}
	})
	return out, !overflowed.Load()
}

// floats returns rows of numbers as float64, exactly.
func (c *converter) floats(from, to int) (linalg.Dense, error) {
	out := cast[float64](c.reserve((to - from) * c.cols * sizeOf[float64]()))
	var mu sync.Mutex
	var rounded []int
	c.eachTile(from, to, func(start int, tile []byte) {
		if i := c.widen(out[start:], tile); i >= 0 {
			mu.Lock()
			defer mu.Unlock()
			rounded = append(rounded, start+i)
		}
	})
	if len(rounded) > 0 {
		row := from + slices.Min(rounded)/c.cols
		return linalg.Dense{}, fmt.Errorf("row %d has an integer that float64 cannot hold exactly; "+
			"subtract an offset, or round it with astype(float)", row+1)
	}
	return linalg.Dense{Rows: to - from, Cols: c.cols, Stride: c.cols, Data: out}, nil
}

func (c *converter) reserve(size int) []byte {
	if len(c.output) < size {
		c.output = memory.Aligned[uint8](size)
	}
	return c.output[:size]
}

// eachTile shares rows [from, to) among the team, in runs that fit a core's
// cache. It gives do each run in native form, and the count of cells before it.
func (c *converter) eachTile(from, to int, do func(start int, tile []byte)) {
	const tileSize = 256 << 10
	step := max(tileSize/c.rowSize(), 1)
	c.team.Run((to-from+step-1)/step, func(tiles iter.Seq[int]) {
		scratch, ok := c.scratch.Get().(*[]byte)
		if !ok {
			scratch = new(memory.Aligned[uint8](min(step, c.rows) * c.rowSize()))
		}
		defer c.scratch.Put(scratch)
		for tile := range tiles {
			first := from + tile*step
			do(tile*step*c.cols, c.native(first, min(first+step, to), *scratch))
		}
	})
}
