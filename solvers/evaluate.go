package solvers

import (
	"context"
	"errors"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/metrics"
	"github.com/mnistridge/mnistridge/solvers/internal/scoring"
)

// Evaluate scores the model on labelled rows, with the details of [metrics.KeepUsual].
func (m *Model) Evaluate(ctx context.Context, data datasets.Source) (metrics.Score, error) {
	return m.EvaluateWith(ctx, data, metrics.KeepUsual)
}

// EvaluateWith is [Model.Evaluate] with other details. With none it is quickest, and its memory does not grow with
// the rows.
func (m *Model) EvaluateWith(ctx context.Context, data datasets.Source, keep metrics.Keep) (metrics.Score, error) {
	return only(scoring.Evaluate(ctx, []*scoring.Model{m.core}, data, keep))
}

func only(scores []metrics.Score, err error) (metrics.Score, error) {
	if err != nil {
		return metrics.Score{}, err
	}
	return scores[0], nil
}

// EvaluateInto is [Model.Evaluate] that adds to a score, as when pooling folds. The score numbers
// the classes by their place in classes, which must hold all of the model's.
func (m *Model) EvaluateInto(ctx context.Context, score *metrics.Score, classes []string, data datasets.Source) error {
	if score == nil || len(score.Names()) != len(classes) || (classes == nil) != (m.core.Classes == nil) {
		return errors.New("the score does not have the given classes, or is not of the model's kind")
	}
	return scoring.AddScores(ctx, []*metrics.Score{score}, classes, []*scoring.Model{m.core}, data)
}

// EvaluateAll is [Model.EvaluateWith] for several models, in one pass over the rows.
// They must have the same inputs and outputs and, if they expand their inputs,
// the same feature map but for its order.
func EvaluateAll(
	ctx context.Context, models []*Model, data datasets.Source, keep metrics.Keep,
) ([]metrics.Score, error) {
	if len(models) == 0 {
		return nil, nil
	}
	cores := make([]*scoring.Model, len(models))
	for i, m := range models {
		if m == nil {
			return nil, errors.New("there is no model to score")
		}
		cores[i] = m.core
	}
	return scoring.Evaluate(ctx, cores, data, keep)
}
