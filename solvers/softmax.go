package solvers

import (
	"cmp"
	"context"
	"errors"
	"math"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/linalg"
)

// DefaultSoftmaxLambda is the penalty of a [Softmax] that names none. It is
// scikit-learn's C = 1.
const DefaultSoftmaxLambda = 0.5

// Softmax is multinomial logistic regression. It minimizes Σ −log p + λ‖W‖², with
// a free intercept, by L-BFGS. If Eta is set, it runs plain gradient descent with
// no penalty instead. The rows are held in memory.
type Softmax struct {
	Setup
	Descent
	// Lambda is 1/(2C) for scikit-learn's C. Nil means [DefaultSoftmaxLambda].
	Lambda *float64
}

// Fit implements [Method].
func (s Softmax) Fit(ctx context.Context, data datasets.Source) (*Model, error) {
	lambda := *cmp.Or(s.Lambda, new(DefaultSoftmaxLambda))
	if s.Eta > 0 && s.Lambda != nil {
		return nil, errors.New("gradient descent has no penalty; give --eta or --lambda, not both")
	}
	t, err := s.prepareClassifier(ctx, SoftmaxName, data)
	if err = cmp.Or(s.check(), checkLambda(lambda), err); err != nil {
		return nil, err
	}
	o, err := newObjective(ctx, t, crossEntropy)
	if err != nil {
		return nil, err
	}
	if s.Eta > 0 {
		return s.descend(ctx, SoftmaxName, o)
	}
	var at linalg.Dense
	var summary Summary
	solved := false
	if space := newRowSpace(o, lambda); space != nil {
		if at, summary, err = s.minimize(ctx, space.objective, lambda); err == nil {
			at, solved = space.lift(at)
		}
	}
	if !solved {
		at, summary, err = s.minimize(ctx, o, lambda)
	}
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return nil, err
	}
	return o.model(SoftmaxName, at, summary)
}

func crossEntropy(b batch) (sum float64) {
	own, tops, totals, x := b.spare[0], b.spare[1], b.spare[2], b.scores
	for i, class := range b.classes {
		own[i] = x.Data[class*x.Stride+i] + b.intercept[class]
	}
	b.backend.ExpColumns(x.Data, b.intercept, tops, totals, x.Cols, x.Stride)
	for i, weight := range b.weights {
		sum += weight * (tops[i] - own[i] + math.Log(totals[i]))
		totals[i] = weight / totals[i]
	}
	b.backend.ScaleColumns(x.Data, x.Data, totals, x.Rows, x.Cols, x.Stride)
	for i, class := range b.classes {
		x.Data[class*x.Stride+i] -= b.weights[i]
	}
	return sum
}
