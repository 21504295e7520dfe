package datasets

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"runtime"
	"sync"

	"github.com/mnistridge/mnistridge/internal/limits"
)

// FromSeq returns the rows of a sequence that can be read only once, such as one over a channel or a database's cursor.
// Each row has so many features, and is copied, so the sequence may reuse its slice. Labels are as for [FromRows].
//
// The source keeps the rows for as long as they fit in 64 MiB, or are no more than the features, and any method
// can use those. More than that pass through once, in bounded memory. That is enough to sum them, to score them,
// and as a rule for ridge. Whatever needs a second pass then fails with an error that says so; [Load] the rows for it.
//
// A sequence has no way to report an error. Check for one of your own after the rows have been used.
func FromSeq[L string | int | float64](features int, rows iter.Seq2[[]float64, L]) Source {
	err := checkFeatures(features)
	if rows == nil {
		err = ErrNoData
	}
	if err != nil {
		// With no features, a fit would complain of that and never read the error.
		return &Memory{schema: Schema{Name: unnamed, Features: max(features, 1)}, err: err}
	}
	const keptBytes = 64 << 20
	rowBytes := 8 * (features + 1)
	return &sequence[L]{
		schema:    fromCells[L](nil, nil, features).schema,
		rows:      rows,
		blockRows: limits.BatchRows(rowBytes),
		keptRows:  max(keptBytes/rowBytes, features),
	}
}

var errPanicked = errors.New("the sequence of rows panicked in an earlier reading")

// A sequence is a source over rows that can be read once. A fit may look at the first rows before it reads them
// all, so the first blocks are kept for later readings.
type sequence[L string | int | float64] struct {
	schema              Schema
	rows                iter.Seq2[[]float64, L]
	blockRows, keptRows int

	mu   sync.Mutex
	next func() ([]float64, L, bool) // nil before the first reading
	stop func()

	kept       []Block // every block so far, or else none
	blockCount int     // taken from the sequence so far
	rowCount   int
	pending    struct { // the rows of the next block, which outlast a cancelled reading
		cells  []float64
		labels []L
	}
	err error // what ended the sequence: a faulty row, or io.EOF
}

func (s *sequence[L]) Schema() Schema { return s.schema }

func (s *sequence[L]) Blocks(ctx context.Context) iter.Seq2[Block, error] {
	return func(yield func(Block, error) bool) {
		for n := 0; ; n++ {
			block, err := s.block(ctx, n)
			if errors.Is(err, io.EOF) || !yield(block, err) || err != nil {
				return
			}
		}
	}
}

// block returns the nth block, or io.EOF after the last.
func (s *sequence[L]) block(ctx context.Context, n int) (Block, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case ctx.Err() != nil:
		return Block{}, ctx.Err()
	case n < len(s.kept):
		return s.kept[n], nil
	case n < s.blockCount:
		return Block{}, fmt.Errorf("%s can be read only once, and this work needs a second pass over more than "+
			"the %d rows that are kept; load the rows into memory, or sum them", s.schema.Name, s.keptRows)
	}
	if err := s.fill(ctx); err != nil {
		return Block{}, err
	}
	return s.take()
}

// fill reads rows until a block's worth are pending, or the sequence ends. It returns an error if there is no block.
func (s *sequence[L]) fill(ctx context.Context) error {
	if s.next == nil {
		s.next, s.stop = iter.Pull2(s.rows)
		// No reading knows that it is the last, so a sequence that is left unfinished is stopped once it is garbage.
		runtime.AddCleanup(s, func(stop func()) { go stop() }, s.stop)
	}
	pending := &s.pending
	for s.err == nil && len(pending.labels) < s.blockRows {
		if err := ctx.Err(); err != nil {
			return err
		}
		s.err = errPanicked // and it stays so, if the sequence does
		row, label, ok := s.next()
		if !ok {
			s.err = io.EOF
			break
		}
		s.err = nil
		if err := checkRow(row, s.rowCount+len(pending.labels), s.schema.Features); err != nil {
			return s.fail(err)
		}
		pending.cells = append(pending.cells, row...)
		pending.labels = append(pending.labels, label)
	}
	if len(pending.labels) == 0 {
		return s.err
	}
	return nil
}

// take makes the pending rows the next block.
func (s *sequence[L]) take() (Block, error) {
	rows := fromCells(s.pending.cells, s.pending.labels, s.schema.Features)
	if rows.err != nil && s.schema.Targets != nil {
		rows.err = rows.rows.check(s.schema, s.rowCount) // to number the faulty target from the start of the sequence
	}
	if rows.err != nil {
		return Block{}, s.fail(rows.err)
	}
	if s.rowCount <= s.keptRows {
		s.kept = append(s.kept, rows.rows)
	} else {
		s.kept = nil
	}
	s.blockCount++
	s.rowCount += rows.rows.Len()
	s.pending.labels = nil
	s.pending.cells = nil
	if s.err == nil { // more rows follow
		s.pending.cells = make([]float64, 0, s.blockRows*s.schema.Features)
	}
	return rows.rows, nil
}

// fail ends the sequence with an error, which it returns.
func (s *sequence[L]) fail(err error) error {
	s.stop()
	s.err = err
	s.pending.cells, s.pending.labels = nil, nil
	return err
}
