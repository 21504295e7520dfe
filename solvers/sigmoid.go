package solvers

import (
	"cmp"
	"context"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/linalg"
)

// Sigmoid is discrimination by regression: a sigmoid ŷₖ = σ(wₖᵀx + w₀ₖ) for each
// class, fitted to its zeros and ones by gradient descent on ½ Σ (y − ŷ)².
//
// If Eta is zero the step is 0.01, or less where the rows are so many or so large
// that 0.01 would overshoot; the default Epsilon then shrinks with it.
// The rows are held in memory.
type Sigmoid struct {
	Setup
	Descent
}

// Fit implements [Method].
func (s Sigmoid) Fit(ctx context.Context, data datasets.Source) (*Model, error) {
	t, err := s.prepareClassifier(ctx, SigmoidName, data)
	if err = cmp.Or(s.check(), err); err != nil {
		return nil, err
	}
	o, err := newObjective(ctx, t, squaredSigmoidLoss)
	if err != nil {
		return nil, err
	}
	if s.Eta == 0 {
		// The curvature is near a sixteenth of the Gram matrix, whose trace bounds it.
		if s.Eta = min(0.01, 40/o.trace()); s.Epsilon == nil {
			s.Epsilon = new(DefaultEpsilon * s.Eta / 0.01) // or a short step would pass for convergence
		}
	}
	return s.descend(ctx, SigmoidName, o)
}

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
	copied := linalg.NewDense(64, len(o.origin))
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
