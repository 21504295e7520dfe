// Package stream makes one source of rows from another, a block at a time, and looks into blocks.
package stream

import (
	"context"
	"errors"
	"iter"
	"math"

	"github.com/mnistridge/mnistridge/datasets"
)

// A Step turns a block, which starts at the given row of its source, into any
// number of others. It hands each to emit, and stops when that returns an error.
type Step func(block datasets.Block, firstRow int, emit func(datasets.Block) error) error

// Derive returns a source whose blocks are made from another's. Each reading
// calls begin once, so that a step can have buffers of its own.
func Derive(source datasets.Source, schema datasets.Schema, begin func() Step) datasets.Source {
	return &derived{schema, source, begin}
}

type derived struct {
	schema datasets.Schema
	source datasets.Source
	begin  func() Step
}

// errStopped ends a reading whose reader wants no more blocks.
var errStopped = errors.New("no more rows are needed")

func (d *derived) Schema() datasets.Schema { return d.schema }

func (d *derived) Blocks(ctx context.Context) iter.Seq2[datasets.Block, error] {
	return func(yield func(datasets.Block, error) bool) {
		step := d.begin()
		stopped := false
		emit := func(block datasets.Block) error {
			if err := ctx.Err(); err != nil {
				return err
			}
			if block.Len() == 0 || yield(block, nil) {
				return nil
			}
			stopped = true
			return errStopped
		}
		err := datasets.Each(ctx, d.source, func(block datasets.Block, firstRow int) error {
			return step(block, firstRow, emit)
		})
		if err != nil && !stopped {
			yield(datasets.Block{}, err)
		}
	}
}

// A faulty source gives its error when it is read.
type faulty struct {
	schema datasets.Schema
	err    error
}

func (f faulty) Schema() datasets.Schema { return f.schema }

func (f faulty) Blocks(context.Context) iter.Seq2[datasets.Block, error] {
	return func(yield func(datasets.Block, error) bool) { yield(datasets.Block{}, f.err) }
}

// RootWeights returns √w for each row of a weighted block. Σ w·xxᵀ is the plain Gram matrix of the rows √w·x.
func RootWeights(block datasets.Block) []float64 {
	roots := make([]float64, len(block.Weights))
	for i, weight := range block.Weights {
		roots[i] = math.Sqrt(weight)
	}
	return roots
}
