package solvers

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/linalg"
)

// A whitened problem is the penalized objective in variables Z in which a [metric]
// is the identity. L-BFGS then has little left to learn.
type whitened struct {
	*objective
	lambda float64
	block  datasets.Block // the rows, never shifted
	weight float64        // of them all
	metric *metric

	start    []float64 // where Z is zero
	unit     float64   // of Z, such that L-BFGS's first step, of length 1, is about right
	meanLoss float64   // at start, or 1 if that is less

	at, gradient linalg.Dense
	value        float64
	latest       []float64 // the Z that those belong to
}

func newWhitened(ctx context.Context, o *objective, lambda float64) (*whitened, error) {
	n, weight := len(o.raw.Data), o.rows.sums.Weight().Hi
	w := &whitened{
		objective: o, lambda: lambda, block: o.rows.Block, weight: weight,
		at: o.point(make([]float64, n)), gradient: o.point(make([]float64, n)), value: weight * math.Log(float64(o.raw.Rows)),
	}
	return w, w.measure(ctx, w.block)
}

// measure takes the metric from weighted rows, and moves the origin to their mean.
func (w *whitened) measure(ctx context.Context, block datasets.Block) (err error) {
	if w.metric, err = newMetric(ctx, w.objective, block); err != nil {
		return err
	}
	spread, size := w.metric.spread, len(w.origin)
	for j, mean := range spread.Mean {
		w.shifted = w.shifted || math.Abs(mean) > 1e4*spread.Divisor[j]
		for k := range w.at.Rows {
			w.at.Row(k)[size] += w.at.At(k, j) * (mean - w.origin[j]) / w.divisors[j]
		}
	}
	if w.origin = spread.Mean; w.shifted {
		w.rows.X = block.X.Shifted(w.origin)
	}
	return nil
}

// reweigh measures the rows again, each by how far it is from being fitted. An
// outlier that is well classified adds nothing to the Hessian, however large it is.
func (w *whitened) reweigh(ctx context.Context) error {
	block, probe := w.block, *w.objective
	block.Weights = make([]float64, block.Len())
	probe.loss = func(b batch) float64 {
		sum := w.loss(b)
		for i, class := range b.classes {
			block.Weights[b.first+i] = max(-b.scores.At(class, i), 1e-60*b.weights[i]) // no class may vanish
		}
		return sum
	}
	probe.evaluate(w.gradient, w.at)
	if err := ctx.Err(); err != nil {
		return err
	}
	floats.Scale(w.weight/floats.Sum(block.Weights), block.Weights)
	return w.measure(ctx, block)
}

// outgrown reports whether the loss has fallen so far that the metric overrates its
// curvature beside the penalty's. That happens when the classes are nearly separable.
func (w *whitened) outgrown(value float64) bool {
	const fall, rounding = 30, 1e-10
	return w.lambda > 0 && w.meanLoss > rounding && fall*value/w.weight < w.meanLoss
}

// restart makes the latest point the start.
func (w *whitened) restart() error {
	w.start, w.latest, w.meanLoss = slices.Clone(w.at.Data), nil, min(max(w.value/w.weight, 1e-12), 1)
	w.unit = 0.2 * math.Sqrt(max(w.value, w.meanLoss*w.weight))
	// On average p(1 − p) is at most 1/K. Near a good fit it is far less, and falls with the loss.
	return w.metric.factor(0.03*w.meanLoss/float64(w.at.Rows), w.lambda)
}

// moveTo evaluates the problem at z, unless it is there already.
func (w *whitened) moveTo(z []float64) {
	if slices.Equal(z, w.latest) {
		return
	}
	w.latest = append(w.latest[:0], z...)
	floats.ScaleTo(w.at.Data, w.unit, z)
	w.metric.toWeights(w.at)
	floats.Add(w.at.Data, w.start)
	w.value = w.evaluate(w.gradient, w.at)
	for k := range w.at.Rows {
		weights := w.at.Row(k)[:len(w.origin)]
		w.value += w.lambda * floats.Dot(weights, weights)
		floats.AddScaled(w.gradient.Row(k)[:len(weights)], 2*w.lambda, weights)
	}
	w.metric.toWhitened(w.gradient)
	floats.Scale(w.unit, w.gradient.Data)
}

// promise returns about twice the gain that is left, if the metric is right.
func (w *whitened) promise() float64 {
	return floats.Dot(w.gradient.Data, w.gradient.Data) / w.unit / w.unit
}
