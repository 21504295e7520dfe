package job

import (
	"cmp"
	"context"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/budget"
	"github.com/mnistridge/mnistridge/metrics"
	"github.com/mnistridge/mnistridge/solvers"
)

// This file scores a model, and records in it what show and the figures need.

// details returns what the score on some rows must keep. A plain report ranks only rows that are held out.
func (j *Job) details(out Outputs, rows datasets.Source, heldOut bool) (keep metrics.Keep) {
	if out.showsMatrices() {
		keep = metrics.KeepConfusion
	}
	if !heldOut && !out.JSON && out.File == "" && out.Plots == "" {
		return keep
	}
	const copies = 3 // of each row's margin, as they are sorted
	if budget.Dense(rows.Schema().Rows, copies) <= j.limit().Bytes() {
		keep |= metrics.KeepAUC
	}
	return keep | metrics.KeepTop5
}

func (j *Job) score(
	ctx context.Context, model *solvers.Model, data datasets.Source, out Outputs, heldOut bool,
) (*metrics.Score, error) {
	score, err := model.EvaluateWith(ctx, data, j.details(out, data, heldOut))
	if err != nil {
		return nil, err
	}
	if score.Counts != nil && score.Unknown > 0 {
		j.notef("%d rows of %s are in classes that the model was not trained on, and count as wrong",
			score.Unknown, data.Schema().Name)
	}
	return &score, nil
}

// record returns the model with its features' spreads and its scores, if it is to be saved or drawn.
func (j *Job) record(
	ctx context.Context, model *solvers.Model, data *loaded, out Outputs, scores map[string]*metrics.Score,
) *solvers.Model {
	if out.File == "" && out.Plots == "" {
		return model
	}
	// The model is worth saving even if these fail.
	if data.sums == nil {
		measured, _ := model.Measured(ctx, data.train)
		model = cmp.Or(measured, model)
	}
	summary := model.Summary()
	summary.Scores = map[string]map[string]float64{}
	for name, score := range scores {
		if score != nil {
			summary.Scores[name] = score.Measures()
		}
	}
	recorded, _ := model.WithSummary(summary)
	return cmp.Or(recorded, model)
}
