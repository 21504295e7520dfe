package scoring

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/indices"
	"github.com/mnistridge/mnistridge/internal/option"
	"github.com/mnistridge/mnistridge/internal/stream"
	"github.com/mnistridge/mnistridge/internal/workers"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/metrics"
)

// Evaluate returns each model's score on labelled rows, from one pass.
func Evaluate(ctx context.Context, models []*Model, data datasets.Source, withConfusion bool) ([]metrics.Score, error) {
	classes := models[0].Classes
	scores, targets := make([]metrics.Score, len(models)), make([]*metrics.Score, len(models))
	for i := range scores {
		targets[i] = &scores[i]
		if withConfusion || classes == nil {
			scores[i] = metrics.Empty(len(classes), len(models[0].Schema.Targets))
		} else {
			scores[i].Counts = new(metrics.Counts)
		}
	}
	err := AddScores(ctx, targets, classes, models, data)
	switch first := scores[0]; {
	case err != nil:
		return nil, err
	case first.Total == 0:
		return nil, fmt.Errorf("%s has no rows", data.Schema().Name)
	case first.Counts != nil && first.Unknown == first.Total:
		err := fmt.Errorf("no label in %s is one of the model's classes, such as %q",
			data.Schema().Name, classes[0])
		return nil, option.Mends(err, option.Label)
	}
	return scores, nil
}

// AddScores adds each model's results on labelled rows to its score. Those number the classes by their
// place in classes, which must hold all of the models'.
func AddScores(ctx context.Context, scores []*metrics.Score, classes []string, models []*Model, data datasets.Source) error {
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
	bank    *Batch
	schema  datasets.Schema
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
	return &Evaluator{bank: NewBatch(models), schema: schema}, nil
}

// Add adds the results of a block, which starts at the given row, to each score.
func (v *Evaluator) Add(ctx context.Context, scores []*metrics.Score, classes []string, block datasets.Block, firstRow int) error {
	first := v.bank.Models[0]
	if block.Labels == nil && block.Targets.Cols == 0 {
		return stream.NoLabels(v.schema)
	}
	e := first.Engine
	e.Cancel = ctx.Done()
	truths, predictions := indices.Of(block.Classes, classes), indices.Of(first.Classes, classes)
	for part := range block.Parts(max(1<<21/v.bank.Width(), 1<<12)) {
		rows := part.Len()
		if block.Labels != nil {
			v.classes = slices.Grow(v.classes[:0], rows*len(scores))[:rows*len(scores)]
		} else if v.targets.Rows != rows {
			v.targets = linalg.NewDense(rows, v.bank.Width())
		}
		if ok := v.bank.Score(e, part.X, v.targets, v.classes); ctx.Err() != nil {
			return ctx.Err()
		} else if !ok {
			return first.ExplainNonFinite(block.X, v.schema, firstRow)
		}
		workers.Of(e).Worth(200*float64(rows*len(scores))).For(len(scores), func(n int) {
			score := scores[n]
			for i := range v.targets.Rows {
				score.AddTargets(part.Targets.Row(i), v.targets.Row(i)[v.bank.Starts[n]:])
			}
			if part.Labels != nil {
				score.AddClasses(part.Labels, truths, v.classes[n*rows:], predictions)
			}
		})
	}
	return nil
}
