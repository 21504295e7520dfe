package job

import (
	"context"
	"fmt"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/plots"
)

// addPredictions shows a regression's predictions and residuals, for each of its first few targets.
func (f figures) addPredictions(ctx context.Context, r results) error {
	const mostTargets = 6
	targets := r.model.Schema().Targets
	shown := make([]plots.Predictions, min(len(targets), mostTargets))
	err := eachScored(ctx, r.model, r.rows, func(block datasets.Block, predicted linalg.Dense) error {
		for i := range predicted.Rows {
			for k := range shown {
				shown[k].Add(block.Targets.At(i, k), predicted.At(i, k))
			}
		}
		return nil
	})
	for k, figure := range shown {
		suffix := ""
		if len(targets) > 1 {
			suffix = fmt.Sprint("_", k+1)
		}
		figure.Target = targets[k]
		figure.Title = r.title("R² %.4g", r.score.Targets[k].R2())
		f["predicted"+suffix] = figure

		figure.Residuals = true
		figure.Title = r.title("RMSE %.5g", r.score.Targets[k].RMSE())
		f["residuals"+suffix] = figure
	}
	return err
}
