package selection

import (
	"cmp"
	"context"
	"errors"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/metrics"
	"github.com/mnistridge/mnistridge/solvers"
)

// Temperature returns the T for which the softmax of a classifier's held-out scores, over T, has the least log loss.
// It is for [solvers.Model.Calibrated]. Rows count by their weights. The setup gives only the engine and the memory.
//
// If every held-out row is right, the loss falls for ever as T does. The closest call then counts once more, as
// a mistake, so that no probability claims more than so many rows can show.
func (c CrossValidation) Temperature(
	ctx context.Context, setup solvers.Setup, data datasets.Source, method solvers.Method,
) (float64, error) {
	if data != nil && data.Schema().Targets != nil {
		return 0, errors.New("a regression has no probabilities to calibrate")
	}
	score, err := c.HeldOutScores(ctx, setup, data, method)
	if err != nil {
		return 0, err
	}
	loss := newLogLoss(setup.Engine, score)
	if len(loss.weights) == 0 {
		return 0, errors.New("no held-out row is in a class that its fold's model has")
	}
	return loss.scale / loss.minimize(), ctx.Err()
}

// HeldOutScores returns one classifier's pooled score with [metrics.KeepScores], and with no confusion matrix.
func (c CrossValidation) HeldOutScores(
	ctx context.Context, setup solvers.Setup, data datasets.Source, method solvers.Method,
) (score metrics.Score, err error) {
	c.Keep, c.noConfusion = metrics.KeepScores, true
	var runs []Run
	// A convolution's default λ depends on each fold's rows.
	if ridge, ok := method.(solvers.Ridge); ok && (ridge.Lambda != nil || ridge.Features.Conv == 0) {
		ridge.MaxMemory = cmp.Or(ridge.MaxMemory, setup.MaxMemory)
		lambda := *cmp.Or(ridge.Lambda, new(float64(solvers.DefaultRidgeLambda)))
		runs, err = c.Ridge(ctx, data, ridge, []float64{lambda})
	} else {
		runs, err = c.Run(ctx, setup, data, []solvers.Method{method})
	}
	if err != nil {
		return score, err
	}
	return runs[0].Score, runs[0].Err
}
