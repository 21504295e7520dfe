package logistic

import (
	"gonum.org/v1/gonum/floats"

	"github.com/mnistridge/mnistridge/internal/ddmat"
	"github.com/mnistridge/mnistridge/internal/memory"
	"github.com/mnistridge/mnistridge/internal/micro"
	"github.com/mnistridge/mnistridge/internal/parallel"
	"github.com/mnistridge/mnistridge/internal/workers"
	"github.com/mnistridge/mnistridge/linalg"
)

// A loss returns the weighted loss of a batch, and replaces its scores with that
// loss's derivatives.
type loss func(b batch) float64

// A batch is the scores of a few rows, less the intercept.
type batch struct {
	backend   *micro.Backend
	first     int          // the number of its first row
	scores    linalg.Dense // a row for each class, padded to whole strips
	intercept []float64
	classes   []int
	weights   []float64
	spare     [3][]float64 // each as long as a padded row
}

// A pass is one reading of an objective's rows, under a point's weights as they apply to those.
type pass struct {
	*objective
	weights   linalg.Dense
	intercept []float64
}

func (o *objective) newPass(at linalg.Dense) pass {
	size := len(o.origin)
	p := pass{objective: o, weights: linalg.NewDense(at.Rows, size), intercept: make([]float64, at.Rows)}
	for k := range p.intercept {
		floats.DivTo(p.weights.Row(k), at.Row(k)[:size], o.divisors)
		p.intercept[k] = at.At(k, size)
		if !o.shifted {
			p.intercept[k] -= floats.Dot(p.weights.Row(k), o.origin)
		}
	}
	return p
}

// eachBatch scores rows [from, to), up to height of them at a time.
func (p pass) eachBatch(e linalg.Engine, from, to, height int, visit func(b batch, x linalg.View)) {
	classes, size := p.weights.Rows, p.weights.Cols
	height = min(height, to-from)
	const extra = 4 // rows before the scores: the weights, and three spare
	scratch := memory.Borrow(ddmat.Size(extra+classes, height, false))
	defer scratch.Release()
	padded := ddmat.Over(scratch.Data, extra+classes, height, false).Hi
	row := func(i int) []float64 { return padded.Data[i*padded.Stride:][:padded.Stride] }
	for ; from < to; from += height {
		rows := min(height, to-from)
		b := batch{
			backend: workers.Kernels(e), first: from, intercept: p.intercept,
			classes: p.rows.ClassOf[from:][:rows], weights: row(0)[:rows],
			scores: padded.Slice(extra, extra+classes, 0, rows),
			spare:  [...][]float64{row(1), row(2), row(3)},
		}
		for i := range rows {
			b.weights[i] = p.rows.Weight(from + i)
		}
		x := p.rows.X.Slice(from, from+rows, 0, size)
		e.Mul(b.scores, p.weights.View(), x.T())
		p.outliers.pullIn(b)
		visit(b, x)
	}
}

// eachProbabilities visits the batches in order, with each row's weight times its softmax
// in place of its scores.
func (o *objective) eachProbabilities(at linalg.Dense, visit func(b batch)) {
	// The visits run one by one, so each batch must be tall enough for threads to share its products.
	const batchScores, leastHeight, mostHeight = 1 << 20, 480, 1 << 13
	height := min(max(batchScores/at.Rows, leastHeight), mostHeight)
	o.newPass(at).eachBatch(o.Engine, 0, o.rows.Len(), height, func(b batch, _ linalg.View) {
		weightedProbabilities(b)
		visit(b)
	})
}

// evaluate returns the sum of a loss at a point, and sets its gradient.
func (o *objective) evaluate(gradient, at linalg.Dense, l loss) (value float64) {
	// Runs of a fixed length, added in order, give the same bits on any threads.
	const run = 960
	n, size := o.rows.Len(), len(o.origin)
	p := o.newPass(at)
	runs := (n + run - 1) / run
	// A batch's scores stay near the cache, and fill whole strips on every back end.
	const cachedScores, strip, leastHeight = 1 << 17, 24, 120
	height := max(cachedScores/at.Rows/strip*strip, leastHeight)
	inner := linalg.Engine{Backend: o.Engine.Backend, Threads: workers.Share(o.Engine, runs).Threads}
	var turns parallel.Turns
	clear(gradient.Data)
	workers.Of(o.Engine).For(runs, func(task int) {
		scratch := memory.Borrow(len(gradient.Data))
		defer scratch.Release()
		clear(scratch.Data)
		own := o.point(scratch.Data) // this run's part of the gradient
		var sum float64
		p.eachBatch(inner, task*run, min((task+1)*run, n), height, func(b batch, x linalg.View) {
			sum += l(b)
			for k := range own.Rows {
				own.Row(k)[size] += floats.Sum(b.scores.Row(k))
			}
			o.outliers.pullIn(b)
			inner.MulAdd(own.Slice(0, own.Rows, 0, size), 1, b.scores.View(), x, 1)
		})
		turns.Take(task, func() {
			floats.Add(gradient.Data, scratch.Data)
			value += sum
		})
	})

	// The sums are over the rows as they are read, and the point applies to (x − origin)/divisors.
	for k := range gradient.Rows {
		row := gradient.Row(k)[:size]
		if !o.shifted {
			floats.AddScaled(row, -gradient.At(k, size), o.origin)
		}
		floats.Div(row, o.divisors)
	}
	return value
}
