package solvers

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/indices"
	"github.com/mnistridge/mnistridge/internal/stream"
	"github.com/mnistridge/mnistridge/internal/workers"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/metrics"
)

var errNoModel = errors.New("there is no model to score")

// Evaluate scores the model on labelled rows.
func (m *Model) Evaluate(ctx context.Context, data datasets.Source) (metrics.Score, error) {
	scores, err := EvaluateAll(ctx, []*Model{m}, data)
	if err != nil {
		return metrics.Score{}, err
	}
	return scores[0], nil
}

// EvaluateTotals is [Model.Evaluate] with no confusion matrix, which for K classes takes 8K² bytes.
func (m *Model) EvaluateTotals(ctx context.Context, data datasets.Source) (metrics.Score, error) {
	if m.p.Classes == nil {
		return m.Evaluate(ctx, data)
	}
	scores, err := evaluate(ctx, []*Model{m}, data, func() metrics.Score {
		return metrics.Score{Counts: new(metrics.Counts)}
	})
	if err != nil {
		return metrics.Score{}, err
	}
	return scores[0], nil
}

// EvaluateAll is [Model.Evaluate] for several models, in one pass over the rows.
// They must have the same inputs and outputs and, if they expand their inputs,
// the same feature map but for its order.
func EvaluateAll(ctx context.Context, models []*Model, data datasets.Source) ([]metrics.Score, error) {
	if slices.Contains(models, nil) {
		return nil, errNoModel
	}
	if len(models) == 0 {
		return nil, nil
	}
	return evaluate(ctx, models, data, func() metrics.Score {
		return metrics.Empty(len(models[0].p.Classes), len(models[0].p.Schema.Targets))
	})
}

// evaluate adds each model's results to a score of its own, which starts as empty returns it.
func evaluate(
	ctx context.Context, models []*Model, data datasets.Source, empty func() metrics.Score,
) ([]metrics.Score, error) {
	scores, targets := make([]metrics.Score, len(models)), make([]*metrics.Score, len(models))
	for i := range scores {
		scores[i], targets[i] = empty(), &scores[i]
	}
	err := AddScores(ctx, targets, models[0].p.Classes, models, data)
	switch first := scores[0]; {
	case err != nil:
		return nil, err
	case first.Total == 0:
		return nil, fmt.Errorf("%s has no rows", data.Schema().Name)
	case first.Counts != nil && first.Unknown == first.Total:
		return nil, fmt.Errorf("no label in %s is one of the model's classes, such as %q; check which column is the --label",
			data.Schema().Name, models[0].p.Classes[0])
	}
	return scores, nil
}

// AddScores is [EvaluateAll] that adds to scores. They number the classes by their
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
	bank    *bank
	schema  datasets.Schema
	classes []int
	targets linalg.Dense
}

// NewEvaluator returns an evaluator for rows with the given schema.
func NewEvaluator(models []*Model, schema datasets.Schema) (*Evaluator, error) {
	if len(models) == 0 || slices.Contains(models, nil) {
		return nil, errNoModel
	}
	first := &models[0].p
	for _, m := range models {
		if err := m.p.Schema.Match(schema); err != nil {
			return nil, err
		}
		if !m.p.Features.Nests(first.Features) || !slices.Equal(m.p.Classes, first.Classes) {
			return nil, errors.New("the models differ in their features or their classes")
		}
	}
	return &Evaluator{bank: newBank(models), schema: schema}, nil
}

// Add adds the results of a block, which starts at the given row, to each score.
func (v *Evaluator) Add(ctx context.Context, scores []*metrics.Score, classes []string, block datasets.Block, firstRow int) error {
	first := v.bank.models[0]
	if block.Labels == nil && block.Targets.Cols == 0 {
		return stream.NoLabels(v.schema)
	}
	e := first.engine
	e.Cancel = ctx.Done()
	truths, predictions := indices.Of(block.Classes, classes), indices.Of(first.p.Classes, classes)
	for part := range block.Parts(max(1<<21/v.bank.width(), 1<<12)) {
		rows := part.Len()
		if block.Labels != nil {
			v.classes = slices.Grow(v.classes[:0], rows*len(scores))[:rows*len(scores)]
		} else if v.targets.Rows != rows {
			v.targets = linalg.NewDense(rows, v.bank.width())
		}
		if ok := v.bank.score(e, part.X, v.targets, v.classes); ctx.Err() != nil {
			return ctx.Err()
		} else if !ok {
			return first.explainNonFinite(block.X, v.schema, firstRow)
		}
		workers.Of(e).Worth(200*float64(rows*len(scores))).For(len(scores), func(n int) {
			score := scores[n]
			for i := range v.targets.Rows {
				score.AddTargets(part.Targets.Row(i), v.targets.Row(i)[v.bank.starts[n]:])
			}
			if part.Labels != nil {
				score.AddClasses(part.Labels, truths, v.classes[n*rows:], predictions)
			}
		})
	}
	return nil
}
