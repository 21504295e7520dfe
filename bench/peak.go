package bench

import (
	"bytes"
	"context"
	"time"

	"github.com/mnistridge/mnistridge/internal/memory"
	"github.com/mnistridge/mnistridge/internal/micro"
	"github.com/mnistridge/mnistridge/internal/parallel"
	"github.com/mnistridge/mnistridge/internal/workers"
	"github.com/mnistridge/mnistridge/linalg"
)

// A tileMaker prepares one call of a micro-kernel on data that fits the L1 cache.
type tileMaker func(*micro.Backend) (run func(), operations int)

// peak returns the operations a second that e's threads reach when each repeats a tile.
func peak(ctx context.Context, e linalg.Engine, tile tileMaker) (float64, error) {
	team := parallel.Team{Workers: e.Threads}
	const repeats = 2000
	runs, operations := make([]func(), team.Size()), 0
	for i := range runs {
		runs[i], operations = tile(workers.Kernels(e))
	}
	elapsed, err := median(ctx, 200*time.Millisecond, func() (time.Duration, error) {
		start := time.Now()
		team.For(len(runs), func(worker int) {
			for range repeats {
				runs[worker]()
			}
		})
		return time.Since(start), nil
	})
	return repeats * float64(len(runs)*operations) / elapsed.Seconds(), err
}

func floatTile(backend *micro.Backend) (run func(), operations int) {
	rows, cols := backend.Sizes().Strip, backend.Sizes().TileCols
	row := micro.Strided(memory.Aligned[float64](cols), 0, 1) // every row is the same one
	p := micro.Product{
		A: row, B: row, C: micro.Strided(memory.Aligned[float64](rows*cols), cols, 1),
		Rows: rows, Cols: cols, Depth: 2048, Alpha: 1, Band: micro.Everything(),
	}
	return func() { backend.Multiply(&p) }, 2 * rows * cols * p.Depth
}

func byteTile(backend *micro.Backend) (run func(), operations int) {
	depth, cols := backend.Sizes().ByteDepth, backend.Sizes().ByteTileCols
	ones := micro.MatrixOf(bytes.Repeat([]byte{1}, depth*cols), depth, cols, cols)
	panel, sums := backend.NewBytePanel(depth, cols), backend.NewByteSums(cols, cols)
	panel.Append(&ones)
	return func() { sums.Add(panel, panel, micro.Everything()) }, 2 * cols * cols * depth
}
