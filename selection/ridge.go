package selection

import (
	"context"
	"errors"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/budget"
	"github.com/mnistridge/mnistridge/internal/limits"
	"github.com/mnistridge/mnistridge/internal/workers"
	"github.com/mnistridge/mnistridge/linalg"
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
	if c.Folds == LeaveOneOut && c.Groups == nil && !c.Ordered {
		results, err := ridge.LeaveOut(ctx, data, solvers.Folds{Keep: c.keep()}, lambdas)
		if !errors.Is(err, errors.ErrUnsupported) {
			return runsOf(results), err
		}
	}
	v, err := c.begin(ctx, ridge.Setup, data, len(lambdas))
	if err != nil {
		return nil, err
	}
	results, err := ridge.LeaveOut(ctx, v.data, solvers.Folds(v.Plan), lambdas)
	if !errors.Is(err, errors.ErrUnsupported) {
		return runsOf(results), v.explainOneClass(err)
	}
	refitShare := func(share linalg.Engine, train datasets.Source) ([]solvers.Fit, error) {
		one := ridge
		one.Engine = share
		return one.FitLambdas(ctx, train, lambdas)
	}
	return v.eachFold(ctx, ridge.Engine, v.roomForRefits(ridge), refitShare)
}

// roomForRefits returns how many folds ridge can refit at once, within the memory limit.
func (v *validation) roomForRefits(ridge solvers.Ridge) int {
	schema := v.data.Schema()
	m, err := ridge.Features.Fixed(schema)
	_, inMemory := v.data.(*datasets.Memory) // another source may allow only one reading at a time
	if err != nil || !inMemory || ridge.Features.Conv > 0 {
		return 1
	}
	rows, columns := len(v.Of), m.Size()+1
	leastRows, _ := v.Sizes()
	order := columns
	var dualRows float64
	if ridge.Form == solvers.Dual || ridge.Form != solvers.Primal && leastRows <= columns {
		order = rows
		dualRows = budget.Dense(rows, schema.Features) + 2*budget.Dense(rows, columns)
	}
	// Each thread may solve a system of its own. Each fold has its sums, its models and a batch of rows.
	solving := float64(workers.Of(ridge.Engine).Size()) * budget.PreciseSystem(order)
	outputs := len(v.runs) * (len(v.Classes) + len(schema.Targets))
	batchRows := min(rows, limits.BatchRows(8*schema.Features))
	models := budget.Primal(columns, outputs) - budget.System(columns)
	each := budget.PreciseSystem(order) + models + dualRows + budget.Dense(batchRows, schema.Features)
	room := (budget.Limit(ridge.MaxMemory).Bytes() - solving) / each
	return int(min(max(room, 1), float64(v.folds)))
}

func runsOf(results []solvers.HeldOut) []Run {
	runs := make([]Run, len(results))
	for i, result := range results {
		runs[i].HeldOut = result
	}
	return runs
}
