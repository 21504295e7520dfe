package datasets

import (
	"context"
	"iter"

	"github.com/mnistridge/mnistridge/linalg"
)

// Limits on any data set. Readers refuse more before they allocate for it.
const (
	MaxColumns = 1 << 20
	MaxClasses = 10_000
)

// A Source is a data set that can be read any number of times.
type Source interface {
	Schema() Schema
	// Blocks reads the rows from the first to the last, in the same blocks
	// each time. A block is valid until the next one is asked for. An error,
	// such as that of a cancelled context, ends the sequence.
	Blocks(ctx context.Context) iter.Seq2[Block, error]
}

// A Schema is what is known about a source before it is read.
type Schema struct {
	Name          string   // for messages: a path or a built-in name
	Features      int      // columns of each block's X
	Columns       []string // the features' names, or nil if they have none
	Label         string   // the class column's name, if it has one
	Targets       []string // the real-valued targets' names; nil unless blocks have Targets
	Rows          int      // zero if unknown
	Height, Width int      // zero unless each row is an image
}

// A Block is a run of consecutive rows. It has Labels or Targets, or neither
// if the rows are unlabelled.
type Block struct {
	// X is row-major and not transposed. Its kind may differ between blocks.
	X linalg.View
	// Row i is in class Classes[Labels[i]]. Classes holds distinct names from
	// [ClassName], in any order; it may differ between blocks, and may name
	// classes that have no row in this one.
	Labels  []int32
	Classes []string

	Targets linalg.Dense
	Weights []float64 // nil if every row has weight 1
	IDs     []string  // nil unless the reader was asked for them
}

// Len returns the number of rows.
func (b Block) Len() int {
	rows, _ := b.X.Dims()
	return rows
}

// Slice returns rows [from, to).
func (b Block) Slice(from, to int) Block {
	_, cols := b.X.Dims()
	b.X = b.X.Slice(from, to, 0, cols)
	if b.Targets.Cols > 0 {
		b.Targets = b.Targets.Slice(from, to, 0, b.Targets.Cols)
	}
	b.Labels = sliceOrNil(b.Labels, from, to)
	b.Weights = sliceOrNil(b.Weights, from, to)
	b.IDs = sliceOrNil(b.IDs, from, to)
	return b
}

func sliceOrNil[T any](s []T, from, to int) []T {
	if s == nil {
		return nil
	}
	return s[from:to]
}
