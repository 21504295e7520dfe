package solvers

import (
	"cmp"
	"context"
	"errors"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/solvers/internal/logistic"
	"github.com/mnistridge/mnistridge/solvers/internal/scoring"
	"github.com/mnistridge/mnistridge/solvers/internal/training"
)

var softmaxMethod = Descriptor{
	Name: "softmax", Takes: []string{"Lambda", "Descent"}, Lambdas: []float64{500, 50, 5, 0.5, 0.05, 0.005},
	kind: scoring.LogOdds, logOdds: alreadyLogOdds,
	New: func(s Settings) Method { return Softmax{Setup: s.Setup, Descent: s.Descent, Lambda: s.Lambda} },
}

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
		return nil, errors.New("gradient descent has no penalty; set Eta or Lambda, not both")
	}
	if err := cmp.Or(s.check(), training.CheckLambda(lambda)); err != nil {
		return nil, err
	}
	run, err := s.begin(ctx, &softmaxMethod, data)
	if err != nil {
		return nil, err
	}
	result, err := logistic.Descent(s.Descent).Softmax(ctx, run, lambda)
	if err != nil {
		return nil, err
	}
	model := s.iteratedModel(&softmaxMethod, result)
	if s.Eta == 0 {
		model.summary.Lambda, model.summary.Precision = &lambda, precisionName(result.Precise)
	}
	return model, nil
}
