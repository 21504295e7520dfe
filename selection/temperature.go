package selection

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/memory"
	"github.com/mnistridge/mnistridge/internal/workers"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/metrics"
	"github.com/mnistridge/mnistridge/solvers"
)

// Temperature returns the T for which the softmax of a classifier's held-out scores, over T, has the least log loss.
// It is for [solvers.Model.Calibrated]. Rows count by their weights. The setup gives only the engine and the memory.
//
// If every held-out row is right, the loss falls for ever as T does. The closest call then counts once more, as
// a mistake, so that no probability claims more than so many rows can show.
func (c CrossValidation) Temperature(
	ctx context.Context, setup solvers.Setup, data datasets.Source, method solvers.Method,
) (float64, error) {
	if data != nil && data.Schema().Targets != nil {
		return 0, errors.New("a regression has no probabilities to calibrate")
	}
	c.Keep, c.calibrating = metrics.KeepScores, true
	var runs []Run
	var err error
	if ridge, ok := method.(solvers.Ridge); ok && (ridge.Lambda != nil || ridge.Features.Conv == 0) {
		lambda := *cmp.Or(ridge.Lambda, new(float64(solvers.DefaultRidgeLambda)))
		runs, err = c.Ridge(ctx, data, ridge, []float64{lambda})
	} else {
		runs, err = c.Run(ctx, setup, data, []solvers.Method{method})
	}
	if err != nil {
		return 0, err
	}
	if runs[0].Err != nil {
		return 0, runs[0].Err
	}
	loss := newLogLoss(setup.Engine, runs[0].Score)
	if len(loss.weights) == 0 {
		return 0, errors.New("no held-out row is in a class that its fold's model has")
	}
	return loss.scale / loss.minimize(), ctx.Err()
}

// A logLoss is L(β) = Σ w·log Σₖ exp(β·(sₖ − s_truth)), which is convex in β = 1/T.
type logLoss struct {
	engine  linalg.Engine
	classes int
	// Scores are less their row's best, over the scale, so that no exponential overflows.
	scores  []float64
	truths  []float64 // each row's score for its own class
	weights []float64
	scale   float64
}

// impossible stands for a score of −Inf: its exponential is 0, and its square is finite.
const impossible = -1e100

func newLogLoss(e linalg.Engine, score metrics.Score) *logLoss {
	l := &logLoss{engine: e, classes: len(score.Names())}
	l.scores = make([]float64, 0, (score.Total+1)*l.classes)
	for row := range score.Rows() {
		if row.Weight > 0 && !math.IsInf(row.Scores[row.Truth], -1) {
			l.add(row)
		}
	}
	if len(l.truths) > 0 && floats.Min(l.truths) == 0 {
		l.addClosestCall()
	}
	l.normalize()
	return l
}

func (l *logLoss) add(row metrics.Row) {
	best := floats.Max(row.Scores)
	for _, score := range row.Scores {
		l.scores = append(l.scores, score-best)
	}
	l.truths = append(l.truths, row.Scores[row.Truth]-best)
	l.weights = append(l.weights, row.Weight)
}

// addClosestCall adds the row with the least lead again, with the runner-up as its class.
func (l *logLoss) addClosestCall() {
	closest, gap := -1, math.Inf(-1)
	for i, score := range l.scores {
		if score < 0 && score > gap {
			closest, gap = i, score
		}
	}
	if closest >= 0 {
		row := closest / l.classes
		scores := l.scores[row*l.classes:][:l.classes]
		l.add(metrics.Row{Truth: closest % l.classes, Weight: l.weights[row], Scores: scores})
	}
}

// normalize divides the scores by a typical gap, and the weights by the largest.
func (l *logLoss) normalize() {
	const sampled = 1 << 10
	var gaps []float64
	stride := len(l.weights)/sampled + 1
	for row := 0; row < len(l.weights); row += stride {
		for _, score := range l.scores[row*l.classes:][:l.classes] {
			if score < 0 && !math.IsInf(score, -1) {
				gaps = append(gaps, -score)
			}
		}
	}
	l.scale = 1
	if gaps == nil {
		return
	}
	slices.Sort(gaps)
	l.scale = gaps[len(gaps)/2]
	for _, scores := range [][]float64{l.scores, l.truths} {
		for i, score := range scores {
			scores[i] = max(score/l.scale, impossible)
		}
	}
	floats.Scale(1/floats.Max(l.weights), l.weights)
}

// minimize returns the β at which the slope is zero, by Newton's method, kept within a bracket by bisecting log β.
// Scores that are no better than chance get the least β, and so nearly equal probabilities.
func (l *logLoss) minimize() float64 {
	const tolerance, mostSteps = 1e-7, 100
	low, high, beta := 1e-6, 1e12, 4.0
	for range mostSteps {
		slope, curvature := l.derivatives(beta)
		if slope < 0 {
			low = beta
		} else {
			high = beta
		}
		next := beta - slope/curvature
		if !(low <= next && next <= high) {
			next = math.Sqrt(low * high)
		}
		if math.Abs(next-beta) <= tolerance*beta {
			return next
		}
		beta = next
	}
	return beta
}

// derivatives returns L′ = Σ w·(E[s] − s_truth) and L″ = Σ w·Var[s], under each row's probabilities.
func (l *logLoss) derivatives(beta float64) (slope, curvature float64) {
	const batchScores = 1 << 12
	batch := batchScores/l.classes + 1
	batches := (len(l.weights) + batch - 1) / batch
	slopes, curvatures := make([]float64, batches), make([]float64, batches) // added in order, for any threads
	workers.Of(l.engine).Batches(len(l.weights), batch, func(from, to int) {
		slopes[from/batch], curvatures[from/batch] = l.derivativesOf(from, to, beta)
	})
	return floats.Sum(slopes), floats.Sum(curvatures)
}

func (l *logLoss) derivativesOf(from, to int, beta float64) (slope, curvature float64) {
	scores := l.scores[from*l.classes : to*l.classes]
	scratch := memory.Borrow(len(scores))
	defer scratch.Release()
	odds := floats.ScaleTo(scratch.Data, beta, scores)
	workers.Kernels(l.engine).Exp(odds)
	for row := range to - from {
		var total, mean, square float64
		for i := row * l.classes; i < (row+1)*l.classes; i++ {
			total += odds[i]
			mean += odds[i] * scores[i]
			square += odds[i] * scores[i] * scores[i]
		}
		mean /= total
		slope += l.weights[from+row] * (mean - l.truths[from+row])
		curvature += l.weights[from+row] * (square/total - mean*mean)
	}
	return slope, curvature
}
