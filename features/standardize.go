package features

import (
	"context"
	"math"
	"slices"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/finite"
	"github.com/mnistridge/mnistridge/internal/rounding"
	"github.com/mnistridge/mnistridge/internal/stream"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/linalg/dd"
)

// Standard returns the scaling for inputs with the given means and variances. Stored is
// the relative error of their type, or zero for float64. An input that is constant, but
// for that error, is centred and not magnified.
func Standard(means []dd.Float, variances []float64, stored float64) Scaling {
	inputs := len(means)
	s := Scaling{Mean: make([]float64, inputs), MeanLow: make([]float64, inputs), Divisor: make([]float64, inputs)}
	for j, mean := range means {
		deviation := math.Sqrt(max(variances[j], 0))
		s.Mean[j] = mean.Hi
		if deviation > rounding.Level(stored, mean.Hi, deviation) {
			s.MeanLow[j] = mean.Lo
			s.Divisor[j] = deviation
		} else {
			s.Divisor[j] = constantDivisor(math.Abs(mean.Hi), deviation)
		}
	}
	return s
}

// constantDivisor returns the divisor of a constant input, which is usually 1.
func constantDivisor(size, deviation float64) float64 {
	const negligible = 1e-12
	switch {
	case size > 0 && size < minDivisor:
		return size // its squares underflowed, and [Map.Check] refuses this
	case deviation > negligible:
		return max(size, 1) // the rounding of a large constant must not pass for a feature
	}
	return 1
}

func standardization(ctx context.Context, e linalg.Engine, data datasets.Source) (Scaling, error) {
	means, variances, stored, err := meansAndVariances(ctx, e, data)
	return Standard(means, variances, stored), err
}

// meansAndVariances finds each input's weighted mean and variance, and the coarsest rounding of any block.
func meansAndVariances(
	ctx context.Context, e linalg.Engine, data datasets.Source,
) (means []dd.Float, variances []float64, stored float64, err error) {
	e.Cancel = ctx.Done()
	schema := data.Schema()
	m := newMoments(e, schema.Features)
	err = datasets.Each(ctx, data, func(block datasets.Block, firstRow int) error {
		stored = max(stored, rounding.Of(block.X))
		m.addBlock(e, block)
		if j := slices.IndexFunc(m.scatters, finite.Not); j >= 0 {
			return stream.Overflow(block, schema, firstRow, j)
		}
		return nil
	})
	means, variances = make([]dd.Float, schema.Features), make([]float64, schema.Features)
	if m.weight.Hi > 0 {
		for j := range means {
			means[j] = m.means.At(j)
			variances[j] = m.scatters[j] / m.weight.Hi
		}
	}
	return means, variances, stored, err
}
