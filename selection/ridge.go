package selection

import (
	"context"
	"errors"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/solvers"
)

// Ridge is [CrossValidation.Run] for ridge at each λ, mostly at little more than the cost of one fit;
// see [solvers.Ridge.LeaveOut]. Nil lambdas mean the [DefaultLambdas]. Each run has its λ.
func (c CrossValidation) Ridge(
	ctx context.Context, data datasets.Source, ridge solvers.Ridge, lambdas []float64,
) (runs []Run, err error) {
	if data == nil {
		return nil, datasets.ErrNoData
	}
	if lambdas == nil {
		lambdas, err = DefaultLambdas(ctx, ridge.Setup, data)
		if err != nil {
			return nil, err
		}
	}
	runs, err = c.ridge(ctx, data, ridge, lambdas)
	if err != nil {
		return nil, err
	}
	for i := range runs {
		runs[i].Lambda = lambdas[i]
	}
	return runs, nil
}

// ridge refits only if the solver has no quicker route.
func (c CrossValidation) ridge(
	ctx context.Context, data datasets.Source, ridge solvers.Ridge, lambdas []float64,
) ([]Run, error) {
	if c.Folds == LeaveOneOut {
		results, err := ridge.LeaveOut(ctx, data, nil, nil, lambdas)
		if !errors.Is(err, errors.ErrUnsupported) {
			return runsOf(results), err
		}
	}
	v, err := c.begin(ctx, ridge.Setup, data, len(lambdas))
	if err != nil {
		return nil, err
	}
	results, err := ridge.LeaveOut(ctx, v.data, v.fold, v.classes, lambdas)
	if !errors.Is(err, errors.ErrUnsupported) {
		return runsOf(results), err
	}
	return v.eachFold(ctx, ridge.Engine, func(train datasets.Source) ([]solvers.Fit, error) {
		return ridge.FitLambdas(ctx, train, lambdas)
	})
}

func runsOf(results []solvers.HeldOut) []Run {
	runs := make([]Run, len(results))
	for i, result := range results {
		runs[i].HeldOut = result
	}
	return runs
}
