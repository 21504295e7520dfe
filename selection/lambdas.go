package selection

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/features"
	"github.com/mnistridge/mnistridge/solvers"
)

// DefaultLambdas returns twenty values of λ, descending by half decades, that
// follow the data's scale. They run from 30 times a typical diagonal element of
// the centred XᵀX, which shrinks every weight, to 10⁻⁸ of it.
func DefaultLambdas(ctx context.Context, setup solvers.Setup, data datasets.Source) ([]float64, error) {
	const (
		decades = 10
		// These keep every λ a normal float64, and within what the solvers accept.
		leastDiagonal     = 1e-300
		leastTop, mostTop = -250, 140
	)
	diagonal, err := typicalDiagonal(ctx, setup, data)
	if err != nil {
		return nil, err
	}
	magnitude := int(math.Round(math.Log10(max(diagonal, leastDiagonal))))
	top := min(max(magnitude+1, leastTop), mostTop)

	var lambdas []float64
	for exponent := top; exponent > top-decades; exponent-- {
		for _, digit := range []int{3, 1} {
			lambda, _ := strconv.ParseFloat(fmt.Sprintf("%de%d", digit, exponent), 64) // exactly as it would be typed
			lambdas = append(lambdas, lambda)
		}
	}
	return lambdas, nil
}

// typicalDiagonal estimates the median over the features of Σ w·(x − μ)², from the first rows.
func typicalDiagonal(ctx context.Context, setup solvers.Setup, data datasets.Source) (float64, error) {
	const sampleCells, leastRows, mostRows = 1 << 22, 16, 1000
	rows, err := datasets.Count(ctx, data)
	if err != nil {
		return 0, err
	}
	fixed, err := setup.Features.Fixed(data.Schema())
	if err != nil {
		return 0, err
	}
	sample, err := datasets.Head(ctx, data, min(max(sampleCells/fixed.Size(), leastRows), mostRows))
	if err != nil {
		return 0, err
	}
	variance, err := medianVariance(ctx, setup, sample)
	if err != nil {
		return 0, err
	}
	var meanWeight float64
	for i := range sample.Schema().Rows {
		meanWeight += sample.All().Weight(i) / float64(sample.Schema().Rows)
	}
	return float64(rows) * cmp.Or(meanWeight, 1) * variance, nil
}

// medianVariance returns that of the features, as the setup expands and scales them.
func medianVariance(ctx context.Context, setup solvers.Setup, sample datasets.Source) (float64, error) {
	m, err := setup.Features.Learn(ctx, setup.Engine, sample)
	if err != nil {
		return 0, err
	}
	spread, err := features.Spec{Standardize: true}.Learn(ctx, setup.Engine, m.Expanded(setup.Engine, sample))
	if err != nil {
		return 0, err
	}
	var variances []float64
	for j, deviation := range spread.Scaling.Divisor {
		_, divisor := m.Pending().At(j)
		scaled := deviation / divisor
		variances = append(variances, scaled*scaled)
	}
	slices.Sort(variances)
	return variances[len(variances)/2], nil
}
