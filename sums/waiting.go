package sums

import (
	"slices"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/linalg"
)

// waiting holds an [Accumulator]'s rows until they make a block.
type waiting[T uint8 | float64] struct {
	inputs  []T
	labels  []int32 // one for each row, even if the rows have targets
	targets []float64
}

// newWaiting returns room for as many rows as a shift is taken from, unless they are very wide.
func newWaiting[T uint8 | float64](schema datasets.Schema) waiting[T] {
	const mostNumbers = 1 << 23
	rows := min(shiftRows, mostNumbers/(schema.Features+len(schema.Targets)))
	return waiting[T]{
		inputs:  make([]T, 0, rows*schema.Features),
		labels:  make([]int32, 0, rows),
		targets: make([]float64, 0, rows*len(schema.Targets)),
	}
}

func (w *waiting[T]) append(row []float64, class int32, targets []float64) {
	start := len(w.inputs)
	w.inputs = w.inputs[:start+len(row)]
	dst := w.inputs[start:][:len(row)]
	for j, x := range row {
		dst[j] = T(x)
	}
	w.labels = append(w.labels, class)
	w.targets = append(w.targets, targets...)
}

func (w *waiting[T]) flushIfFull(b *builder, classes []string) error {
	if len(w.labels) < cap(w.labels) {
		return nil
	}
	return w.flush(b, classes)
}

// flush moves the rows into a builder.
func (w *waiting[T]) flush(b *builder, classes []string) error {
	rows := len(w.labels)
	if rows == 0 {
		return nil
	}
	block := datasets.Block{X: linalg.NewView(w.inputs, rows, b.schema.Features)}
	if count := len(b.schema.Targets); count > 0 {
		block.Targets = linalg.Dense{Rows: rows, Cols: count, Stride: count, Data: w.targets}
	} else {
		block.Labels = w.labels
		block.Classes = classes
	}
	*w = waiting[T]{inputs: w.inputs[:0], labels: w.labels[:0], targets: w.targets[:0]}
	return b.add(block, 0)
}

// clone returns a copy that is fit only to be flushed.
func (w *waiting[T]) clone() waiting[T] {
	return waiting[T]{inputs: slices.Clone(w.inputs), labels: slices.Clone(w.labels), targets: slices.Clone(w.targets)}
}
