// Package stage runs the stages of a feature map. Package features defines each stage, and solvers
// and sums learn what they need of a map from its [List], so they know no stage by name.
package stage

import (
	"sync"

	"github.com/mnistridge/mnistridge/internal/ddmat"
	"github.com/mnistridge/mnistridge/internal/memory"
	"github.com/mnistridge/mnistridge/internal/micro"
	"github.com/mnistridge/mnistridge/linalg"
)

// A Stage is one step from a row's inputs to its features. Its own inputs are the outputs of the stage before.
type Stage interface {
	// Size returns the number of outputs, given that of the inputs.
	Size(inputs int) int
	// Names returns the outputs' names, given the inputs'.
	Names(inputs []string) []string
	// Traits describes the outputs.
	Traits() Traits
	// Expand returns the outputs of some rows. It may keep them in the buffer.
	Expand(e linalg.Engine, in Rows, buffer *Buffer) Rows
}

// Products is a stage whose outputs are monomials in its inputs, in order of degree. They are rounded
// in float64, so it can also form them in double-double. It must be the last stage.
type Products interface {
	Stage
	// Degree returns the highest degree of any output.
	Degree() int
	// ExpandDD sets dst to the outputs, in double-double.
	ExpandDD(e linalg.Engine, dst ddmat.Matrix, in Rows)
	// ExpandTransposed returns the outputs of a few rows, stored as their transpose in scratch.
	// That must be as long as [ddmat.Size] says for a float64 matrix with a row for each output.
	ExpandTransposed(backend *micro.Backend, in Rows, scratch []float64) linalg.View
}

// Traits are what a stage's users must know of it. The zero value claims nothing.
type Traits struct {
	Lazy           bool // it forms no outputs, and only sets the rows' Scaling
	KeepsInputs    bool // its first outputs are its inputs, at most scaled
	Bytes          bool // its outputs are bytes, whatever its inputs are
	Costly         bool // its outputs are worth holding in place of its inputs
	HidesNonFinite bool // an input that is not finite may leave every output finite
	Unlearned      bool // it still lacks what it must learn from rows
}

// Rows pass from one stage to the next. They stand for X with a scaling applied, which is left to
// whatever next reads X, since that can do it on the way.
type Rows struct {
	X       linalg.View
	Scaling Scaling
}

// A Buffer is memory that one map's stages use again. Its zero value is ready.
type Buffer struct {
	// Spare holds whatever else a stage's goroutines can use again.
	Spare sync.Pool

	floats []float64
	bytes  []uint8
	next   *Buffer // for the next stage that forms outputs
}

// Floats returns room for n numbers, whose contents are arbitrary.
func (b *Buffer) Floats(n int) []float64 {
	if len(b.floats) < n {
		b.floats = memory.Aligned[float64](n)
	}
	return b.floats[:n]
}

// Bytes returns room for n bytes, whose contents are arbitrary.
func (b *Buffer) Bytes(n int) []uint8 {
	if cap(b.bytes) < n {
		b.bytes = memory.Aligned[uint8](n)
	}
	return b.bytes[:n]
}

// An Archive is a file that is being written or being read. Each method takes a pointer, whose value it
// saves or else sets, so a stage says only once what it stores. Zero values and empty arrays are absent
// from the file. An archive keeps its own errors.
type Archive interface {
	// Setting stores a small value as JSON, in the metadata.
	Setting(key string, pointer any)
	// Vector stores an array of the given length.
	Vector(name string, values *[]float64, length int)
	// Names stores an array of so many strings.
	Names(name string, values *[]string, length int)
	// Squares stores a stack of up to so many square matrices of small integers.
	Squares(name string, values *[]int8, most, side int)
}
