package selection

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mnistridge/mnistridge/internal/memory"
	"github.com/mnistridge/mnistridge/internal/workers"
	"github.com/mnistridge/mnistridge/linalg"
	"github.com/mnistridge/mnistridge/metrics"
)

// A logLoss is L(β) = Σ w·log Σₖ exp(β·(sₖ − s_truth)), which is convex in β = 1/T.
type logLoss struct {
	engine  linalg.Engine
	classes int
	// Scores are less their row's best, so that no exponential overflows, and over the scale, so that β is near 1.
	scores  []float64
	scale   float64
	truths  []float64 // each row's score for its own class
	weights []float64
}

// impossible stands for a score of −Inf: its exponential is 0, and its square is finite.
const impossible = -1e100

func newLogLoss(e linalg.Engine, score metrics.Score) *logLoss {
	rows, classes := score.Total+1, len(score.Names()) // with room for the closest call
	l := &logLoss{
		engine: e, classes: classes, scale: typicalGap(score),
		scores: memory.Aligned[float64](rows * classes)[:0],
		truths: make([]float64, 0, rows), weights: make([]float64, 0, rows),
	}
	for row := range score.Rows() {
		if row.Weight > 0 && !math.IsInf(row.Scores[row.Truth], -1) {
			l.add(row, l.scale)
		}
	}
	if len(l.truths) > 0 && floats.Min(l.truths) == 0 {
		l.addClosestCall()
	}
	return l
}

// typicalGap returns the median of how far the first few scores are behind their rows' best.
func typicalGap(score metrics.Score) float64 {
	const enough = 1 << 10
	var gaps []float64
	for row := range score.Rows() {
		best := floats.Max(row.Scores)
		for _, score := range row.Scores {
			if score < best && !math.IsInf(score, -1) {
				gaps = append(gaps, best-score)
			}
		}
		if len(gaps) >= enough {
			break
		}
	}
	if gaps == nil {
		return 1
	}
	slices.Sort(gaps)
	return gaps[len(gaps)/2]
}

func (l *logLoss) add(row metrics.Row, scale float64) {
	first := len(l.scores)
	l.scores = l.scores[:first+l.classes]
	own, best := l.scores[first:], slices.Max(row.Scores)
	for k, score := range row.Scores {
		if own[k] = (score - best) / scale; own[k] < impossible {
			own[k] = impossible
		}
	}
	l.truths = append(l.truths, own[row.Truth])
	l.weights = append(l.weights, row.Weight)
}

// addClosestCall adds the row with the least lead again, with the runner-up as its class.
func (l *logLoss) addClosestCall() {
	closest, gap := -1, impossible
	for i, score := range l.scores {
		if score < 0 && score > gap {
			closest, gap = i, score
		}
	}
	if closest >= 0 {
		row := closest / l.classes
		scores := l.scores[row*l.classes:][:l.classes]
		l.add(metrics.Row{Truth: closest % l.classes, Weight: l.weights[row], Scores: scores}, 1)
	}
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
		own := odds[row*l.classes:][:l.classes]
		for k, score := range scores[row*l.classes:][:len(own)] {
			weighted := own[k] * score
			total += own[k]
			mean += weighted
			square += weighted * score
		}
		mean /= total
		slope += l.weights[from+row] * (mean - l.truths[from+row])
		curvature += l.weights[from+row] * (square/total - mean*mean)
	}
	return slope, curvature
}
