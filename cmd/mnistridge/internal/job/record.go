package job

import (
	"cmp"
	"context"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/budget"
	"github.com/mnistridge/mnistridge/internal/phrase"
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
	return keep | j.ranks(rows.Schema().Rows, 1)
}

// ranks returns the ranks that there is memory to keep, for so many rows and models.
func (j *Job) ranks(rows, models int) metrics.Keep {
	if budget.Margins(rows, models) > j.limit().Bytes() {
		return metrics.KeepTop5
	}
	return metrics.KeepTop5 | metrics.KeepAUC
}

func (j *Job) score(
	ctx context.Context, model *solvers.Model, data datasets.Source, out Outputs, heldOut bool,
) (*metrics.Score, error) {
	score, err := model.EvaluateWith(ctx, data, j.details(out, data, heldOut))
	if err != nil {
		return nil, err
	}
	if score.Counts != nil && score.Unknown > 0 {
		j.notef("%s has %s in classes that the model was not trained on, and they count as wrong",
			data.Schema().Name, phrase.Plural(score.Unknown, "row"))
	}
	return &score, nil
}

// record returns the model with its features' spreads and its scores, if it is to be saved or drawn.
func (j *Job) record(
	ctx context.Context, model *solvers.Model, data *loaded, out Outputs, scores map[string]*metrics.Score,
	folds string,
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
	summary.Folds = folds
	summary.Scores = map[string]map[string]float64{}
	for name, score := range scores {
		if score != nil {
			summary.Scores[name] = score.Measures()
		}
	}
	recorded, _ := model.WithSummary(summary)
	return cmp.Or(recorded, model)
}
