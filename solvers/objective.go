package solvers

import (
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/mnistridge/mnistridge/datasets"
	"github.com/mnistridge/mnistridge/internal/memory"
	"github.com/mnistridge/mnistridge/internal/parallel"
	"github.com/mnistridge/mnistridge/internal/workers"
	"github.com/mnistridge/mnistridge/kernels"
	"github.com/mnistridge/mnistridge/linalg"
)

// A loss returns the weighted loss of a batch, and replaces its scores with that
// loss's derivatives.
type loss func(b batch) float64

// A batch is the scores of a few rows, less the intercept.
type batch struct {
	backend   *kernels.Backend
	first     int          // the number of its first row
	scores    linalg.Dense // a row for each class, padded to whole strips
	intercept []float64
	classes   []int
	weights   []float64
	spare     [3][]float64 // each as long as a padded row
}

// An objective is the weighted sum of a loss over rows in memory, for a linear
// model. Its point has a row for each class: the weights, and then the intercept.
type objective struct {
	*training
	rows *heldRows
	loss loss
	// The weights apply to (x − origin)/divisors.
	origin, divisors []float64
	shifted          bool // rows.X has had origin taken from it
	raw              linalg.Dense
}

// newObjective holds the rows' features in memory.
func newObjective(ctx context.Context, t *training, l loss) (*objective, error) {
	size := t.m.Size()
	source := t.m.Expanded(t.Engine, t.data)
	rows, inMemory := source.(*datasets.Memory)
	if !inMemory {
		first, err := datasets.Head(ctx, source, 1)
		if err != nil {
			return nil, err
		}
		rowBytes := float64(size * first.All().X.Kind().Size())
		limit := int(min(t.memoryLimit()/rowBytes, 1<<30))
		if rows, err = datasets.Load(ctx, source, limit); err != nil {
			return nil, err
		} else if rows == nil {
			count := max(source.Schema().Rows, limit+1)
			return nil, t.CheckMemory(rowBytes*float64(count), fmt.Sprintf("iterating over %d or more rows", count))
		}
	}
	if t.m.Order > 0 && !allFinite(rows.All().X) {
		return nil, fmt.Errorf("the powers of the numbers in %s overflow float64; use --scale standard or a lower --order", rows.Schema().Name)
	}
	held, err := hold(ctx, t.Engine, rows)
	if err != nil {
		return nil, err
	}
	o := &objective{
		training: t, rows: held, loss: l,
		origin: make([]float64, size), divisors: make([]float64, size), raw: linalg.NewDense(held.outputs(), size+1),
	}
	for j := range size {
		o.origin[j], o.divisors[j] = t.m.Pending().At(j)
	}
	return o, nil
}

// point returns a vector of all the parameters as a matrix.
func (o *objective) point(x []float64) linalg.Dense {
	return linalg.Dense{Rows: o.raw.Rows, Cols: o.raw.Cols, Stride: o.raw.Cols, Data: x}
}

// evaluate returns the objective at a point, and sets its gradient.
func (o *objective) evaluate(gradient, at linalg.Dense) (value float64) {
	size, intercept := len(o.origin), make([]float64, at.Rows)
	weights := o.raw.Slice(0, at.Rows, 0, size)
	for k := range intercept {
		floats.DivTo(weights.Row(k), at.Row(k)[:size], o.divisors)
		if intercept[k] = at.At(k, size); !o.shifted {
			intercept[k] -= floats.Dot(weights.Row(k), o.origin)
		}
	}

	// Runs of a fixed length, added in order, give the same bits on any threads.
	const run = 960
	clear(gradient.Data)
	var turns parallel.Turns
	n := o.rows.Len()
	runs := (n + run - 1) / run
	inner := linalg.Engine{Backend: o.Engine.Backend, Threads: o.Engine.Share(runs).Threads}
	workers.Of(o.Engine).For(runs, func(task int) {
		scratch := memory.Borrow(len(gradient.Data))
		defer scratch.Release()
		sum := o.sumRun(inner, o.point(scratch.Data), weights, intercept, task*run, min((task+1)*run, n))
		turns.Take(task, func() {
			floats.Add(gradient.Data, scratch.Data)
			value += sum
		})
	})

	for k := range gradient.Rows {
		row := gradient.Row(k)[:size]
		if !o.shifted {
			floats.AddScaled(row, -gradient.At(k, size), o.origin)
		}
		floats.Div(row, o.divisors)
	}
	return value
}

// sumRun returns the loss of rows [from, to), and sets its gradient.
func (o *objective) sumRun(e linalg.Engine, gradient, weights linalg.Dense, intercept []float64, from, to int) (sum float64) {
	classes, size := weights.Rows, weights.Cols
	height := min(max((1<<17)/classes/24*24, 120), to-from) // so that the scores stay near the cache
	scratch := memory.Borrow(linalg.DDSize(4+classes, height, false))
	defer scratch.Release()
	padded := linalg.DDOver(scratch.Data, 4+classes, height, false).Hi
	row := func(i int) []float64 { return padded.Data[i*padded.Stride:][:padded.Stride] }
	clear(gradient.Data)
	for ; from < to; from += height {
		rows := min(height, to-from)
		b := batch{
			backend: e.Kernels(), first: from, intercept: intercept, classes: o.rows.class[from:][:rows], weights: row(0)[:rows],
			scores: padded.Slice(4, 4+classes, 0, rows),
			spare:  [...][]float64{row(1), row(2), row(3)},
		}
		for i := range rows {
			b.weights[i] = o.rows.Weight(from + i)
		}
		x := o.rows.X.Slice(from, from+rows, 0, size)
		e.Mul(b.scores, weights.View(), x.T())
		sum += o.loss(b)
		e.MulAdd(gradient.Slice(0, classes, 0, size), 1, b.scores.View(), x, 1)
		for k := range classes {
			gradient.Row(k)[size] += floats.Sum(b.scores.Row(k))
		}
	}
	return sum
}

// affordsGram reports whether a Gram matrix of the given order fits in memory, and
// costs less than the iterations that it is likely to save.
func (o *objective) affordsGram(order int, bytes float64) bool {
	return order <= 1000*o.rows.outputs() && o.CheckMemory(bytes, "") == nil
}

// model returns the model at a point.
func (o *objective) model(method string, at linalg.Dense, summary Summary) (*Model, error) {
	size := len(o.origin)
	p := parameters(method, o.data.Schema(), o.m, o.rows.classes)
	p.Weights, p.Intercept = at.Slice(0, at.Rows, 0, size).View().Clone(), make([]float64, at.Rows)
	for k := range p.Intercept {
		p.Intercept[k] = at.At(k, size)
		cancelled := 0.0
		for j, origin := range o.origin {
			mean, _ := o.m.Pending().At(j)
			p.Intercept[k] -= at.At(k, j) * (origin - mean) / o.divisors[j]
			cancelled += math.Abs(at.At(k, j) * origin / o.divisors[j])
		}
		if o.shifted && cancelled*float64Unit > 1e-3 {
			return nil, fmt.Errorf("the features of %s lie so far from zero, beside their spread, that float64 scores would cancel; subtract an offset from them", o.rows.schema.Name)
		}
	}
	summary.Rows, summary.Objective = o.rows.Len(), new(summary.History[len(summary.History)-1])
	return newModel(p, o.Engine, summary)
}
