package selection

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/features"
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
		if lambdas, err = DefaultLambdas(ctx, ridge.Setup, data); err != nil {
			return nil, err
		}
	}
	if runs, err = c.ridge(ctx, data, ridge, lambdas); err != nil {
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

// DefaultLambdas returns twenty values of λ, descending by half decades, that
// follow the data's scale. They run from 30 times a typical diagonal element of
// the centred XᵀX, which shrinks every weight, to 10⁻⁸ of it.
func DefaultLambdas(ctx context.Context, setup solvers.Setup, data datasets.Source) ([]float64, error) {
	rows, err := datasets.Count(ctx, data)
	if err != nil {
		return nil, err
	}
	fixed, err := setup.Features.Fixed(data.Schema())
	if err != nil {
		return nil, err
	}
	sample, err := datasets.Head(ctx, data, min(max(1<<22/fixed.Size(), 16), 1000))
	if err != nil {
		return nil, err
	}
	m, err := setup.Features.Learn(ctx, setup.Engine, sample)
	if err != nil {
		return nil, err
	}
	spread, err := features.Spec{Standardize: true}.Learn(ctx, setup.Engine, m.Expanded(setup.Engine, sample))
	if err != nil {
		return nil, err
	}
	variances := []float64{}
	for j, deviation := range spread.Scaling.Divisor {
		_, divisor := m.Pending().At(j)
		variances = append(variances, (deviation/divisor)*(deviation/divisor))
	}
	slices.Sort(variances)
	weight := 0.0
	for i := range sample.Schema().Rows {
		weight += sample.All().Weight(i) / float64(sample.Schema().Rows)
	}
	diagonal := float64(rows) * cmp.Or(weight, 1) * variances[len(variances)/2]
	top := min(max(int(math.Round(math.Log10(max(diagonal, 1e-300))))+1, -250), 140)

	var lambdas []float64
	for exponent := top; exponent > top-10; exponent-- {
		for _, digit := range []int{3, 1} {
			lambda, _ := strconv.ParseFloat(fmt.Sprintf("%de%d", digit, exponent), 64) // exactly as it would be typed
			lambdas = append(lambdas, lambda)
		}
	}
	return lambdas, nil
}
