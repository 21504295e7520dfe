package solvers

import (
	"cmp"
	"context"
	"errors"
	"math"

	"github.com/mnistridge/mnistridge/datasets"
)

// DefaultSoftmaxLambda is the penalty of a [Softmax] that names none. It is
// scikit-learn's C = 1.
const DefaultSoftmaxLambda = 0.5

// Softmax is multinomial logistic regression. It minimizes Σ −log p + λ‖W‖², with a free
// intercept, by Newton's method or L-BFGS, until a bound shows that it is at the minimum; see
// [Summary.Gap]. If Eta is set, it runs plain gradient descent with no penalty instead.
// The rows are held in memory.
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
	m, err := s.minimizeWide(ctx, o, lambda)
	if m == nil && err == nil {
		m, err = s.minimize(ctx, o, lambda)
	}
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return nil, err
	}
	m.summary.Precision = precisionName(m.at.Precise())
	return o.model(SoftmaxName, m.at, m.summary)
}

// minimizeWide minimizes in the row space. It returns nil where that is not the cheaper place
// to iterate, or proves too coarse.
func (s Softmax) minimizeWide(ctx context.Context, o *objective, lambda float64) (*minimization, error) {
	space := newRowSpace(o, lambda)
	if space == nil {
		return nil, nil
	}
	m, err := s.minimize(ctx, space.objective, lambda)
	if err != nil || m.at.Precise() {
		return nil, ctx.Err()
	}
	var lifted bool
	if m.at.Hi, lifted = space.lift(m.at.Hi); !lifted {
		return nil, nil
	}
	return m, nil
}

func crossEntropy(b batch) float64 {
	sum := weightedProbabilities(b)
	subtractLabels(b)
	return sum
}

// weightedProbabilities replaces a batch's scores with w·p, and returns Σ −w·log p of the rows' own classes.
func weightedProbabilities(b batch) (sum float64) {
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
	return sum
}

// subtractLabels turns w·p into w·(p − y).
func subtractLabels(b batch) {
	for i, class := range b.classes {
		b.scores.Data[class*b.scores.Stride+i] -= b.weights[i]
	}
}
