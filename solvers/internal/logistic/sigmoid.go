package logistic

import (
	"context"

	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/solvers/internal/scoring"
	"github.com/mnistridge/mnistridge/solvers/internal/training"
)

// Sigmoid descends on ½ Σ w·(y − ŷ)², with a sigmoid ŷ for each class.
func (d Descent) Sigmoid(ctx context.Context, t *training.Run) (*Result, error) {
	return withObjective(ctx, t, squaredSigmoidLoss, func(o *objective) (*Result, error) { return d.sigmoid(ctx, o) })
}

func (d Descent) sigmoid(ctx context.Context, o *objective) (*Result, error) {
	if d.Eta == 0 {
		// The curvature is near a sixteenth of the Gram matrix, whose trace bounds it.
		const usualEta, etaTimesTrace = 0.01, 40
		d.Eta = min(usualEta, etaTimesTrace/o.trace())
		if d.Epsilon == nil {
			d.Epsilon = new(DefaultEpsilon * d.Eta / usualEta) // or a short step would pass for convergence
		}
	}
	return d.descend(ctx, scoring.Linear, o)
}

// squaredSigmoidLoss is the [loss] ½·w·(ŷ − y)², whose derivative is w·(ŷ − y)·ŷ(1 − ŷ).
func squaredSigmoidLoss(b batch) (sum float64) {
	for k, intercept := range b.intercept {
		row := b.scores.Row(k)
		for i, score := range row {
			row[i] = -score - intercept
		}
		b.backend.Exp(row)
		for i, odds := range row {
			predicted := 1 / (1 + odds)
			miss := predicted
			if k == b.classes[i] {
				miss--
			}
			sum += b.weights[i] * miss * miss / 2
			row[i] = b.weights[i] * miss * predicted * (1 - predicted)
		}
	}
	return sum
}

// trace returns the weighted sum of squares of the scaled features and a constant.
func (o *objective) trace() (sum float64) {
	const chunk = 64 // rows that are copied at a time
	copied := linalg.NewDense(chunk, len(o.origin))
	for part := range o.rows.Parts(copied.Rows) {
		copied.Slice(0, part.Len(), 0, copied.Cols).CopyFrom(part.X.Shifted(o.origin))
		for i := range part.Len() {
			squares := 1.0
			for j, x := range copied.Row(i) {
				squares += (x / o.divisors[j]) * (x / o.divisors[j])
			}
			sum += part.Weight(i) * squares
		}
	}
	return sum
}
