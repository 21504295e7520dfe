package solvers

import (
	"context"
	"math"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/solvers/internal/logistic"
	"github.com/mnistridge/mnistridge/solvers/internal/scoring"
)

var sigmoidMethod = Descriptor{
	Name: "sigmoid", Takes: []string{"Descent"}, kind: scoring.Linear, logOdds: logSigmoids,
	New: func(s Settings) Method { return Sigmoid{Setup: s.Setup, Descent: s.Descent} },
}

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
	if err := s.check(); err != nil {
		return nil, err
	}
	run, err := s.begin(ctx, &sigmoidMethod, data)
	if err != nil {
		return nil, err
	}
	result, err := logistic.Descent(s.Descent).Sigmoid(ctx, run)
	if err != nil {
		return nil, err
	}
	return s.iteratedModel(&sigmoidMethod, result), nil
}

// logSigmoids replaces each score z with log σ(z) = −log(1 + e⁻ᶻ), in a form that cannot overflow.
func logSigmoids(scores []float64) {
	for k, z := range scores {
		scores[k] = min(z, 0) - math.Log1p(math.Exp(-math.Abs(z)))
	}
}
