package tiling

import (
	"context"
	"fmt"
	"sync/atomic"

	"github.com/mnistridge/mnistridge/internal/parallel"
)

var errCancelled = fmt.Errorf("linalg: the factorization is unfinished: %w", context.Canceled)

// A Wavefront schedules the square blocks of a Cholesky factor. They are handed
// out row by row, so each needs only earlier ones. Nothing waits for a whole
// step: a block proceeds as its inputs finish.
type Wavefront struct {
	n, side int
	blocks  int // along the diagonal
	done    []parallel.Flag
	failed  atomic.Int64 // one more than the pivot that failed
}

// NewWavefront cuts the upper half of an n × n matrix into blocks of the given side.
func NewWavefront(n, side int) *Wavefront {
	blocks := CeilDiv(n, side)
	return &Wavefront{n: n, side: side, blocks: blocks, done: make([]parallel.Flag, blocks*(blocks+1)/2)}
}

// Len returns the number of blocks.
func (w *Wavefront) Len() int { return len(w.done) }

// Index numbers the blocks with i ≤ j, row by row.
func (w *Wavefront) Index(i, j int) int { return i*w.blocks - i*(i+1)/2 + j }

// Block returns the rows and columns of block (i, j).
func (w *Wavefront) Block(i, j int) Block {
	return Block{i * w.side, min((i+1)*w.side, w.n), j * w.side, min((j+1)*w.side, w.n)}
}

// Finished reports whether block (i, j) is factored.
func (w *Wavefront) Finished(i, j int) bool { return w.done[w.Index(i, j)].IsSet() }

// Await waits until block (i, j) is factored.
func (w *Wavefront) Await(i, j int) { w.done[w.Index(i, j)].Await() }

// Run calls factor on each block, until one has fewer good pivots than rows. Every
// block above and to the left of that one is finished. It returns the number of pivots
// before the first bad one, which is n if all are good. The error means that the team
// is cancelled: then nothing is known of the matrix, which may itself be unfinished.
func (w *Wavefront) Run(team parallel.Team, factor func(i, j int) (goodPivots int)) (goodPivots int, err error) {
	// With b blocks along the diagonal there are b³/6 products of blocks, and a chain of about b that cannot
	// overlap. Some more workers than that ratio help in the first, long rows. Any others would only wait.
	team.Workers = min(team.Size(), max(w.blocks, w.blocks*w.blocks/4))
	team.For(len(w.done), func(task int) {
		defer w.done[task].Set()
		if w.failed.Load() > 0 {
			return
		}
		i := 0
		for i+1 < w.blocks && w.Index(i+1, i+1) <= task {
			i++
		}
		j := i + task - w.Index(i, i)
		good := factor(i, j)
		if b := w.Block(i, i); good < b.Rows() {
			// Every earlier diagonal block has finished, so the first failure wins.
			w.failed.CompareAndSwap(0, int64(b.I0+good+1))
		}
	})
	if team.Cancelled() {
		return 0, errCancelled
	}
	if failed := int(w.failed.Load()); failed > 0 {
		return failed - 1, nil
	}
	return w.n, nil
}
