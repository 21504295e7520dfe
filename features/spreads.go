package features

import (
	"context"
	"math"
	"slices"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/renumber"
	"github.com/mnistridge/mnistridge/internal/stream"
	"github.com/mnistridge/mnistridge/linalg"
)

// Spreads returns the weighted mean and standard deviation of each feature of some rows, as [Map.Expand] gives them.
func (m Map) Spreads(ctx context.Context, e linalg.Engine, data datasets.Source) (means, spreads []float64, err error) {
	if !m.IsLinear() || m.Encoding.IsPlain() {
		return spreadsOf(ctx, e, m.Expanded(e, data))
	}
	// Zeros and ones need only be counted.
	data = m.Conform(data)
	means, spreads, err = spreadsOf(ctx, e, m.numbersOf(e, data))
	if err != nil {
		return nil, nil, err
	}
	numbers := m.Encoding.Numbers(m.Inputs)
	means, spreads = means[:numbers], spreads[:numbers]
	shares, err := m.Encoding.shares(ctx, data)
	for _, p := range shares {
		means, spreads = append(means, p), append(spreads, math.Sqrt(p*max(1-p, 0)))
	}
	return means, spreads, err
}

func spreadsOf(ctx context.Context, e linalg.Engine, data datasets.Source) (means, spreads []float64, err error) {
	exact, variances, _, err := meansAndVariances(ctx, e, data)
	for j, mean := range exact {
		means, spreads = append(means, mean.Hi), append(spreads, math.Sqrt(max(variances[j], 0)))
	}
	return means, spreads, err
}

// shares returns the share of the rows' weight that has each gap, and then each level.
func (c Encoding) shares(ctx context.Context, data datasets.Source) ([]float64, error) {
	inputs := data.Schema().Features
	shares := make([]float64, c.size(inputs)-c.Numbers(inputs))
	var total float64
	err := datasets.Each(ctx, data, func(block datasets.Block, _ int) error {
		total += weightOf(block).Hi
		stream.EachBatch(block.X, func(batch linalg.Dense, first int) {
			for i := range batch.Rows {
				c.addShares(shares, batch.Row(i), block.Weight(first+i))
			}
		})
		return nil
	})
	for j := range shares {
		shares[j] /= max(total, math.SmallestNonzeroFloat64)
	}
	return shares, err
}

func (c Encoding) addShares(shares, row []float64, weight float64) {
	for n, j := range c.Gaps {
		if math.IsNaN(row[j]) {
			shares[n] += weight
		}
	}
	shares = shares[len(c.Gaps):]
	for _, category := range c.Categories {
		cell := row[category.Input]
		if math.IsNaN(cell) {
			cell = float64(slices.Index(category.Levels, ""))
		}
		if level, ok := renumber.Level(cell, len(category.Levels)); ok {
			shares[level] += weight
		}
		shares = shares[len(category.Levels):]
	}
}
