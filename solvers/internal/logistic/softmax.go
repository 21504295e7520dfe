package logistic

import (
	"cmp"
	"context"
	"math"

	"github.com/mnistridge/mnistridge/solvers/internal/scoring"
	"github.com/mnistridge/mnistridge/solvers/internal/training"
)

// Softmax minimizes Σ −w·log p + λ‖W‖² or, if there is a step, descends on the first term alone.
func (d Descent) Softmax(ctx context.Context, t *training.Run, lambda float64) (*Result, error) {
	return withObjective(ctx, t, crossEntropy, func(o *objective) (*Result, error) { return d.softmax(ctx, o, lambda) })
}

func (d Descent) softmax(ctx context.Context, o *objective, lambda float64) (*Result, error) {
	if d.Eta > 0 {
		return d.descend(ctx, scoring.LogOdds, o)
	}
	m, err := d.minimizeWide(ctx, o, lambda)
	if m == nil && err == nil {
		m, err = d.minimize(ctx, o, lambda)
	}
	if err := cmp.Or(ctx.Err(), err); err != nil {
		return nil, err
	}
	m.summary.Precise = m.at.Precise()
	return o.model(scoring.LogOdds, m.at, m.summary)
}

// minimizeWide minimizes in the row space. It returns nil where that is not the cheaper place
// to iterate, or proves too coarse.
func (d Descent) minimizeWide(ctx context.Context, o *objective, lambda float64) (*minimization, error) {
	space := newRowSpace(o, lambda)
	if space == nil {
		return nil, nil
	}
	m, err := d.minimize(ctx, space.objective, lambda)
	if err != nil || m.at.Precise() {
		return nil, ctx.Err()
	}
	wide, lifted := space.lift(m.at.Hi)
	if !lifted {
		return nil, nil
	}
	m.at.Hi = wide
	return m, nil
}

// crossEntropy is the [loss] −w·log p, whose derivative is w·(p − y).
func crossEntropy(b batch) float64 {
	sum := weightedProbabilities(b)
	subtractLabels(b)
	return sum
}

// weightedProbabilities replaces a batch's scores with w·p, and returns Σ −w·log p of the rows' own classes.
func weightedProbabilities(b batch) (sum float64) {
	// For each row: its own class's score, its top score, and Σ exp(score − top).
	own, tops, totals := b.spare[0], b.spare[1], b.spare[2]
	x := b.scores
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
