package job

import (
	"context"
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/reference"
	"github.com/mnistridge/mnistridge/internal/stream"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/solvers"
)

// A Verification compares a ridge model with gonum's solution. Each difference is
// the largest one, relative to the largest of gonum's values.
type Verification struct {
	Method  string  `json:"method"`
	Weights float64 `json:"weights"`
	Scores  float64 `json:"scores"` // on the first training rows
	Limit   float64 `json:"limit"`
}

const (
	// maxReferenceError is the most that gonum's own solution may err by, and still be a check.
	maxReferenceError = 1e-4
	// The models may differ by leastLimit, or by limitPerError times gonum's own error.
	leastLimit    = 1e-6
	limitPerError = 100
	// comparedRows is how many training rows both models score.
	comparedRows = 1000
)

// verify solves a model's ridge problem again with gonum, and fails if the results differ.
func (j *Job) verify(
	ctx context.Context, model *solvers.Model, train datasets.Source, balance bool,
) (_ *Verification, err error) {
	if balance {
		train, err = stream.Balanced(ctx, train)
		if err != nil {
			return nil, err
		}
	}
	p, summary := model.Parameters(), model.Summary()
	solved, err := reference.Problem{
		Rows:      p.Features.Expanded(j.Engine, train),
		Scaling:   p.Features.Pending(),
		Classes:   p.Classes,
		Lambda:    *summary.Lambda,
		Free:      summary.Intercept == solvers.FreeIntercept,
		Penalized: summary.Intercept == solvers.PenalizedIntercept,
	}.Solve(ctx)
	if err == nil && !(solved.Error < maxReferenceError) {
		err = reference.ErrUnresolved
	}
	if err != nil {
		return nil, fmt.Errorf("--verify has nothing to compare with: %w", err)
	}

	theirs := p
	size := p.Weights.Cols
	theirs.Weights = linalg.ViewOf(solved.Weights).Slice(0, size, 0, p.Weights.Rows).T().Clone()
	theirs.Intercept = solved.Weights.RawRowView(size)
	theirs.WeightsLow, theirs.InterceptLow = linalg.Dense{}, nil
	other, err := solvers.NewModel(theirs)
	if err != nil {
		return nil, err
	}
	sample, err := datasets.Head(ctx, train, comparedRows)
	if err != nil {
		return nil, err
	}
	var scores [2]linalg.Dense
	for i, m := range []*solvers.Model{model, other} {
		scores[i] = linalg.NewDense(sample.Schema().Rows, model.Outputs())
		if err := m.Scores(scores[i], sample.All().X); err != nil {
			return nil, err
		}
	}

	v := &Verification{
		Method: solved.Method, Limit: max(leastLimit, limitPerError*solved.Error),
		Weights: difference(p.Weights, theirs.Weights), Scores: difference(scores[0], scores[1]),
	}
	if !(max(v.Weights, v.Scores) <= v.Limit) {
		return nil, fmt.Errorf("verification failed: gonum's weights differ by %.1e and its scores by %.1e, "+
			"and the limit is %.1e", v.Weights, v.Scores, v.Limit)
	}
	return v, nil
}

// difference returns the largest difference, relative to the largest of their values.
func difference(ours, theirs linalg.Dense) float64 {
	const leastScale = 1e-9 // for values that are all zero, to rounding
	scale := max(floats.Norm(theirs.Data, math.Inf(1)), leastScale)
	return floats.Distance(ours.Data, theirs.Data, math.Inf(1)) / scale
}

// verifyOrders checks the orders, from the lowest, for as long as float64 can.
func (j *Job) verifyOrders(ctx context.Context, orders []Order, train datasets.Source, balance bool) (err error) {
	for i := range orders {
		if !orders[i].Resolved {
			break
		}
		orders[i].Verify, err = j.verify(ctx, orders[i].model, train, balance)
		if i > 0 && errors.Is(err, reference.ErrUnresolved) {
			break
		}
		if err != nil {
			return err
		}
	}
	return nil
}
