package scoring

import (
	"cmp"
	"context"
	"iter"
	"slices"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/limits"
	"github.com/mnistridge/mnistridge/internal/parallel"
	"github.com/mnistridge/mnistridge/internal/stream"
	"github.com/mnistridge/mnistridge/internal/workers"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/metrics"
)

// Groups scores groups of rows, such as folds, each by models of its own.
type Groups struct {
	Engine     linalg.Engine
	Evaluators []*Evaluator // of each group; nil if it is not scored
	// Scores has one for each group and model. Those of model n in different groups may share memory.
	Scores  [][]*metrics.Score
	Classes []string // as the scores number them
}

// A groupChunk is few enough of one group's rows for the cache.
type groupChunk struct {
	group int
	rows  []int
}

// Add scores the listed rows of a block for each group. A worker copies a chunk of rows and scores
// it at once. Each score takes the chunks in order, so that it rounds the same way on any threads.
func (g Groups) Add(ctx context.Context, block datasets.Block, rows map[int][]int) error {
	last := g.Evaluators[len(g.Evaluators)-1]
	if block.Labels == nil && block.Targets.Cols == 0 {
		return stream.NoLabels(last.schema)
	}
	_, features := block.X.Dims()
	oneBatch := limits.BatchRows(features * block.X.ElementSize())
	var chunks []groupChunk
	for group, v := range g.Evaluators {
		if v == nil {
			continue
		}
		for run := range slices.Chunk(rows[group], min(v.batch.chunkRows(), oneBatch)) {
			chunks = append(chunks, groupChunk{group, run})
		}
	}
	withScores := g.Scores[len(g.Scores)-1][0].WantsScores() // read before any worker writes to that score
	turns := make([]parallel.Turns, len(last.batch.Models))
	failures := make([]error, len(chunks))
	g.Engine.Cancel = ctx.Done()
	workers.Of(g.Engine).Run(len(chunks), func(tasks iter.Seq[int]) {
		var buffer datasets.Buffer
		var own Evaluator
		for task := range tasks {
			group := chunks[task].group
			shared := g.Evaluators[group]
			own.batch, own.schema, own.levels = shared.batch, shared.schema, shared.levels
			var tally func(n int)
			failures[task] = buffer.Batches(block, chunks[task].rows, func(part datasets.Block) (err error) {
				tally, err = g.predict(&own, part, g.Scores[group], withScores)
				return err
			})
			for n := range turns {
				turns[n].Take(task, func() {
					if tally != nil {
						tally(n)
					}
				})
			}
		}
	})
	return cmp.Or(ctx.Err(), cmp.Or(failures...))
}

// predict scores some rows on one thread, and returns a function that adds model n's results to its score.
func (g Groups) predict(
	v *Evaluator, part datasets.Block, scores []*metrics.Score, withScores bool,
) (tally func(n int), err error) {
	first := v.batch.Models[0]
	if !v.predict(workers.Alone(first.Engine), part, withScores) {
		return nil, first.ExplainNonFinite(part.X, v.schema, 0)
	}
	tallyPart := v.tallier(scores, g.Classes, part)
	return func(n int) { tallyPart(part, n) }, nil
}
