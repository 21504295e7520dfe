package linalg

import (
	"context"
	"fmt"
	"sync/atomic"

	"github.com/mnistridge/mnistridge/internal/parallel"
)

var errCancelled = fmt.Errorf("linalg: the factorization is unfinished: %w", context.Canceled)

// A wavefront schedules the square blocks of a Cholesky factor. They are handed
// out row by row, so each needs only earlier ones. Nothing waits for a whole
// step: a block proceeds as its inputs finish.
type wavefront struct {
	n, side int
	blocks  int // along the diagonal
	done    []atomic.Bool
	failed  atomic.Int64 // one more than the pivot that failed
}

func newWavefront(n, side int) *wavefront {
	blocks := ceilDiv(n, side)
	return &wavefront{n: n, side: side, blocks: blocks, done: make([]atomic.Bool, blocks*(blocks+1)/2)}
}

// index numbers the blocks with i ≤ j, row by row.
func (w *wavefront) index(i, j int) int { return i*w.blocks - i*(i+1)/2 + j }

func (w *wavefront) block(i, j int) block {
	return block{i * w.side, min((i+1)*w.side, w.n), j * w.side, min((j+1)*w.side, w.n)}
}

func (w *wavefront) finished(i, j int) bool { return w.done[w.index(i, j)].Load() }

func (w *wavefront) await(i, j int) { parallel.Await(func() bool { return w.finished(i, j) }) }

// run calls factor on each block, until one has fewer good pivots than rows.
// Every block above and to the left of that one is finished. If the team is
// cancelled, nothing is known of the matrix, which may itself be unfinished.
func (w *wavefront) run(team parallel.Team, factor func(i, j int) (goodPivots int)) error {
	team.For(len(w.done), func(task int) {
		defer w.done[task].Store(true)
		if w.failed.Load() > 0 {
			return
		}
		i := 0
		for i+1 < w.blocks && w.index(i+1, i+1) <= task {
			i++
		}
		if good, b := factor(i, i+task-w.index(i, i)), w.block(i, i); good < b.rows() {
			// Every earlier diagonal block has finished, so the first failure wins.
			w.failed.CompareAndSwap(0, int64(b.i0+good+1))
		}
	})
	if team.Cancelled() {
		return errCancelled
	}
	if failed := int(w.failed.Load()); failed > 0 {
		return &PivotError{Index: failed - 1}
	}
	return nil
}
