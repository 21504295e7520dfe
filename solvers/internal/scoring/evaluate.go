package scoring

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/classname"
	"github.com/mnistridge/mnistridge/internal/indices"
	"github.com/mnistridge/mnistridge/internal/limits"
	"github.com/mnistridge/mnistridge/internal/memory"
	"github.com/mnistridge/mnistridge/internal/option"
	"github.com/mnistridge/mnistridge/internal/renumber"
	"github.com/mnistridge/mnistridge/internal/stream"
	"github.com/mnistridge/mnistridge/internal/workers"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/metrics"
)

const (
	// An evaluator takes a block in parts of about partScores scores, but of enough rows to share among threads.
	partScores  = 1 << 21
	minPartRows = 1 << 12

	// tallyWork estimates the operations in adding one prediction to a score.
	tallyWork = 200
)

// Evaluate returns each model's score on labelled rows, from one pass.
func Evaluate(ctx context.Context, models []*Model, data datasets.Source, withConfusion bool) ([]metrics.Score, error) {
	classes := models[0].Classes
	scores := make([]metrics.Score, len(models))
	pointers := make([]*metrics.Score, len(models))
	for i := range scores {
		pointers[i] = &scores[i]
		if withConfusion || classes == nil {
			scores[i] = metrics.Empty(len(classes), len(models[0].Schema.Targets))
		} else {
			scores[i].Counts = new(metrics.Counts)
		}
	}
	if err := AddScores(ctx, pointers, classes, models, data); err != nil {
		return nil, err
	}
	first := scores[0]
	if first.Total == 0 {
		return nil, fmt.Errorf("%s has no rows", data.Schema().Name)
	}
	if first.Counts != nil && first.Unknown == first.Total {
		err := fmt.Errorf("no label in %s is one of the model's classes, such as %q", data.Schema().Name, classes[0])
		return nil, option.Mends(err, option.Label)
	}
	return scores, nil
}

// AddScores adds each model's results on labelled rows to its score. Those number the classes by their
// place in classes, which must hold all of the models'.
func AddScores(
	ctx context.Context, scores []*metrics.Score, classes []string, models []*Model, data datasets.Source,
) error {
	if data == nil {
		return datasets.ErrNoData
	}
	v, err := NewEvaluator(models, data.Schema())
	if err != nil {
		return err
	}
	return datasets.Each(ctx, data, func(block datasets.Block, firstRow int) error {
		return v.Add(ctx, scores, classes, block, firstRow)
	})
}

// An Evaluator is [AddScores] for a caller that has the blocks.
type Evaluator struct {
	batch  *Batch
	schema datasets.Schema
	levels renumber.Plan // from the schema's numbers to the models'
	buffer renumber.Buffer

	// One of these has the predictions for the current rows.
	classes []int
	targets linalg.Dense
}

// NewEvaluator returns an evaluator for rows with the given schema.
func NewEvaluator(models []*Model, schema datasets.Schema) (*Evaluator, error) {
	first := models[0]
	for _, m := range models {
		if err := m.Schema.Match(schema); err != nil {
			return nil, err
		}
		if !m.Features.Nests(first.Features) || !slices.Equal(m.Classes, first.Classes) {
			return nil, errors.New("the models differ in their features or their classes")
		}
	}
	levels := renumber.New(schema.Kinds, first.Schema.Kinds, first.Schema.ExactText())
	return &Evaluator{batch: NewBatch(models), schema: schema, levels: levels}, nil
}

// Add adds the results of a block, which starts at the given row, to each score.
func (v *Evaluator) Add(
	ctx context.Context, scores []*metrics.Score, classes []string, block datasets.Block, firstRow int,
) error {
	if block.Labels == nil && block.Targets.Cols == 0 {
		return stream.NoLabels(v.schema)
	}
	first := v.batch.Models[0]
	e := first.Engine
	e.Cancel = ctx.Done()
	tally := v.tallier(scores, classes, block)
	rows := max(partScores/v.batch.Width(), minPartRows)
	if v.levels != nil { // they are copied
		rows = min(rows, limits.BatchRows(8*v.schema.Features))
	}
	for part := range block.Parts(rows) {
		finite := v.predict(e, part)
		if err := ctx.Err(); err != nil {
			return err
		}
		if !finite {
			return first.ExplainNonFinite(block.X, v.schema, firstRow)
		}
		team := workers.Of(e).Worth(tallyWork * float64(part.Len()*len(scores)))
		team.For(len(scores), func(n int) { tally(part, n) })
	}
	return nil
}

// tallier returns a function that adds model n's latest predictions, for a part of the block, to scores[n].
func (v *Evaluator) tallier(
	scores []*metrics.Score, classes []string, block datasets.Block,
) func(part datasets.Block, n int) {
	truths := classname.Match(block.Classes, classes, v.batch.Models[0].Schema.ExactText())
	predictions := indices.Of(v.batch.Models[0].Classes, classes)
	return func(part datasets.Block, n int) {
		for i := range v.targets.Rows {
			scores[n].AddTargets(part.Targets.Row(i), v.targets.Row(i)[v.batch.Starts[n]:])
		}
		if part.Labels != nil {
			scores[n].AddClasses(part.Labels, truths, v.classes[n*part.Len():], predictions)
		}
	}
}

// predict sets the predictions for some rows, and reports whether all their scores were finite.
func (v *Evaluator) predict(e linalg.Engine, part datasets.Block) bool {
	v.makeRoom(part)
	return v.batch.Score(e, v.levels.Apply(part.X, &v.buffer), v.targets, v.classes)
}

// makeRoom sizes the predictions for some rows.
func (v *Evaluator) makeRoom(part datasets.Block) {
	rows := part.Len()
	if part.Labels != nil {
		count := rows * len(v.batch.Models)
		if cap(v.classes) < count {
			v.classes = memory.Aligned[int](count)
		}
		v.classes = v.classes[:count]
		return
	}
	if v.targets.Rows != rows {
		v.targets = linalg.NewDense(rows, v.batch.Width())
	}
}
