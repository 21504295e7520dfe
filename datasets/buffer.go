package datasets

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/mnistridge/mnistridge/internal/classname"
	"github.com/mnistridge/mnistridge/internal/indices"
	"github.com/mnistridge/mnistridge/internal/limits"
	"github.com/mnistridge/mnistridge/linalg"
)

// A Buffer is reusable room for rows that are picked from blocks. Its zero value is empty.
type Buffer struct {
	// Engine, if not nil, shares the copying among its threads.
	Engine *linalg.Engine

	x       linalg.RowBuffer
	rest    Block
	classes classname.Index
}

// resetRest empties all but the features, and keeps their memory.
func (b *Buffer) resetRest() {
	b.rest = Block{
		Labels: b.rest.Labels[:0], Weights: b.rest.Weights[:0], IDs: b.rest.IDs[:0],
		Targets: linalg.Dense{Data: b.rest.Targets.Data[:0]},
	}
}

// add adds the listed rows of a block.
func (b *Buffer) add(from Block, rows []int) error {
	if err := b.addRest(from, rows, b.block().Len()); err != nil {
		return err
	}
	b.x.Append(from.X, rows)
	return nil
}

// addRest adds all but the features of the listed rows, after so many others.
func (b *Buffer) addRest(from Block, rows []int, before int) error {
	to := &b.rest
	count := from.Len()
	for _, i := range rows {
		if i < 0 || i >= count {
			return fmt.Errorf("cannot pick row %d of %d, counted from zero", i, count)
		}
	}
	ids := slices.Repeat([]int32{-1}, len(from.Classes)) // the buffer's number for each class, once it is met
	for _, i := range rows {
		if from.Labels != nil {
			label := from.Labels[i]
			if ids[label] < 0 {
				var err error
				if ids[label], err = b.classes.Add(from.Classes[label]); err != nil {
					return err
				}
			}
			to.Labels = append(to.Labels, ids[label])
		}
		if from.Targets.Cols > 0 {
			to.Targets.Data = append(to.Targets.Data, from.Targets.Row(i)...)
		}
		if from.IDs != nil {
			to.IDs = append(to.IDs, from.IDs[i])
		}
	}
	if from.Weights != nil || to.Weights != nil {
		// Earlier rows that had no weights get weight 1.
		to.Weights = append(to.Weights, slices.Repeat([]float64{1}, before-len(to.Weights))...)
		for _, i := range rows {
			to.Weights = append(to.Weights, from.Weight(i))
		}
	}
	if cols := from.Targets.Cols; cols > 0 {
		to.Targets = linalg.Dense{Rows: before + len(rows), Cols: cols, Stride: cols, Data: to.Targets.Data}
	}
	return nil
}

// block returns the rows. It is valid until the buffer changes.
func (b *Buffer) block() Block {
	block := b.rest
	block.X = b.x.View()
	block.Classes = b.classes.Names()
	return block
}

// Load returns a source's rows in memory. If there are more than limit it
// returns nil, as soon as that is clear.
func Load(ctx context.Context, source Source, limit int) (*Memory, error) {
	if source == nil {
		return nil, ErrNoData
	}
	if source.Schema().Rows > limit {
		return nil, nil
	}
	if m, ok := source.(*Memory); ok {
		return m, m.orMissing().err
	}
	var buffer Buffer
	buffer.x.Expect(source.Schema().Rows)
	err := Each(ctx, source, func(block Block, firstRow int) error {
		if firstRow+block.Len() > limit {
			return errEnough
		}
		return buffer.add(block, indices.Sequence(block.Len()))
	})
	if errors.Is(err, errEnough) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return buffer.memory(source.Schema()), nil
}

// Head returns a copy of a source's first rows, up to limit.
func Head(ctx context.Context, source Source, limit int) (*Memory, error) {
	if source == nil {
		return nil, ErrNoData
	}
	if limit < 0 {
		return nil, fmt.Errorf("cannot take the first %d rows of %s", limit, source.Schema().Name)
	}
	var buffer Buffer
	buffer.x.Expect(min(limit, source.Schema().Rows))
	err := Each(ctx, source, func(block Block, firstRow int) error {
		err := buffer.add(block, indices.Sequence(min(block.Len(), limit-firstRow)))
		if err == nil && firstRow+block.Len() >= limit {
			return errEnough
		}
		return err
	})
	if err != nil && !errors.Is(err, errEnough) {
		return nil, err
	}
	return buffer.memory(source.Schema()), nil
}

// Pick returns a copy of the listed rows, in that order. If one does not exist,
// reading the copy gives an error.
func (m *Memory) Pick(rows []int) *Memory {
	var buffer Buffer
	m = m.orMissing()
	if m.err != nil {
		return m
	}
	if err := buffer.add(m.rows, rows); err != nil {
		return &Memory{schema: m.schema, err: err}
	}
	return buffer.memory(m.schema)
}

// memory returns the rows as a source. With none, it still has the schema's columns.
func (b *Buffer) memory(schema Schema) *Memory {
	block := b.block()
	if block.Len() == 0 {
		block = Block{
			X:       linalg.NewView[uint8](nil, 0, schema.Features),
			Targets: linalg.NewDense(0, len(schema.Targets)),
		}
	}
	return InMemory(schema, block)
}

// idleRows keeps the room for features between calls of [Buffer.Batches], since new memory is cleared on one thread.
var idleRows = sync.Pool{New: func() any { return new(linalg.RowBuffer) }}

// Batches copies the listed rows of a block into the buffer, a batch at a time,
// and calls visit with each. A batch is valid until visit returns nil.
func (b *Buffer) Batches(block Block, rows []int, visit func(Block) error) error {
	e := linalg.Engine{Threads: 1}
	if b.Engine != nil {
		e.Threads = b.Engine.Threads // with no Cancel, which would leave rows uncopied
	}
	x := idleRows.Get().(*linalg.RowBuffer)
	_, features := block.X.Dims()
	for batch := range slices.Chunk(rows, limits.BatchRows(features*block.X.ElementSize())) {
		b.resetRest()
		if err := b.addRest(block, batch, 0); err != nil {
			return err
		}
		x.Reset()
		x.AppendWith(e, block.X, batch)
		picked := b.block()
		picked.X = x.View()
		if err := visit(picked); err != nil {
			return err // a reader that stops early may still hold the batch
		}
	}
	idleRows.Put(x)
	return nil
}

// errEnough ends a reading early.
var errEnough = errors.New("no more rows are needed")
