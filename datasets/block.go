package datasets

import (
	"iter"

	"github.com/mnistridge/mnistridge/internal/classname"
	"github.com/mnistridge/mnistridge/linalg"
)

// A Block is a run of consecutive rows. It has Labels or Targets, or neither
// if the rows are unlabelled.
type Block struct {
	// X is row-major and not transposed. Its kind may differ between blocks.
	X linalg.View
	// Row i is in class Classes[Labels[i]]. Classes holds distinct names, in any
	// order; it may differ between blocks, and may name classes that have no row in this one.
	Labels  []int32
	Classes []string

	Targets linalg.Dense
	Weights []float64 // nil if every row has weight 1
	IDs     []string  // nil unless the reader was asked for them
}

// ClassName returns the name that a label in a file gives its class. "1", "1.0" and "1.000e+00"
// are one class, named "1". Other text, such as "02134" or "3.10", is its own name.
func ClassName(label string) string { return classname.Of(label) }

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

// Weight returns the weight of row i.
func (b Block) Weight(i int) float64 {
	if b.Weights == nil {
		return 1
	}
	return b.Weights[i]
}

// Parts returns the block in runs of at most so many rows, and at least one.
func (b Block) Parts(rows int) iter.Seq[Block] {
	rows = min(max(rows, 1), b.Len())
	return func(yield func(Block) bool) {
		for from := 0; from < b.Len(); from += rows {
			if !yield(b.Slice(from, min(from+rows, b.Len()))) {
				return
			}
		}
	}
}
